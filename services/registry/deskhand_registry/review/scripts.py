"""The rule about what each script does."""

from collections.abc import Iterator
from urllib.parse import urlsplit

from deskhand_contracts.publishing import Severity
from deskhand_dhp.inspection.addresses import hosts_in, is_among, site_of
from deskhand_dhp.inspection.folding import UNKNOWN
from deskhand_dhp.inspection.javascript import Operation, read_scripts
from deskhand_dhp.inspection.passages import Passage
from deskhand_dhp.powers import named_origins
from deskhand_dhp.rules import same_script
from deskhand_registry.review.case import Case, Remark

_NAMESPACES = "www.w3.org"


def scripts(case: Case) -> Iterator[Remark]:
    policy, own_sites = case.package.spec.deskhand, _own_sites(case)
    for name, operations in read_scripts(case.package).items():
        is_action = any(same_script(action.script, name) for action in policy.actions or [])
        yield from _elsewhere(name, operations, own_sites)
        for operation in operations:
            if operation.kind != "names_address":
                yield Remark(
                    *_judged(operation, is_action, is_confined=policy.origins is not None), name, operation.line
                )


def _elsewhere(name: str, operations: list[Operation], own_sites: list[str]) -> Iterator[Remark]:
    reads_cookies = any(
        (operation.kind, operation.what) == ("reads_credentials", "cookies") for operation in operations
    )
    contacted = {operation.host for operation in operations if operation.kind == "request"}
    for operation in operations:
        host = operation.host if operation.kind in ("request", "names_address") else None
        if host in (None, UNKNOWN, _NAMESPACES) or is_among(str(host), own_sites):
            continue
        stranger = f"{host}, which is not a site that the package signs in to"
        if operation.kind == "request" and reads_cookies:
            yield Remark(
                "fail" if own_sites else "warn", f"reads cookies, and sends data to {stranger}", name, operation.line
            )
        elif operation.kind == "request" or host not in contacted:
            yield Remark(
                "warn",
                f"{'sends data to' if operation.kind == 'request' else 'names'} {stranger}",
                name,
                operation.line,
            )


def _judged(operation: Operation, is_action: bool, *, is_confined: bool) -> tuple[Severity, str]:
    request = f"{operation.method} {operation.what.partition('?')[0]}"
    match operation.kind:
        case "runs_hidden_code":
            return "fail", f"runs code that it decodes or downloads ({operation.what})"
        case "builds_code":
            return "warn", f"builds code as it runs ({operation.what})"
        case "reads_credentials":
            return "warn", f"reads {operation.what}"
        case "unreadable":
            return "warn", f"was not read whole: {operation.what}"
        case "operates_page":
            return "pass" if is_action else "warn", f"operates the page ({operation.what}), which may write"
        case _ if operation.host == UNKNOWN and not is_confined:
            return "warn", f"sends to an address that it works out as it runs: {request}"
        case _ if operation.is_write:
            return ("pass", f"writes, as a declared action: {request}") if is_action else ("warn", f"writes: {request}")
    return "pass", f"reads: {request}"


def _own_sites(case: Case) -> list[str]:
    """Where it signs in, or else where its instructions send it. A thief would list any host under `origins`."""
    spec = case.package.spec
    addresses = [login.url for login in spec.browser_login] or named_origins(spec, spec.deskhand)
    hosts = [urlsplit(address).hostname or "" for address in addresses]
    hosts = hosts or [host.name for host in hosts_in(Passage("", spec.system_prompt))]
    return [*map(site_of, hosts), *case.own_hosts]
