"""A list of requests over several pages, whose layout a test can change. Its own log is the truth."""

from html import escape
from itertools import count
from urllib.parse import parse_qs, urlsplit

from tests.support.site import Reply

TITLES = ("Printer paper", "Train tickets", "Hotel in Lyon", "Team lunch", "Parking permit", "Desk lamp")
_SCRIPT = """<script>
const decide = (id, decision) => fetch('/decide', {
  method: 'POST', body: JSON.stringify({ id, decision, note: document.querySelector('#note')?.value ?? '' }),
}).then(() => location.reload())
</script>"""


class WorkList:
    def __init__(self, site, items=4):
        self.site, self.url = site, f"{site.url}/list"
        self.titles, self.details, self.decisions, self.notes = {}, {}, [], {}
        self.layout, self.banner, self.approve, self.page_size = "table", "", "Approve", 3
        self.keeps_the_decided = False
        self._ids, self._loads = count(101), count(1)
        self.add(*TITLES[:items])
        site.pages |= {"/list": self._list, "/item": self._item, "/decide": self._decide}

    def add(self, *titles):
        added = {next(self._ids): title for title in titles}
        self.titles |= added
        return [*added]

    @property
    def approved(self):
        return [id for id, decision in self.decisions if decision == "approve"]

    def _buttons(self, id):
        if decision := dict(self.decisions).get(id):
            return f"<b>{decision.removesuffix('e')}ed</b>"
        return (
            f"""<button onclick="decide({id}, 'approve')">{self.approve}</button> """
            f"""<button onclick="decide({id}, 'reject')">Reject</button>"""
        )

    def _row(self, id):
        link, age = f'<a href="/item?id={id}">{escape(self.titles[id])}</a>', f"{next(self._loads)} minutes ago"
        cells = [link, f"{id % 7 + 1}0.50", age, self._buttons(id)]
        if self.layout == "cards":
            amount, age = f"<p>Amount: {cells[1]}</p>", f"<small>{age}</small>"
            return f'<div class="x1"><h3>{link}</h3>{age}{amount}<div class="x2">{cells[3]}</div></div>'
        return "<tr>" + "".join(f"<td>{cell}" for cell in (cells if self.layout == "table" else cells[::-1]))

    def _list(self, request):
        page = int(parse_qs(urlsplit(request.target).query).get("page", ["1"])[0])
        ids = [id for id in self.titles if self.keeps_the_decided or id not in dict(self.decisions)]
        rows = "".join(map(self._row, ids[(page - 1) * self.page_size : page * self.page_size]))
        headers = ["Request", "Amount", "Sent", "Decision"][:: 1 if self.layout == "table" else -1]
        table = f"<table><tr>{''.join(f'<th>{it}' for it in headers)}</tr>{rows}</table>"
        more = f'<a href="/list?page={page + 1}">Next</a>' if len(ids) > page * self.page_size else ""
        listed = f"<div>{rows}</div>" if self.layout == "cards" else table
        return f"<title>Requests</title>{self.banner}<h1>Requests</h1>{listed}{more}{_SCRIPT}"

    def _item(self, request):
        if (id := int(parse_qs(urlsplit(request.target).query)["id"][0])) not in self.titles:
            return Reply("Not found", 404)
        details = f"<p>{escape(self.details.get(id, 'No details.'))}</p><label>Note <input id=note></label>"
        return f"{self.banner}<h1>{escape(self.titles[id])}</h1>{details}<div>{self._buttons(id)}</div>{_SCRIPT}"

    def _decide(self, request):
        self.decisions.append((request.json["id"], request.json["decision"]))
        self.notes[request.json["id"]] = request.json["note"]
        return {"ok": True}
