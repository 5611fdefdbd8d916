"""What a change is asked to prove."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Terms:
    """They come from a label, a flag or the examiner, and never from the patch or its author."""

    chore: bool = False  # behaviour must not change: old tests run every changed line, in place of a witness


FIX = Terms()
