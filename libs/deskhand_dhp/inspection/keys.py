"""Finds keys and passwords. What is found is never quoted."""

from collections.abc import Iterator
from functools import cache
from importlib import import_module
from typing import NamedTuple

import regex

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
_LABEL = r"passw(?:or)?d|pwd|secret|token|(?:api|access|app|secret)[_ -]?key|sess(?:ion)?[_-]?id|密码|口令|密钥|令牌"
_VALUE = r"""[^\s"'`<>{}()\[\],;&\\\P{ASCII}]"""
_LABELLED = {
    "password or key": rf"""(?i)(?:{_LABEL})["']?[ \t]?(?:[:=：]|\bis\b|是|为)[ \t]?["'`]?({_VALUE}{{8,200}})""",
    "bearer token": rf"\b(?:Bearer|Basic) ({_VALUE}{{16,2000}})",
    "password in an address": r"://[^\s/:@]{1,100}:([^\s/:@{}<>$]{3,100})@",
}
_BLANKED = regex.compile(r"(?i)x{8}|\*{4}|\.{3}")
_STAND_IN = regex.compile(r"(?i)your|example|changeme|placeholder|^\$|^pass(word)?$|^https?:")
_CODE = regex.compile(r"[A-Za-z_$][\w$]*(\??\.[\w$]+)+|[A-Z][A-Z0-9]*(_[A-Z0-9]+)+")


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
    for what, source in _LABELLED.items():
        for match, line in passage.find(regex.compile(source)):
            # In a script, `token = t2` and `token: t2` name a variable.
            is_name = passage.file.endswith(".js") and match[0].removesuffix(match[1]).endswith(("= ", ": "))
            if line not in lines and not is_name and _could_be_real(match[1]):
                lines.add(line)
                yield Key(what, passage.file, line)


def declared_keys(package: Package) -> Iterator[Key]:
    """Values that the spec itself calls secret, whatever they look like."""
    spec, file = package.spec, package.spec_file
    for index, subscription in enumerate(spec.subscriptions):
        if subscription.source.config.secret:
            path = ("subscriptions", index, "source", "config", "secret")
            yield Key("webhook secret", file, package.document.line_of(path))
    for index, setting in enumerate(spec.config_schema):
        if setting.type == "secret" and setting.default:
            yield Key(
                "default for a secret setting", file, package.document.line_of(("config_schema", index, "default"))
            )


def _could_be_real(value: str) -> bool:
    is_mixed = any(map(str.isdigit, value)) and any(map(str.isalpha, value))
    return is_mixed and not (_BLANKED.search(value) or _STAND_IN.search(value) or _CODE.fullmatch(value))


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
