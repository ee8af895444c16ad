"""Pools of words in both languages, written compactly."""

import re


def pairs(entries: str) -> list[tuple[str, str]]:
    """From `English = 中文`, with a line break or `|` between entries."""
    parts = (entry.partition("=") for entry in re.split(r"[|\n]", entries) if entry.strip())
    return [(english.strip(), chinese.strip()) for english, _, chinese in parts]
