"""Runs every rule, and sums up."""

from collections.abc import Callable, Iterable, Iterator

from deskhand_contracts.publishing import Review, Verdict
from deskhand_dhp.findings import PackageError
from deskhand_dhp.inspection.keys import keys_in
from deskhand_dhp.inspection.passages import Passage
from deskhand_registry.review import contents, hidden, lookalikes, metadata, scripts
from deskhand_registry.review.case import Case, Remark

MAX_VERDICTS_A_RULE = 50

RULES: dict[str, Callable[[Case], Iterator[Remark]]] = {
    "schema": metadata.schema,
    "metadata": metadata.metadata,
    "secrets": contents.secrets,
    "private-addresses": contents.private_addresses,
    "placeholders": contents.placeholder_addresses,
    "lookalike-name": lookalikes.lookalikes,
    "hidden-instructions": hidden.hidden_instructions,
    "encoded-instructions": hidden.encoded_instructions,
    "scripts": scripts.scripts,
    "permissions": metadata.permissions,
    "files": contents.files,
}

_WORST_FIRST = ("fail", "warn", "pass")


def review(case: Case) -> Review:
    return _summed(verdict for name, rule in RULES.items() for verdict in _verdicts(name, _remarks(rule, case)))


def review_of_unreadable(error: PackageError) -> Review:
    remarks = [Remark("fail", ": ".join(filter(None, [e.field, e.message])), e.file, e.line) for e in error.errors]
    return _summed(_verdicts("schema", remarks))


def _remarks(rule: Callable[[Case], Iterator[Remark]], case: Case) -> Iterator[Remark]:
    try:
        for remark in rule(case):
            yield remark._replace(message=_without_keys(remark.message))
    except TimeoutError:
        yield Remark("warn", "the rule ran out of time, and may have missed something")


def _verdicts(rule: str, remarks: Iterable[Remark]) -> list[Verdict]:
    ranked = sorted(dict.fromkeys(remarks), key=lambda remark: _WORST_FIRST.index(remark.severity))
    if rest := ranked[MAX_VERDICTS_A_RULE:]:
        ranked[MAX_VERDICTS_A_RULE:] = [Remark(rest[0].severity, f"and {len(rest):,} more")]
    return [
        Verdict(rule=rule, severity=severity, message=message[:500], file=file, line=line)
        for severity, message, file, line in ranked or [Remark("pass", "nothing found")]
    ]


def _without_keys(message: str) -> str:
    """A finding quotes the package after a colon, and findings are kept even when the files are not."""
    return (
        f"{message.partition(':')[0]} (not quoted, since it holds a secret)"
        if any(keys_in(Passage("", message)))
        else message
    )


def _summed(verdicts: Iterable[Verdict]) -> Review:
    ranked = sorted(verdicts, key=lambda verdict: _WORST_FIRST.index(verdict.severity))
    return Review(overall=ranked[0].severity, verdicts=ranked)
