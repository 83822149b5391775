"""Whether a field holds the text that was typed into it. No I/O."""

import re
import unicodedata
from decimal import Decimal

_AMOUNT = re.compile(r"[$€£¥￥]?(-?(?:0|[1-9]\d*|[1-9]\d{0,2}(?:,\d{3})+)(?:\.\d+)?)%?")
# What a mask puts between the digits of a phone number, a card or a date. A point or a comma would change an amount.
_SEPARATORS = re.compile(r"(?<=.)[-/:]|[()]")


def holds(held: str, typed: str, kind: str) -> bool:
    """A field may lay a text out in its own way, but may not change what it says."""
    if kind == "code":
        # Such an editor draws only the lines in view, among their numbers. The last is in view after typing.
        return _bare(typed.strip().rpartition("\n")[2]) in _bare(held)
    held, typed = _bare(held), _bare(typed)
    if held == typed or kind == "text":
        return held == typed
    if (one := _AMOUNT.fullmatch(held)) and (other := _AMOUNT.fullmatch(typed)):
        return Decimal(one[1].replace(",", "")) == Decimal(other[1].replace(",", ""))
    is_only_added_to = len(held) >= len(typed)
    return is_only_added_to and _SEPARATORS.sub("", held).casefold() == _SEPARATORS.sub("", typed).casefold()


def _bare(text: str) -> str:
    """Editors keep white space in their own way, and mark the caret with invisible characters."""
    return re.sub(r"[\s\u200b\ufeff]", "", unicodedata.normalize("NFC", text))
