"""Writes a lesson's routine.js. Text from a page is only ever inside a string. No I/O."""

import json
import re
from collections.abc import Mapping

from deskhand_dhp.policy import ITEM
from deskhand_runner.digital_humans.lessons.steps import FIND_THE_ROW, Code, Procedure, Step
from deskhand_sentences.catalogue import Say
from deskhand_service.errors import Invalid

_ROUTINE = """\
// A lesson that Deskhand has learned. Whatever you change here, its actions' limits hold.
async (run) => {{
  const list = {{
{list}
  }}
{opening}
  await run.handleItems({{
    list: () => {listing},
{reading}    decide: (item) => run.decide({decide}),
    actions: {{
{actions}    }},
  }})
}}
"""


def routine_text(
    listed: Mapping[str, object], opening: list[Step], procedures: Mapping[str, Procedure], *, reads_pages: bool
) -> str:
    """`opening` brings the list up, where its address alone does not."""
    fields = {name: label for it in procedures.values() for name, label in it.fields.items()}
    question = {"item": Code("item"), "choices": [*procedures, "leave", "ask"]} | ({"fields": fields} if fields else {})
    opens = f"  const openList = async () => {{\n{_lines(opening, 4)}  }}\n" if opening else ""
    listing = "run.call('browser_items', list)"
    return _ROUTINE.format(
        list="\n".join(f"    {name}: {_js(value)}," for name, value in listed.items()),
        opening=opens,
        listing=f"openList().then(() => {listing})" if opening else listing,
        reading="    read: (item) => run.call('browser_read_item', { item }),\n" if reads_pages else "",
        decide=_js(question),
        actions="".join(_action(name, it, opens_the_list=bool(opening)) for name, it in procedures.items()),
    )


def with_new_steps(routine: str, name: str, procedure: Procedure) -> str:
    """Only that choice's steps change, so the owner's other edits stay."""
    own = re.compile(rf"^ {{6}}{re.escape(_js(name))}: async .*?^ {{6}}\}},\r?\n", re.MULTILINE | re.DOTALL)
    if not own.search(routine) or procedure.fields:
        raise Invalid(Say.CANNOT_MEND_THE_ROUTINE(name=name))
    routine = own.sub(lambda _: _action(name, procedure, opens_the_list="const openList" in routine), routine, count=1)
    if procedure.first_in_the_row and (control := _js(procedure.first_in_the_row)) not in routine:
        return routine.replace("    offering: [", f"    offering: [{control}, ", 1)
    return routine


def _action(name: str, procedure: Procedure, *, opens_the_list: bool) -> str:
    def line(step: Step) -> str:
        opening = "        await openList()\n" if opens_the_list and step is FIND_THE_ROW else ""
        return opening + _lines([step], 8, has_an_item=True)

    steps = "".join(map(line, procedure.steps))
    return f"      {_js(name)}: async ({'item, texts' if 'texts.' in steps else 'item'}) => {{\n{steps}      }},\n"


def _lines(steps: list[Step], indent: int, *, has_an_item: bool = False) -> str:
    return "".join(f"{' ' * indent}await run.call('{it.tool}', {_js(it.args, has_an_item)})\n" for it in steps)


def _js(value: object, has_an_item: bool = False) -> str:
    if isinstance(value, Code):
        return value
    if isinstance(value, list):
        return f"[{', '.join(_js(it, has_an_item) for it in value)}]"
    if isinstance(value, dict):
        pairs = (name if _js(it) == name else f"{name}: {_js(it, has_an_item)}" for name, it in value.items())
        return f"{{ {', '.join(pairs)} }}"
    if not isinstance(value, str):
        return json.dumps(value)
    escaped = json.dumps(value, ensure_ascii=False)[1:-1].replace('\\"', '"')
    if has_an_item and ITEM in value:
        return "`" + re.sub(r"[`$]", r"\\\g<0>", escaped).replace(ITEM, "${item.id}") + "`"
    return "'" + escaped.replace("'", "\\'") + "'"
