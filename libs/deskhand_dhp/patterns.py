"""Regular expressions and globs that come from a package or a model. Match them with a timeout."""

from math import prod

import regex

MAX_PATTERN_CHARACTERS = 2_000

_MAX_UNROLLED = 20_000
_GLOB_PARTS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


def compiled(pattern: str, flags: int = 0) -> regex.Pattern[str]:
    """Raises ValueError. Compiling has no timeout, and unrolls counted repeats, so those are bounded first."""
    if len(pattern) > MAX_PATTERN_CHARACTERS:
        raise ValueError(f"the pattern is longer than {MAX_PATTERN_CHARACTERS:,} characters")
    counts = [(of == ")", int(count) or 1) for of, count in regex.findall(r"(?s)(.)\{(\d+)", "".join(pattern.split()))]
    if (
        prod(n for is_group, n in counts if is_group) * (1 + sum(n for is_group, n in counts if not is_group))
        > _MAX_UNROLLED
    ):
        raise ValueError("the pattern repeats too much")
    try:
        return regex.compile(pattern, flags)
    except (regex.error, RecursionError, OverflowError) as error:
        raise ValueError(f"the pattern cannot be read: {error}") from None


def compiled_glob(pattern: str) -> regex.Pattern[str]:
    return compiled(regex.sub(r"\*\*/|\*\*|\{[^{}]*\}|\[[^\]]+\]|.", lambda part: _glob_part(part[0]), pattern))


def _glob_part(part: str) -> str:
    if len(part) > 1 and part.startswith("{"):
        return "(?:" + "|".join("".join(map(_glob_part, option)) for option in part[1:-1].split(",")) + ")"
    if len(part) > 1 and part.startswith("["):
        return part.replace("[!", "[^")
    return _GLOB_PARTS.get(part) or regex.escape(part)
