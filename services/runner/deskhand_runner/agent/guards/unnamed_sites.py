"""Asks before a model that holds a login or a secret sends its own words to a site that nobody has named."""

from pydantic import JsonValue

from deskhand_contracts.browser import Destinations
from deskhand_contracts.events import Call, Event, Returned
from deskhand_contracts.runs import YES
from deskhand_runner.agent.guards.guard import Guard
from deskhand_runner.agent.guards.site_rules import SiteRules
from deskhand_runner.db.tables import DigitalHumanRow
from deskhand_runner.digital_humans import site_answers
from deskhand_runner.digital_humans.named_sites import addresses_in, destinations_of, texts_in
from deskhand_runner.digital_humans.site_answers import SEARCH
from deskhand_runner.platform import web_search
from deskhand_runner.platform.context import Context
from deskhand_runner.platform.tools import Tools, refused
from deskhand_runner.runs.context import Halt, RunContext
from deskhand_service.sites import link_digest, unnamed_site

SAID_NO = "The owner has said no to {site}, so nothing of yours goes there. Do without it, and say so in your report."
CANNOT_ASK = "{site} needs the owner's yes, and the trial of a package cannot wait for one. Go on without it."
IS_ASKED = (
    "Nothing went to {site}, and the owner was asked about it. The page has been closed since. If you still need "
    "that site, look at the page and take the step again, without any part of it that has already had its effect."
)

_WEB_TOOLS = ("WebFetch", "web_search")


class UnnamedSites(Guard):
    def __init__(self, run: RunContext, inner: Tools, context: Context, sites: SiteRules) -> None:
        super().__init__(run, inner)
        self._context = context
        self._sites = sites
        earlier = [event for event in run.kind.earlier if isinstance(event, Returned)]
        self._served = {link for result in [*earlier, *run.transcript.results] for link in result.served_links}
        self._served |= _links_in(run.trigger.payload)

    async def call(self, call: Call) -> list[Event]:
        if self.run.transcript.decider != "model" or not (call.tool.startswith("browser_") or call.tool in _WEB_TOOLS):
            return await self.inner.call(call)
        row, _ = await self.run.as_it_is_now()
        if (rules := await self._sites.refresh(row)) is None:
            return await self.inner.call(call)
        for site, sent in (await self._made_up(call, row, rules)).items():
            if site not in row.site_answers and not self.run.kind.can_ask:
                return refused(call, CANNOT_ASK.format(site=site))
            if not self._is_allowed(call, row, site, sent):
                return refused(call, SAID_NO.format(site=site))
        events = await self.inner.call(call)
        result = next(event for event in events if isinstance(event, Returned))
        self._note_links(call, result)
        await self._ask_about_what_was_held(row, result, events)
        return events

    async def _made_up(self, call: Call, row: DigitalHumanRow, rules: Destinations) -> dict[str, str]:
        """Each site that needs a yes for this call, with what would be sent to it."""
        if call.tool == "web_search":
            provider = await self._context.db.read(web_search.chosen, self._context.vault)
            # A conversation's `origins` were set for it when it got its login, so they are not the owner's choice.
            asks = provider and (rules.only is None or row.conversation_id)
            return {SEARCH: str(call.args.get("query", ""))} if asks else {}
        if self._is_confined(call):
            return {}
        given = texts_in([call.args.get("url"), call.args.get("params")])
        urls = [url for url in given if link_digest(url) not in self._served]
        return {site: url for url in urls for place in destinations_of(url) if (site := unnamed_site(place, rules))}

    def _is_confined(self, call: Call) -> bool:
        """Once a secret has been used, the browser reaches no unnamed site, whatever the answer."""
        transcript, secrets = self.run.transcript, self.run.secrets
        made = transcript.calls[: len(transcript.results) + 1] if call.tool.startswith("browser_") else []
        return any(secrets.are_in(it.args) for it in made if it.tool.startswith("browser_"))

    def _is_allowed(self, call: Call, row: DigitalHumanRow, site: str, sent: str) -> bool:
        if site in row.site_answers:
            return row.site_answers[site]
        return self.run.ask(site_answers.question(call.id, site, sent)).choice == YES

    def _note_links(self, call: Call, result: Returned) -> None:
        links = set(self._sites.news.served_links)
        # In a page that the model's code has changed, even the package's script may find the model's words.
        if result.ok and (
            call.tool in _WEB_TOOLS or (call.tool == "browser_run" and not self._sites.has_model_code_run)
        ):
            links |= _links_in(result.value) - _links_in(call.args)
        result.served_links = sorted(links - self._served)
        self._served |= links

    async def _ask_about_what_was_held(self, row: DigitalHumanRow, result: Returned, events: list[Event]) -> None:
        """The result is recorded first, so that the call is not made again: its other parts may have written."""
        held = dict.fromkeys(self._sites.news.unnamed_sites)
        result.notes += [SAID_NO.format(site=site) for site in held if row.site_answers.get(site) is False]
        if site := next((site for site in held if site not in row.site_answers), None):
            result.notes.append(IS_ASKED.format(site=site))
            await self.run.record(events)
            raise Halt(site_answers.question(result.call_id, site, None))


def _links_in(value: JsonValue) -> set[str]:
    return {link_digest(address) for text in texts_in(value) for address in addresses_in(text)}
