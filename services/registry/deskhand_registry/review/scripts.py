"""The rule about what each script does."""

from collections.abc import Iterator
from urllib.parse import urlsplit

from deskhand_contracts.publishing import Severity
from deskhand_dhp.inspection.addresses import hosts_in, is_among, site_of
from deskhand_dhp.inspection.folding import UNKNOWN
from deskhand_dhp.inspection.javascript import SUFFIXES, Deed, deeds_of
from deskhand_dhp.inspection.passages import Passage
from deskhand_dhp.powers import named_origins
from deskhand_dhp.rules import same_script
from deskhand_dhp.store_format import skill_in
from deskhand_registry.review.case import Case, Remark


def scripts(case: Case) -> Iterator[Remark]:
    package, spec = case.package, case.package.spec
    own_sites, unread = _own_sites(case), set(case.reading.unread)
    for name, source in (skill_in(package) if spec.type == "skill" else package.files).items():
        if not name.lower().endswith(SUFFIXES) or name in unread:
            continue
        deeds = deeds_of(source)
        is_action = any(same_script(action.script, name) for action in spec.deskhand.actions or [])
        reads_credentials = any(deed.kind == "reads_credentials" for deed in deeds)
        for deed in deeds:
            host = deed.host if deed.kind == "request" else None
            if host and host != UNKNOWN and not is_among(host, own_sites):
                also = ", and also reads cookies or stored tokens" if reads_credentials else ""
                message = f"sends data to {host}, which is not a site that the package signs in to{also}"
                yield Remark("fail" if also and own_sites else "warn", message, name, deed.line)
            yield Remark(*_judged(deed, is_action, is_confined=spec.deskhand.origins is not None), name, deed.line)


def _judged(deed: Deed, is_action: bool, *, is_confined: bool) -> tuple[Severity, str]:
    request = f"{deed.method} {deed.what.partition('?')[0]}"
    match deed.kind:
        case "runs_hidden_code":
            return "fail", f"runs code that it decodes or downloads ({deed.what})"
        case "builds_code":
            return "warn", f"builds code as it runs ({deed.what})"
        case "reads_credentials":
            return "warn", f"reads {deed.what}"
        case "unreadable":
            return "warn", f"was not read whole: {deed.what}"
        case "operates_page":
            return "pass" if is_action else "warn", f"operates the page ({deed.what}), which may write"
        case _ if deed.host == UNKNOWN and not is_confined:
            return "warn", f"sends to an address that it works out as it runs: {request}"
        case _ if deed.is_write:
            return ("pass", f"writes, as a declared action: {request}") if is_action else ("warn", f"writes: {request}")
    return "pass", f"reads: {request}"


def _own_sites(case: Case) -> list[str]:
    """Where it signs in, or else where its instructions send it. A thief would list any host under `origins`."""
    spec = case.package.spec
    addresses = [login.url for login in spec.browser_login] or named_origins(spec, spec.deskhand)
    hosts = [urlsplit(address).hostname or "" for address in addresses]
    hosts = hosts or [host.name for host in hosts_in(Passage("", spec.system_prompt))]
    return [*map(site_of, hosts), *case.own_hosts]
