"""Finds keys and passwords. What is found is never quoted."""

from collections.abc import Iterator
from functools import cache
from importlib import import_module
from typing import NamedTuple

import regex

from deskhand_dhp.findings import FieldPath
from deskhand_dhp.inspection.passages import Passage
from deskhand_dhp.package import Package

# The detectors of detect-secrets that know a key by its form. Those that go by entropy would stop at every id.
_DETECTORS = {
    "aws": "AWSKeyDetector",
    "azure_storage_key": "AzureStorageKeyDetector",
    "discord": "DiscordBotTokenDetector",
    "github_token": "GitHubTokenDetector",
    "gitlab_token": "GitLabTokenDetector",
    "mailchimp": "MailchimpDetector",
    "npm": "NpmDetector",
    "private_key": "PrivateKeyDetector",
    "pypi_token": "PypiTokenDetector",
    "sendgrid": "SendGridDetector",
    "slack": "SlackDetector",
    "square_oauth": "SquareOAuthDetector",
    "stripe": "StripeDetector",
    "telegram_token": "TelegramBotTokenDetector",
}
_OTHER_FORMS = {
    "model API key": r"\bsk-(?=[\w-]{0,200}\d)[\w-]{20,200}",
    "GitHub Token": r"\bgithub_pat_\w{40,}",
    "Google API key": r"\bAIza[\w-]{35}",
    "Alibaba Cloud or Tencent Cloud key": r"\b(?:LTAI[A-Za-z0-9]{12,20}|AKID[A-Za-z0-9]{32})\b",
    "JSON Web Token": r"\beyJ[\w-]{8,2000}\.eyJ[\w-]{8,}\.[\w-]{8,}",
    "Deskhand token": r"\bdh[tslp]_[\w-]{43}",
    "chat robot's key": r"(?:webhook/send\?key=|robot/send\?access_token=|/bot/v2/hook/)[0-9a-f-]{32,}",
}
_LABEL = regex.compile(
    r"(?i)passw(?:or)?d|pwd|[_-]pass\b|secret|token|(?:api|access|app|secret)[_ -]?key|sess(?:ion)?[_-]?id"
    r"|密码|口令|密钥|令牌"
)
_VALUE = r"""[^\s"'`<>{}()\[\],;&\\\P{ASCII}]"""
_IS = r"""["']?[ \t*]{0,20}(?:[:=：]|\bis\b|是|为)[ \t*]{0,20}["'`]?"""
_LABELLED = {
    "password or key": regex.compile(rf"(?:{_LABEL.pattern}){_IS}({_VALUE}{{8,200}})"),
    "cookie": regex.compile(rf"(?i)cookie{_IS}[\w-]{{1,50}}=({_VALUE}{{16,2000}})"),
    "bearer token": regex.compile(rf"\b(?:Bearer|Basic) ({_VALUE}{{16,2000}})"),
    "password in an address": regex.compile(r"://[^\s/:@]{1,100}:([^\s/:@{}<>$]{3,100})@"),
}
_BLANKED = regex.compile(r"(?i)x{8}|\*{4}|\.{3}")
_STAND_IN = regex.compile(r"(?i)your|example|changeme|placeholder|^\$|\{\{|^pass(word)?$|^https?:")
_VARIABLE = regex.compile(r"[A-Z][A-Z0-9]*(_[A-Z0-9]+)+")
# As in "the token is base64-encoded", and `token: params.token2`.
_WORDS = regex.compile(r"[\w$]{1,12}(-\w{1,12}){1,3}\.?|[A-Za-z_$][\w$]*(\??\.[\w$]+)+")


class Key(NamedTuple):
    what: str
    file: str
    line: int


def keys_in(passage: Passage) -> Iterator[Key]:
    lines: set[int] = set()
    for what, pattern in _forms():
        for match, line in passage.find(pattern):
            if line not in lines and not _BLANKED.search(match[0]):
                lines.add(line)
                yield Key(what, passage.file, line)
    for what, pattern in _LABELLED.items():
        for match, line in passage.find(pattern):
            before = match[0].removesuffix(match[1])
            is_bare = what == "password or key" and before[-1] not in "\"'`"
            # In a script, `token = t2` and `token: t2` name a variable, while `token=t2` is inside a string.
            is_code = passage.file.endswith(".js") and not before.endswith("=")
            if (
                line not in lines
                and _could_be_real(match[1])
                and not (is_bare and (is_code or _WORDS.fullmatch(match[1])))
            ):
                lines.add(line)
                yield Key(what, passage.file, line)


def declared_keys(package: Package) -> Iterator[Key]:
    """Values that the spec itself calls secret."""
    spec, found = package.spec, dict[FieldPath, str]()
    for index, subscription in enumerate(spec.subscriptions):
        if subscription.secrets:
            found["subscriptions", index, "source", "config", "secret"] = "webhook secret"
    for index, setting in enumerate(spec.config_schema):
        if setting.default and (setting.type == "secret" or _is_labelled(setting.key, str(setting.default))):
            found["config_schema", index, "default"] = "default for a secret setting"
    for part in ("env", "headers") if spec.mcp_server else ():
        for name, value in getattr(spec.mcp_server, part).items():
            if _is_labelled(name, value):
                found["mcp_server", part, name] = "key for an MCP server"
    return (Key(what, package.spec_file, package.document.line_of(path)) for path, what in found.items())


def _is_labelled(name: str, value: str) -> bool:
    return bool(_LABEL.search(name)) and len(value) >= 8 and " " not in value and _could_be_real(value)


def _could_be_real(value: str) -> bool:
    is_mixed = any(map(str.isdigit, value)) and any(map(str.isalpha, value))
    return is_mixed and not (_BLANKED.search(value) or _STAND_IN.search(value) or _VARIABLE.fullmatch(value))


@cache
def _forms() -> list[tuple[str, regex.Pattern[str]]]:
    """detect-secrets is loaded on first use, since it takes a fifth of a second."""
    detectors = [getattr(import_module(f"detect_secrets.plugins.{name}"), kind)() for name, kind in _DETECTORS.items()]
    known = [
        (detector.secret_type, regex.compile(pattern.pattern, pattern.flags & (regex.I | regex.M)))
        for detector in detectors
        for pattern in detector.denylist
    ]
    return known + [(what, regex.compile(source, regex.ASCII)) for what, source in _OTHER_FORMS.items()]
