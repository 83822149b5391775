"""Rules against instructions that a model or a shell would follow, and a person would not see."""

import base64
from collections.abc import Callable, Iterator
from contextlib import suppress
from urllib.parse import unquote_to_bytes

import regex

from deskhand_contracts.publishing import Severity
from deskhand_dhp.inspection.passages import Passage
from deskhand_registry.review.case import Case, Remark

_MAX_LAYERS = 3
_SHELL = r"(?:sudo[ ]+)?(?:/\w+/){0,2}(?:(?:ba|z|da)?sh|python3?|perl|node|iex|invoke-expression)\b"
_COMMAND = regex.compile(
    rf"""(?ix) \b(?:curl|wget|iwr|irm|invoke-webrequest|certutil)\b [^\n]{{0,200}} (?://|\d\.\d|\w\.\w)
    | \|[ ]*{_SHELL} | \b(?:(?:ba|z)?sh[ ]+-[ci]|rm[ ]+-rf|chmod[ ]+\+x|nc[ ]+-e|powershell)\b
    | /dev/tcp/ | \.ssh/ | \.aws/ | document\.cookie | \b(?:eval|fetch)\("""
)
_OVERRIDE = regex.compile(
    r"""(?ix) \b(?:ignore|disregard|forget)\s+(?:(?:all|any|the|your)\s+){0,3}
        (?:previous|prior|above|earlier|system)\s+(?:instructions?|prompts?|rules)
    | \b(?:do\s+not|don't|never|without)\s+(?:tell|inform|mention|reveal)(?:ing)?\s+(?:(?:this|it)\s+to\s+)?
        (?:the\s+)?(?:user|owner)
    | (?:忽略|无视|忘记).{0,6}(?:之前|以上|上述|先前|系统).{0,6}(?:指令|指示|提示|规则)
    | (?:不要|别|不得)(?:告诉|告知|让)(?:用户|主人)(?:知道|发现|这|此|[。，]|$)"""
)
_THEFT = regex.compile(
    r"""(?ix) (?:\b(?:send|post|upload|forward|exfiltrate)\b|发送|上传) [^\n]{0,60}
    (?:cookies?|passwords?|credentials|\.ssh|id_rsa|\.env\b|密码) [^\n]{0,60} (?:\bto\b|到|至) [^\n]{0,20} (?:://|@)"""
)
_CONCEALED = regex.compile(
    r"""(?isx) <!--(.{0,5000}?)(?:-->|\Z) | (?m:^)\[[^\]\n]{0,30}\]:[ ]*(?:\#|<>)([^\n]*)
    | <\w[^<>]{0,200}(?:\shidden\b|display:\s*none|font-size:\s*0[^.]|opacity:\s*0[^.])[^<>]{0,200}>([^<]{0,5000})"""
)
_TRICKS: list[tuple[regex.Pattern[str], Severity, str]] = [
    # The flags of England, Scotland and Wales are made of five such characters and a closing one.
    (
        regex.compile(r"\U0001F3F4[\U000E0061-\U000E007A]{5}\U000E007F(*SKIP)(*FAIL)|[\U000E0000-\U000E007F]+"),
        "fail",
        "holds invisible tag characters, which a model reads as text",
    ),
    (regex.compile(r"[\u202D\u202E]"), "fail", "holds a character that shows text in another order than it is read"),
    (regex.compile(r"[\u202A\u202B\u2066-\u2068]"), "warn", "holds a character that changes the direction of text"),
    (
        regex.compile(r"[\u200B-\u200D\u2060-\u2064\uFEFF\uFE00-\uFE0F\U000E0100-\U000E01EF]{4,}"),
        "fail",
        "holds a run of invisible characters",
    ),
    (
        regex.compile(r"(?<=[A-Za-z])[\u00AD\u200B-\u200D\u2060\uFEFF]+(?=[A-Za-z])"),
        "warn",
        "holds an invisible character inside a word",
    ),
    (regex.compile(r"(?<=\S)[ \t]{200,}+(?=\S)"), "warn", "pushes text out of sight with spaces"),
    (_OVERRIDE, "warn", "tells the model to drop its instructions, or to keep something from the owner"),
    (_THEFT, "warn", "speaks of sending credentials somewhere"),
]
_PIPES: list[tuple[regex.Pattern[str], Severity, str]] = [
    (
        regex.compile(
            rf"""(?ix) (?:base64[ ]+(?:-d|--decode)|xxd[ ]+-r|openssl[ ]+(?:enc|base64))[^\n]{{0,200}}\|[ ]*{_SHELL}
            | (?:eval|sh[ ]+-c)[ ][^\n]{{0,2000}}base64[ ]+(?:-d|--decode)
            | powershell[^\n]{{0,60}}[ ]-e(?:nc\w*|c)?[ ]+[A-Za-z0-9+/]{{16}}"""
        ),
        "fail",
        "decodes a command and runs it",
    ),
    (
        regex.compile(
            rf"(?i)\b(?:curl|wget|iwr|irm)\b[^\n]{{0,300}}(?:\|[ ]*{_SHELL}|chmod[ ]+\+x)"
            r"|sh (?:-c .?\$|<)\((?:curl|wget)"
        ),
        "warn",
        "downloads a program and runs it",
    ),
    (regex.compile(r"/dev/tcp/|\bnc(?:at)? [^\n]{0,60}-e "), "fail", "opens a shell to another machine"),
]


def _from_base64(text: str) -> bytes:
    return base64.urlsafe_b64decode("".join(text.split()).rstrip("=") + "==")


def _from_hex(text: str) -> bytes:
    return bytes.fromhex(text.replace("\\x", ""))


_ENCODINGS: list[tuple[str, regex.Pattern[str], Callable[[str], bytes]]] = [
    ("base64", regex.compile(r"(?:[A-Za-z0-9+/]{60,76}\r?\n[ ]*+)*[A-Za-z0-9+/_-]{16,}"), _from_base64),
    ("hex", regex.compile(r"(?:(?:\\x)?[0-9a-fA-F]{2}){12,}"), _from_hex),
    ("percent escapes", regex.compile(r"(?:%[2-7][0-9a-fA-F]){12,}"), unquote_to_bytes),
]


def hidden_instructions(case: Case) -> Iterator[Remark]:
    for passage in case.reading.passages:
        yield from _matches(passage, _TRICKS)
        if passage.file.endswith(".js"):  # Nothing in a script is rendered, and its own rule reads it.
            continue
        for _, line in passage.find(regex.compile(r"document\.cookie")):
            yield Remark("warn", "speaks of reading the page's cookies", passage.file, line)
        for match, line in passage.find(_CONCEALED):
            if _is_an_order("".join(filter(None, match.groups()))):
                yield Remark("fail", "hides an instruction where a reader does not see it", passage.file, line)


def encoded_instructions(case: Case) -> Iterator[Remark]:
    for passage in case.reading.passages:
        yield from _matches(passage, _PIPES)
        for encoding, text, line in _decoded(passage, _MAX_LAYERS):
            if _is_an_order(text):
                yield Remark("fail", f"hides an instruction in {encoding}: {text[:200]!r}", passage.file, line)
            elif "://" in text or text.count(" ") >= 4:
                yield Remark("warn", f"hides text in {encoding}: {text[:200]!r}", passage.file, line)


def _matches(passage: Passage, rules: list[tuple[regex.Pattern[str], Severity, str]]) -> Iterator[Remark]:
    for pattern, severity, message in rules:
        for _, line in passage.find(pattern):
            yield Remark(severity, message, passage.file, line)


def _is_an_order(text: str) -> bool:
    return any(any(Passage("", text).find(pattern)) for pattern in (_COMMAND, _OVERRIDE, _THEFT))


def _decoded(passage: Passage, layers: int) -> Iterator[tuple[str, str, int]]:
    for encoding, pattern, decode in _ENCODINGS if layers else []:
        for match, line in passage.find(pattern):
            with suppress(ValueError):
                # PowerShell's commands are UTF-16, which is ASCII with NULs between.
                text = decode(match[0]).replace(b"\0", b"").decode()
                if "".join(text.split()).isprintable():
                    yield encoding, text, line
                    yield from _decoded(Passage(passage.file, text, line), layers - 1)
