"""What follows the name of a command or skill, put into its text."""

import re
import shlex


def with_arguments(template: str, arguments: str) -> str:
    """`$ARGUMENTS` stands for all of it, and `$ARGUMENTS[0]` for its first word."""
    words = {str(place): word for place, word in enumerate(words_of(arguments))}
    return re.sub(r"\$ARGUMENTS(?:\[(\d+)\])?", lambda it: words.get(it[1], "") if it[1] else arguments, template)


def words_of(arguments: str) -> list[str]:
    try:
        return shlex.split(arguments.replace("\\", "\\\\"))
    except ValueError:  # An apostrophe.
        return arguments.split()
