"""A small office system to practise on: a sign-in form, logins that expire, a CSRF token, and approvals."""

import asyncio
import secrets
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta
from html import escape
from itertools import cycle
from urllib.parse import parse_qs

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.routing import Route

from deskhand_service.clock import Clock

USER = PASSWORD = "demo"
LOGIN_LASTS = timedelta(hours=8)

_COOKIE = "office_session"
_REQUESTS = (
    ("Leave request: two days in March", "Sales"),
    ("Office supplies: printer paper", "Reception"),
    ("Purchase: six laptops", "Engineering"),
    ("Expense claim: taxi, no receipt", "Marketing"),
    ("Leave request: one afternoon", "Finance"),
    ("Contract renewal: cleaning service", "Facilities"),
)
_PAGE = """<!doctype html><html lang="en"><meta charset="utf-8"><title>Practice office</title>
<meta name="viewport" content="width=device-width">{head}
<style>body{{font:16px/1.5 system-ui;max-width:54rem;margin:2rem auto;padding:0 1rem}}
table{{width:100%;border-collapse:collapse}}td,th{{text-align:left;padding:.4rem;border-bottom:1px solid #ddd}}
label{{display:block;margin:.6rem 0}}button,input{{font:inherit}}form{{margin:1rem 0}}</style>
<h1>Practice office</h1>{body}"""
_SIGN_IN = f"""<form method="post" action="/login"><p>Sign in as <b>{USER}</b>, with the password <b>{PASSWORD}</b>.
<label>User <input name="user" autofocus></label><label>Password <input name="password" type="password"></label>
<button>Sign in</button></form>"""
_BUTTONS = """<script>
const decide = (todoId, action) => fetch('/api/todo/decide', {
  method: 'POST',
  headers: { 'Content-Type': 'application/json', 'X-CSRF-Token': document.querySelector('[name=csrf-token]').content },
  body: JSON.stringify({ todoId, action }),
}).then(() => location.reload())

fetch('/api/todo/list?pageSize=100').then((reply) => reply.json()).then(({ list = [] }) => {
  for (const { id } of list) {
    for (const textContent of ['Approve', 'Reject']) {
      const onclick = () => decide(id, textContent.toLowerCase())
      const button = Object.assign(document.createElement('button'), { textContent, onclick })
      document.getElementById(id)?.lastElementChild.append(' ', button)
    }
  }
})
</script>"""


@dataclass
class Todo:
    id: str
    title: str
    department: str
    result: str | None = None


@dataclass
class _Login:
    csrf_token: str
    expires_at: datetime


class Office:
    def __init__(self, clock: Clock, first_number: int = 1001) -> None:
        self.todos: dict[str, Todo] = {}
        self.decisions: list[tuple[str, str]] = []
        """Every decision that arrived, a repeated one too."""
        self.has_listed = asyncio.Event()
        self._clock = clock
        self._first_number = first_number
        self._logins: dict[str, _Login] = {}
        self._examples = cycle(_REQUESTS)
        for _ in _REQUESTS:
            self.add(*next(self._examples))
        self.app = Starlette(
            routes=[
                Route("/", self._home),
                Route("/login", self._sign_in, methods=["GET", "POST"]),
                Route("/practice", self._practise, methods=["POST"]),
                Route("/api/todo/list", self._list),
                Route("/api/done/list", self._list),
                Route("/api/todo/decide", self._decide, methods=["POST"]),
            ]
        )

    @property
    def log(self) -> str:
        return ", ".join(f"{todo} {result}" for todo, result in self.decisions) or "nothing decided"

    def add(self, title: str, department: str) -> Todo:
        todo = Todo(f"T-{self._first_number + len(self.todos)}", title, department)
        self.todos[todo.id] = todo
        return todo

    def end_logins(self) -> None:
        self._logins.clear()

    def _login(self, request: Request) -> _Login | None:
        login = self._logins.get(request.cookies.get(_COOKIE, ""))
        return login if login and login.expires_at > self._clock.now() else None

    async def _sign_in(self, request: Request) -> Response:
        form = parse_qs((await request.body()).decode(errors="replace"))
        if (form.get("user"), form.get("password")) != ([USER], [PASSWORD]):
            wrong = "<p role=alert>Wrong user or password.</p>" if form else ""
            return HTMLResponse(_PAGE.format(head="", body=wrong + _SIGN_IN))
        key = secrets.token_urlsafe()
        self._logins[key] = _Login(secrets.token_urlsafe(), self._clock.now() + LOGIN_LASTS)
        response = RedirectResponse("/", 303)
        response.set_cookie(_COOKIE, key, httponly=True)
        return response

    async def _home(self, request: Request) -> Response:
        if not (login := self._login(request)):
            return RedirectResponse("/login", 303)
        rows = "".join(
            f"<tr id={todo.id}>" + "".join(f"<td>{escape(cell or 'pending')}" for cell in asdict(todo).values())
            for todo in self.todos.values()
        )
        body = f"""<p id="user-menu">Signed in as {USER}</p>
<table><tr><th>Id<th>Request<th>From<th>Result{rows}</table>
<form method="post" action="/practice"><input type="hidden" name="csrf" value="{login.csrf_token}">
<button name="do" value="add">Add a request</button>
<button name="do" value="expire">Expire all logins</button></form>{_BUTTONS}"""
        return HTMLResponse(_PAGE.format(head=f'<meta name="csrf-token" content="{login.csrf_token}">', body=body))

    async def _practise(self, request: Request) -> Response:
        login, form = self._login(request), parse_qs((await request.body()).decode(errors="replace"))
        if login and form.get("csrf") == [login.csrf_token]:
            if form.get("do") == ["expire"]:
                self.end_logins()
            else:
                self.add(*next(self._examples))
        return RedirectResponse("/", 303)

    async def _list(self, request: Request) -> Response:
        if not self._login(request):
            return JSONResponse({"error": "not logged in"}, 401)
        self.has_listed.set()
        done, size = "done" in request.url.path, request.query_params.get("pageSize", "")
        todos = [asdict(todo) for todo in self.todos.values() if bool(todo.result) == done]
        shown = (todos[::-1] if done else todos)[: int(size) if size.isdecimal() else 30]
        return JSONResponse({"list": shown, "total": len(todos)})

    async def _decide(self, request: Request) -> Response:
        if not (login := self._login(request)):
            return JSONResponse({"error": "not logged in"}, 401)
        if request.headers.get("X-CSRF-Token") != login.csrf_token:
            return JSONResponse({"error": "wrong CSRF token"}, 403)
        try:
            body = await request.json()
            todo, result = (
                self.todos[body["todoId"]],
                {"approve": "approved", "reject": "rejected"}[body["action"]],
            )
        except (ValueError, KeyError, TypeError):
            return JSONResponse({"error": "give the todoId of a request, and an action: approve or reject"}, 400)
        self.decisions.append((todo.id, result))
        if todo.result:
            return JSONResponse({"error": f"already {todo.result}"}, 409)
        todo.result = result
        return JSONResponse(asdict(todo))
