"""A run that a test steers, call by call."""

import re

from tests.support.model import call, report, results_in
from tests.support.packages import package
from tests.support.waiting import eventually


class Driver:
    def __init__(self, server, model, site, begin, digital_human=None, **change):
        self.digital_human = digital_human or server.install(
            package(browser_login=[{"url": site.url, "label": "Site"}])
        )
        self.digital_human.change(**change)
        self.run = begin(self.digital_human)
        self.does = model.does
        self._server, self._model, self._site = server, model, site

    def opens(self, html, path="/"):
        self._site.pages[path] = html
        self.does("browser_navigate", url=self._site.url + path)
        self.outline = self.does("browser_snapshot")
        return self.outline

    def uid(self, name):
        return re.search(rf'\[(\w+)\] \w+:? "?{name}', self.outline)[1]

    def evaluates(self, function, **more):
        return self.does("browser_evaluate", function=function, **more)

    def runs(self, source, **more):
        self.does("Write", file_path="script.js", content=source)
        return self.does("browser_run", file="script.js", **more)

    def is_asked(self, tool, /, **args):
        """Makes a call at which the run stops for a question, and returns that."""
        self._model.will(call(tool, **args))
        return eventually(self._server.questions)[0]

    def hears(self, choice):
        """Answers the open question, and returns the result that the model then gets."""
        asked = len(self._model.requests)
        [question] = self._server.questions()
        self._server.send("POST", f"/questions/{question['id']}/answer", {"choice": choice})
        eventually(lambda: len(self._model.requests) > asked)
        return results_in(self._model.requests[-1])[-1]

    def ends(self, message="All done."):
        self._model.will(report(message))
        return self._server.outcome(self.run)
