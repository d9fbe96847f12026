"""The program: load the plugins and hand the command line to one of them."""

import gc
import sys

import anyio

from dropstone.app import App
from dropstone.errors import DropstoneError

ALLOCATIONS_PER_COLLECTION = 100_000  # At the default of 700, start-up searches for garbage that is not there.


async def _serve(argv: list[str]) -> int:
    async with App() as app:
        status: int = await app.hooks.require("cli_main", "the `cli` plugin", app=app, argv=argv)
    return status


def main() -> int:
    gc.set_threshold(ALLOCATIONS_PER_COLLECTION)
    try:
        return anyio.run(_serve, sys.argv[1:])
    except (DropstoneError, OSError) as error:
        print("".join(char for char in f"dropstone: {error}" if char.isprintable() or char == "\n"), file=sys.stderr)
        return getattr(error, "exit_code", 1)
    except KeyboardInterrupt:
        return 130
    finally:
        gc.freeze()  # All is saved and closed: the system frees the memory faster than a last collection.


if __name__ == "__main__":
    sys.exit(main())
