"""A small office system to practise on: a sign-in form, logins that expire, a CSRF token, and approvals."""

import asyncio
import secrets
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from datetime import datetime, timedelta
from html import escape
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
_CHINESE = {
    "Leave request: two days in March": "请假申请：三月两天",
    "Office supplies: printer paper": "办公用品：打印纸",
    "Purchase: six laptops": "采购：六台笔记本电脑",
    "Expense claim: taxi, no receipt": "报销：出租车，无发票",
    "Leave request: one afternoon": "请假申请：一个下午",
    "Contract renewal: cleaning service": "合同续签：保洁服务",
    "Sales": "销售部",
    "Reception": "前台",
    "Engineering": "工程部",
    "Marketing": "市场部",
    "Finance": "财务部",
    "Facilities": "后勤部",
    "Practice office": "练习办公室",
    "Sign in as {user}, with the password {password}.": "用户名是 {user}，密码是 {password}。",
    "Wrong user or password.": "用户名或密码不对。",
    "User": "用户名",
    "Password": "密码",
    "Sign in": "登录",
    "Signed in as": "已登录：",
    "Id": "编号",
    "Request": "申请",
    "From": "来自",
    "Result": "结果",
    "pending": "待处理",
    "approved": "已同意",
    "rejected": "已驳回",
    "Approve": "同意",
    "Reject": "驳回",
    "Add a request": "添加一条申请",
    "Expire all logins": "让所有登录过期",
}
_PAGE = """<!doctype html><html lang="{language}"><meta charset="utf-8"><title>{title}</title>
<meta name="viewport" content="width=device-width">{head}
<style>body{{font:16px/1.5 system-ui;max-width:54rem;margin:2rem auto;padding:0 1rem}}
table{{width:100%;border-collapse:collapse}}td,th{{text-align:left;padding:.4rem;border-bottom:1px solid #ddd}}
label{{display:block;margin:.6rem 0}}button,input{{font:inherit}}form{{margin:1rem 0}}</style>
<h1>{title}</h1>{body}"""
_SIGN_IN = """<form method="post" action="/login"><p>{}
<label>{} <input name="user" autofocus></label><label>{} <input name="password" type="password"></label>
<button>{}</button></form>"""
_BUTTONS = """<script>
const decide = (todoId, action) => fetch('/api/todo/decide', {
  method: 'POST',
  headers: { 'Content-Type': 'application/json', 'X-CSRF-Token': document.querySelector('[name=csrf-token]').content },
  body: JSON.stringify({ todoId, action }),
}).then(() => location.reload())

fetch('/api/todo/list?pageSize=100').then((reply) => reply.json()).then(({ list = [] }) => {
  for (const { id } of list) {
    for (const [action, textContent] of [['approve', '%s'], ['reject', '%s']]) {
      const onclick = () => decide(id, action)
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


@dataclass
class OfficeState:
    first_number: int = 1001
    language: str = "en"
    todos: dict[str, Todo] = field(default_factory=dict)
    logins: dict[str, _Login] = field(default_factory=dict)


class Office:
    def __init__(
        self, clock: Clock, state: OfficeState | None = None, save: Callable[[], object] = lambda: None
    ) -> None:
        """`save` is called after each change of `state`."""
        self._state, self._save = state or OfficeState(), save
        self.todos, self._logins = self._state.todos, self._state.logins
        self.decisions: list[tuple[str, str]] = []
        """Every decision that arrived, a repeated one too."""
        self.has_listed = asyncio.Event()
        self._clock = clock
        while len(self.todos) < len(_REQUESTS):
            self._add_an_example()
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
        todo = Todo(f"T-{self._state.first_number + len(self.todos)}", title, department)
        self.todos[todo.id] = todo
        self._save()
        return todo

    def end_logins(self) -> None:
        self._logins.clear()
        self._save()

    def _add_an_example(self) -> None:
        self.add(*map(self._say, _REQUESTS[len(self.todos) % len(_REQUESTS)]))

    def _say(self, words: str) -> str:
        return _CHINESE.get(words, words) if self._state.language.startswith("zh") else words

    def _page(self, body: str, head: str = "") -> Response:
        return HTMLResponse(
            _PAGE.format(language=self._state.language, title=self._say("Practice office"), head=head, body=body)
        )

    def _login(self, request: Request) -> _Login | None:
        login = self._logins.get(request.cookies.get(_COOKIE, ""))
        return login if login and login.expires_at > self._clock.now() else None

    async def _sign_in(self, request: Request) -> Response:
        form = parse_qs((await request.body()).decode(errors="replace"))
        if (form.get("user"), form.get("password")) != ([USER], [PASSWORD]):
            wrong = f"<p role=alert>{self._say('Wrong user or password.')}</p>" if form else ""
            how = self._say("Sign in as {user}, with the password {password}.")
            how = how.format(user=f"<b>{USER}</b>", password=f"<b>{PASSWORD}</b>")
            return self._page(wrong + _SIGN_IN.format(how, *map(self._say, ("User", "Password", "Sign in"))))
        key = secrets.token_urlsafe()
        self._logins[key] = _Login(secrets.token_urlsafe(), self._clock.now() + LOGIN_LASTS)
        self._save()
        response = RedirectResponse("/", 303)
        response.set_cookie(_COOKIE, key, httponly=True)
        return response

    async def _home(self, request: Request) -> Response:
        if not (login := self._login(request)):
            return RedirectResponse("/login", 303)
        say = self._say
        rows = "".join(
            f"<tr id={todo.id}>" + "".join(f"<td>{escape(say(cell or 'pending'))}" for cell in asdict(todo).values())
            for todo in self.todos.values()
        )
        body = f"""<p id="user-menu">{say("Signed in as")} {USER}</p>
<table><tr><th>{say("Id")}<th>{say("Request")}<th>{say("From")}<th>{say("Result")}{rows}</table>
<form method="post" action="/practice"><input type="hidden" name="csrf" value="{login.csrf_token}">
<button name="do" value="add">{say("Add a request")}</button>
<button name="do" value="expire">{say("Expire all logins")}</button></form>"""
        body += _BUTTONS % (say("Approve"), say("Reject"))
        return self._page(body, f'<meta name="csrf-token" content="{login.csrf_token}">')

    async def _practise(self, request: Request) -> Response:
        login, form = self._login(request), parse_qs((await request.body()).decode(errors="replace"))
        if login and form.get("csrf") == [login.csrf_token]:
            if form.get("do") == ["expire"]:
                self.end_logins()
            else:
                self._add_an_example()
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
        self._save()
        return JSONResponse(asdict(todo))
