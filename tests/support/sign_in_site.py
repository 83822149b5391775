"""A site behind a sign-in, which a test can shape and expire. Its own log of tries is the truth."""

import secrets
from urllib.parse import parse_qs

import pyotp

from tests.support.site import Reply

USER, PASSWORD, SEED = "clerk", "c0rrect horse&ß", "JBSWY3DPEHPK3PXP" * 2

NAME = "<label>Email <input name=user></label>"
WORD = "<label>Password <input name=pw type=password></label>"
CODE = "<label>Verification code <input name=code></label>"


def form(*fields, action="/login", button="Sign in"):
    return (
        f"<title>Sign in</title><form method=post action='{action}'>{''.join(fields)}<button>{button}</button></form>"
    )


class SignInSite:
    def __init__(self, site):
        self.site, self.url = site, f"{site.url}/work"
        self.sessions, self.tries, self.notes = set(), [], []
        self.pages = [form(NAME, WORD)]
        """Each is shown once the one before it has been sent."""
        self.when_signed_out = Reply("", 302, {"Location": "/login"})
        self.code = pyotp.TOTP(SEED)
        self.credentials = {"url": self.url, "username": USER, "password": PASSWORD}
        note = "<form method=post action=/note><label>Note <input name=text></label><button>Save</button></form>"
        work = self.guarded(lambda _: f"<h1>Work</h1><a href=/logout>Sign out</a>{note}")
        site.pages |= {"/": work, "/work": work, "/login": self._sign_in, "/note": self.guarded(self._note)}

    def guarded(self, page):
        return lambda request: page(request) if request.cookies.get("sid") in self.sessions else self.when_signed_out

    def new_session(self, to="/work"):
        self.sessions.add(id := secrets.token_hex())
        return Reply("", 303, {"Location": to, "Set-Cookie": f"sid={id}; HttpOnly; Path=/"})

    def _note(self, request):
        self.notes.append(parse_qs(request.body.decode())["text"][0])
        return Reply("", 303, {"Location": "/work"})

    def _sign_in(self, request):
        if request.method == "GET":
            return self.pages[0]
        sent = {name: values[0] for name, values in parse_qs(request.body.decode(), keep_blank_values=True).items()}
        self.tries += [sent["pw"]] if "pw" in sent else []
        code = sent.get("code")
        place = next((n for n, page in enumerate(self.pages) if any(f"name={it}" in page for it in sent)), 0)
        is_good_code = code in (None, self.code) or (
            not isinstance(self.code, str) and self.code.verify(code, valid_window=1)
        )
        if not (sent.get("user", USER) == USER and sent.get("pw", PASSWORD) == PASSWORD and is_good_code):
            return f"<p class=error>That was wrong.</p>{self.pages[place]}"
        return self.pages[place + 1] if self.pages[place + 1 :] else self.new_session()
