"""Any bytes work as a .gitignore file, quickly and without a warning."""

import sys
import warnings

import atheris

with atheris.instrument_imports(include=["dropstone_plugins"]):
    from dropstone_plugins.common.ignore_patterns import Patterns


def check(data):
    rules = Patterns(data)
    for path in ("a", "a/b.c", "a/" * 50 + "é\udcff", "a" * 200):
        assert {rules.verdict(path, False), rules.verdict(path, True)} <= {True, False, None}


if __name__ == "__main__":
    warnings.simplefilter("error")
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
