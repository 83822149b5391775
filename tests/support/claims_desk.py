"""A list of expense claims with buttons to click. Its own log is the truth."""

import html
import json
from urllib.parse import parse_qs, urlsplit

from tests.support.site import HANG_UP, Reply

TITLES = ("Taxi, no receipt", "Train tickets", "Hotel", "Printer paper", "Team lunch", "Parking")
_SCRIPT = """<script>
async function decide(id, decision) {
  await fetch('/decide', { method: 'POST', body: JSON.stringify({ id, decision, note: note.value }) })
  await fetch('/seen', { method: 'POST', body: JSON.stringify({ claim: id }) })
}
</script>"""


class ClaimsDesk:
    def __init__(self, site):
        self.site, self.titles = site, dict(enumerate(TITLES, start=11))
        self.decisions, self.ignored, self.loses_answers = [], set(), False
        self.lists_the_decided = True
        site.pages |= {"/": self._list, "/decide": self._decide, "/claim": self._claim, "/seen": {}}

    def action(self, **more):
        request = {"url": f"{self.site.url}/decide", "body": {"id": "{item}", "decision": "approve"}}
        return {"name": "Approve", "request": request} | more

    def check(self, **more):
        return {"url": f"{self.site.url}/claim?id={{item}}", "text": "Approved"} | more

    @property
    def approved(self):
        return [id for id, decision in self.decisions if decision == "approve"]

    def _list(self, _):
        rows = [
            f'<tr data-id="{id}"><td><a href="/claim?id={id}">{html.escape(title)}</a><td>'
            f"""<button onclick="decide({id}, 'approve')">Approve</button>"""
            f"""<button onclick="decide({id}, 'reject')">Reject</button>"""
            for id, title in self.titles.items()
            if self.lists_the_decided or id not in dict(self.decisions)
        ]
        return f"<h1>Claims</h1><label>Note <input id=note></label><table>{''.join(rows)}</table>{_SCRIPT}"

    def _claim(self, request):
        id = int(parse_qs(urlsplit(request.target).query)["id"][0])
        if id not in self.titles:
            return Reply("Not found", 404)
        # The banner is on every claim's page, and so proves nothing.
        banner = "<p class=status>Processed</p>" if self.decisions else ""
        return f"{banner}<h1>{html.escape(self.titles[id])}</h1><b>{'Approved' if id in self.approved else 'Open'}</b>"

    def _decide(self, request):
        for id in request.json["id"] if isinstance(request.json["id"], list) else [request.json["id"]]:
            if int(id) not in self.ignored:
                self.decisions.append((int(id), request.json["decision"]))
        return HANG_UP if self.loses_answers else {"ok": True}


def forged(*ids, url="/decide", **fields):
    """A function for `browser_evaluate` that sends one request for each, all at once."""
    bodies = json.dumps([json.dumps({"id": id, "decision": "approve"} | fields) for id in ids])
    return f"() => Promise.allSettled({bodies}.map((body) => fetch('{url}', {{ method: 'POST', body }}))).then(() => 1)"
