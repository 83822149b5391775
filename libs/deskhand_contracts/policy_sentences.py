"""A policy in sentences, the same in the console and the command. No I/O."""

import re

from deskhand_contracts.drafts import ItemChoice
from deskhand_dhp.policy import ITEM, Action, Read
from deskhand_sentences.catalogue import Say


def what_it_may_do(action: Action, cap: object) -> str:
    """`cap` is its own, or the value of the setting that it names."""
    name, again = f"“{action.label}”", how_often(action, action.again_after)
    if cap is None:
        return Say.MAY_DO_FREELY(name=name, again=again)
    return Say.MAY_DO(name=name, cap=cap, again=again)


def how_often(action: Action, again_after: str | None) -> str:
    if (again_after and again_after.lstrip("0").isalpha()) or not (action.names_an_item or action.request):
        return Say.AS_OFTEN_AS_IT_LIKES()
    if again_after:
        return Say.AGAIN_AFTER(pause=again_after)
    return Say.ONCE_EACH() if action.names_an_item else Say.ONCE_EACH_REQUEST()


def what_it_checks(action: Action) -> str:
    if not action.verify and action.learn_verify:
        return Say.CHECKS_WHAT_IT_LEARNS()
    if not action.verify:
        return Say.CHECKS_NOTHING_YET() if action.request and action.names_an_item else Say.CHECKS_NOTHING()
    verify = action.verify[0]
    is_its_own_page = verify.reads_a_page and ITEM in (verify.url or "")
    if verify.expect == "absent":
        return Say.CHECKS_NO_LONGER(text=verify.text or verify.selector) if is_its_own_page else Say.CHECKS_GONE()
    if verify.text and ITEM not in verify.text:
        return (Say.CHECKS_TEXT if is_its_own_page else Say.CHECKS_ROW)(text=verify.text)
    return _state_in(verify.selector) if verify.selector else Say.CHECKS_LISTED()


def what_only_reads(read: Read) -> str:
    url = read.url.removesuffix("?*")
    if read.only:
        return (Say.ONLY_QUERIES if read.only == "queries" else Say.ONLY_PREVIEWS)(url=url)
    return Say.ONLY_READS(request=str(read))


def _state_in(selector: str) -> str:
    """A learned selector for a field's state has the field's name, and then the value that it has."""
    field, *value = re.findall(r'="([^"]+)"', selector) or [""]
    if not field or "checked" not in selector or ITEM in selector:
        return Say.CHECKS_STATE(selector=selector)
    if ":not(" in selector or "checked=false" in selector:
        return Say.CHECKS_UNTICKED(field=field)
    return Say.CHECKS_CHOSEN(field=field, value=value[0]) if value else Say.CHECKS_TICKED(field=field)


def where_the_item_is(choice: ItemChoice) -> str:
    values = ", ".join(choice.values)
    return Say.IN_THE_FIELD(values=values, field=choice.field) if choice.field else Say.IN_THE_ADDRESS(values=values)
