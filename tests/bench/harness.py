"""Benchmarks are `bench_*` generators in the modules here. Each takes a fresh `Project` and yields `Row`s."""

import time
from statistics import median
from typing import NamedTuple


class Row(NamedTuple):
    """A figure and what it is compared with, both from this run and in the same unit."""

    label: str
    value: float
    against: str
    baseline: float
    unit: str = "ms"


def milliseconds(action, runs=3):
    """The median wall time of `action()`."""

    def once():
        started = time.perf_counter()
        action()
        return (time.perf_counter() - started) * 1000

    return median(once() for _ in range(runs))


def growth(label, measure, usual, unit="ms"):
    """`measure(size)` at ten times the usual size against the usual. Above 10 is worse than linear."""
    baseline = measure(usual)
    return Row(f"{label}, {usual * 10:,}", measure(usual * 10), f"{usual:,}", baseline, unit)
