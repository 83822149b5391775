import re

import pytest

from tests.support.packages import package


class Driver:
    """A run whose model is the test."""

    def __init__(self, server, model, site, begin):
        self.digital_human = server.install(package(browser_login=[{"url": site.url, "label": "Site"}]))
        self.run = begin(self.digital_human)
        self.does = model.does
        self._site = site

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


@pytest.fixture
def driver(server, model, site, begin):
    return Driver(server, model, site, begin)
