"""Shows a reviewer the characters that a screen would not."""

import regex

_INVISIBLE = regex.compile(r"[\p{Cf}\p{Cc}\p{Zl}\p{Zp}\U000E0000-\U000E01EF--\n\t]", regex.V1)


def revealed(text: str) -> str:
    return _INVISIBLE.sub(lambda found: f"⟨U+{ord(found[0]):04X}⟩", text.replace("\r\n", "\n"))
