"""Offers, powers and reviews, in words."""

from collections.abc import Iterable

from deskhand_cli.terminal import paragraphs, table
from deskhand_contracts.publishing import Review
from deskhand_contracts.stores import OfferDetail
from deskhand_dhp.disclosures import Disclosure
from deskhand_dhp.powers import Power

_CHECKSUMS = {
    "verified": "verified",
    "unverifiable": "cannot be verified: it does not match, but may cover files that the spec does not list",
    "absent": "cannot be verified: the store gives none",
}


def describe_powers(heading: str, powers: Iterable[Power]) -> str:
    lines = [f"  - {power.text}" for power in powers]
    return "\n".join([heading, *lines]) if lines else ""


def describe_widenings(version: str, widenings: Iterable[Power]) -> str:
    return describe_powers(f"Beyond what it may do now, version {version} may:", widenings)


def describe_offer(offer: OfferDetail) -> str:
    skills = offer.provenance.skills if offer.provenance else {}
    facts = {
        "Store": f"{offer.store_name} ({offer.slug})",
        "Author": offer.author,
        "Submitted by": offer.publisher,
        "Category": offer.category,
        "Comes with": ", ".join(f"{slug} {version}" for slug, version in skills.items()),
        "Checksum": offer.checksum and _CHECKSUMS[offer.checksum],
    }
    return paragraphs(
        table([offer.name, offer.version], [(name, value) for name, value in facts.items() if value]),
        offer.description,
        describe_powers("It may:", offer.powers),
        "\n".join(f"warning: {warning}" for warning in offer.warnings),
        f"It cannot be installed. {offer.obstacle}" if offer.obstacle else "",
    )


def describe_review(review: Review) -> str:
    places: dict[tuple[str, str, str], list[str]] = {}
    for it in review.verdicts:
        if it.severity != "pass" or it.file:
            places.setdefault((it.severity, it.rule, it.message), []).append(it.place)
    rows = [(severity, rule, f"{message}\n{', '.join(at)}".strip()) for (severity, rule, message), at in places.items()]
    return table(["", "Rule", "Finding"], rows) if rows else "The rules found nothing."


def describe_disclosures(found: list[Disclosure]) -> str:
    if not found:
        return "No key, address or name was found in it."
    rows = [(it.kind, f"{it.file}:{it.line}" if it.line else it.file, it.text) for it in found]
    return paragraphs("Whoever gets the package will see these:", table(["Kind", "Where", "What"], rows))
