"""Reads a condition."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Condition:
    text: str


def parse(text: str) -> Condition:
    return Condition(text)
