from __future__ import annotations


def add_tip(cents: int, percent: int) -> int:
    """The total with a tip, rounded to the nearest cent."""
    return cents + (cents * percent + 50) // 100


def split_evenly(cents: int, people: int) -> list[int]:
    """Each person's share of a total."""
    if people < 1:
        raise ValueError("a bill needs at least one person")
    return [cents // people] * people
