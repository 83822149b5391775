"""The templates, and what they may call."""

from contextvars import ContextVar
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from deskhand_console import audit_labels, cookies, fields, formats, labels, store_labels, timetable
from deskhand_console.language import LANGUAGES, _, current_language, ngettext
from deskhand_console.markdown import markdown
from deskhand_console.policy_form import PolicyForm
from deskhand_console.wording import says, task_news, translated
from deskhand_contracts import policy_sentences
from deskhand_contracts.call_sentences import sentence_for_a_call
from deskhand_contracts.common import compact_json, cut
from deskhand_contracts.vendors import VENDORS
from deskhand_dhp.fields import as_written
from deskhand_dhp.inspection.invisible import revealed
from deskhand_dhp.package import write_policy
from deskhand_dhp.policy import origin_of
from deskhand_sentences.catalogue import Say

_visit: ContextVar[Any] = ContextVar("visit")


class _Visit:
    """A global, so that macros can use it and still be compiled only once."""

    def __getattr__(self, name: str) -> Any:
        return getattr(_visit.get(), name)


_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    auto_reload=False,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals |= {
    "_": _,
    "ngettext": ngettext,
    "visit": _Visit(),
    "labels": labels,
    "fields": fields,
    "sentence_for_a_call": sentence_for_a_call,
    "PolicyForm": PolicyForm,
    "Say": Say,
    "sentences": policy_sentences,
    "audit_labels": audit_labels,
    "store_labels": store_labels,
    "language": current_language.get,
    "LANGUAGES": LANGUAGES,
    "VENDORS": VENDORS,
    "theme": lambda: cookies.read(_visit.get().request, cookies.THEME),
}
_TEMPLATES.filters |= {
    "markdown": markdown,
    "translated": translated,
    "revealed": revealed,
    "moment": lambda at, zone=None: formats.moment(
        at, _visit.get().now.astimezone(ZoneInfo(zone)) if zone else _visit.get().now
    ),
    "schedule": timetable.describe,
    "yaml": write_policy,
    "json": compact_json,
    "written": as_written,
    **{f.__name__: f for f in (formats.day, formats.number, formats.money, formats.duration, formats.size)},
    **{f.__name__: f for f in (formats.pretty, formats.params, formats.pairs, cut, formats.headline)},
    **{f.__name__: f for f in (formats.name_of, formats.named, task_news, formats.fingerprint, formats.alike)},
}
_TEMPLATES.tests["of"] = lambda id, call: id.partition(".")[0] == call.id
_TEMPLATES.tests["saying"] = says
_TEMPLATES.tests["under"] = lambda url, origin: origin_of(url) == origin


def render(template: str, *, visit: object, **context: Any) -> str:
    _visit.set(visit)
    return _TEMPLATES.get_template(template).render(context)
