"""Two programs that appended to one session would interleave their histories."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager

from dropstone import App, DropstoneError
from dropstone_plugins.common.folders import private_folder


@contextmanager
def exclusive(app: App, session_id: str) -> Iterator[None]:
    """Hold a session. The system lets go of it if the program is killed."""
    try:
        path = private_folder(app, "locks") / session_id
        file = path.open("w")
    except OSError as error:
        remedy = "Free some space, check its permissions, or set XDG_DATA_HOME to another folder."
        raise DropstoneError(f"Cannot keep sessions in {app.data_dir}: {error.strerror}. {remedy}") from error
    with file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if not os.fstat(file.fileno()).st_nlink:  # Its holder removed it just now, so it would keep nobody out.
                raise BlockingIOError
        except BlockingIOError:
            remedy = "Use it there, close it, or work on a copy with --fork."
            raise DropstoneError(f"Session {session_id} is open in another Dropstone. {remedy}") from None
        try:
            yield
        finally:
            path.unlink(missing_ok=True)
