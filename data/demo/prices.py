"""Prices for a small shop."""


def total(cents: list[int]) -> int:
    return sum(cents)


def split(cents: int, people: int) -> list[int]:
    """Share a bill as evenly as possible."""
    return [cents // people] * people
