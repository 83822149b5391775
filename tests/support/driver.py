"""A run that a test steers, call by call."""

import re
import time

from tests.support.model import call, report, results_in
from tests.support.packages import package
from tests.support.waiting import eventually


class NoSuchControl(Exception):
    pass


class Driver:
    def __init__(self, server, model, site, begin, digital_human=None, **change):
        self.digital_human = digital_human or server.install(
            package(browser_login=[{"url": site.url, "label": "Site"}])
        )
        self.digital_human.change(**change)
        self.run = begin(self.digital_human)
        self._server, self._model, self._site = server, model, site
        self._results = []
        self.says_yes = False
        """Whether `does` answers each question with Yes, as an owner who is at hand would."""
        self.questions = []

    def does(self, tool, /, **args):
        asked = len(self._model.requests)
        self._model.will(call(tool, **args))
        looks_from = time.monotonic() + (0 if self.says_yes else 5)  # A look takes time from the call.

        def is_asked():
            return time.monotonic() > looks_from and any(
                it["run_id"] == self.run["id"] for it in self._server.questions()
            )

        while eventually(lambda: len(self._model.requests) > asked or is_asked(), 120):
            if len(self._model.requests) > asked:
                break
            self.questions += self._server.questions()
            assert self.says_yes, self.questions[-1]["text"]
            assert len(self.questions) < 6, "\n".join(question["text"] for question in self.questions)
            self._server.send("POST", f"/questions/{self.questions[-1]['id']}/answer", {"choice": "Yes"})
        return self._last_result()

    def _last_result(self):
        self._results.append(results_in(self._model.requests[-1])[-1])
        return self._results[-1]

    def opens(self, html, path="/"):
        self._site.pages[path] = html
        self.does("browser_navigate", url=self._site.url + path)
        self.outline = self.does("browser_snapshot")
        return self.outline

    def uid(self, name, after=""):
        """Of the first control of that name, after that text, in the latest result that has one."""
        pattern = re.compile(rf'{after}.*?\[(e\d+)\] \w+ "{name}', re.DOTALL)
        found = next(filter(None, map(pattern.search, reversed(self._results))), None)
        if not found:
            raise NoSuchControl(f"No {name} in: {self._results[-1]}")
        return found[1]

    def clicks(self, name, after="", **more):
        return self.does("browser_click", uid=self.uid(name, after), **more)

    def fills(self, name, value):
        return self.does("browser_fill", uid=self.uid(name), value=value)

    def evaluates(self, function, **more):
        return self.does("browser_evaluate", function=function, **more)

    def runs(self, source, **more):
        self.does("Write", file_path="script.js", content=source)
        return self.does("browser_run", file="script.js", **more)

    def is_asked(self, tool, /, **args):
        """Makes a call at which the run stops for a question, and returns that."""
        self._model.will(call(tool, **args))
        return eventually(self._server.questions)[0]

    def gets_answer(self, choice):
        """Answers the open question, and returns the result that the model then gets."""
        asked = len(self._model.requests)
        [question] = self._server.questions()
        self._server.send("POST", f"/questions/{question['id']}/answer", {"choice": choice})
        eventually(lambda: len(self._model.requests) > asked)
        return self._last_result()

    def ends(self, message="All done."):
        self._model.will(report(message))
        return self._server.outcome(self.run)
