"""The program: load the plugins and hand the command line to one of them."""

import sys

import anyio

from dropstone.app import App
from dropstone.errors import DropstoneError


async def _serve(argv: list[str]) -> int:
    async with App() as app:
        status: int = await app.hooks.require("cli_main", "the `cli` plugin", app=app, argv=argv)
    return status


def main() -> int:
    try:
        return anyio.run(_serve, sys.argv[1:])
    except (DropstoneError, OSError) as error:
        print("".join(char for char in f"dropstone: {error}" if char.isprintable() or char == "\n"), file=sys.stderr)
        return getattr(error, "exit_code", 1)
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
