"""Calls through the browser service against Playwright MCP, on Gitea's signed-in issue list."""

import json
import re
import shutil
import subprocess
from contextlib import contextmanager
from itertools import count

from benchmarks.browser_service import browser_at
from benchmarks.rig import Figure, in_turn
from deskhand_service.chromium import find_chromium
from tests.support.systems import gitea

SCRIPT = "async () => [...document.querySelectorAll('#issue-list a[href*=issues]')].map((link) => link.textContent)"
VISIBLE_TEXTS = """() => {
  const texts = [], walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT)
  for (let text, range = new Range(); (text = walker.nextNode()); ) {
    range.selectNode(text)
    if (range.getClientRects().length && text.parentElement.checkVisibility({ visibilityProperty: true }))
      texts.push(text.data)
  }
  return texts
}"""
VISIBLE_CONTROLS = """() => [...document.querySelectorAll('a[href], button, input, select, textarea')]
  .filter((it) => it.checkVisibility({ visibilityProperty: true }) && it.getBoundingClientRect().width).length"""


def measure(folder, scale):
    if not shutil.which("playwright-mcp"):
        raise SystemExit("This needs playwright-mcp on PATH. docs/performance.md says where to get it.")
    with (
        gitea(issues=25) as system,
        browser_at(folder / "data", system.issues_url, system.login) as ours,
        _mcp(folder, system.login) as theirs,
    ):
        theirs("browser_navigate", url=system.issues_url)
        outline, tree = ours("snapshot"), theirs("browser_snapshot")
        yield _size(outline, tree, ours)

        assert ours("run_script", source=SCRIPT)
        works = (lambda: ours("run_script", source=SCRIPT), lambda: theirs("browser_evaluate", function=SCRIPT))
        yield _race("`browser_run`", *in_turn(100 * scale, *works))

        # A checkbox, so that each click changes the page and none leaves it.
        uid, ref = re.search(r"\[(\w+)\] checkbox", outline)[1], re.search(r"checkbox.*\[ref=(\w+)\]", tree)[1]
        works = (
            lambda: (ours("click", uid=uid), ours("snapshot")),
            lambda: (theirs("browser_click", target=ref), theirs("browser_snapshot")),
        )
        yield _race("A click and a snapshot", *in_turn(40 * scale, *works))


def _race(work, ours, theirs):
    measured = f"{ours / theirs:.2f} times: {ours:.0f} ms against {theirs:.0f}"
    return Figure(work, measured, "no slower than Playwright MCP", ours <= theirs)


def _size(outline, tree, ours):
    texts = {" ".join(text.split()) for text in ours("evaluate", function=VISIBLE_TEXTS)} - {""}
    lost = sorted(text for text in texts if text not in outline)
    controls, uids = ours("evaluate", function=VISIBLE_CONTROLS), len(re.findall(r"\[\w*e\d+\]", outline))
    measured = (
        f"{len(outline):,} characters, against {len(tree):,} from Playwright MCP. It has {len(texts) - len(lost)} of "
        f"{len(texts)} visible texts, and {uids} uids for {controls} links, buttons and fields"
    )
    is_met = len(outline) < 6_000 and not lost and uids >= controls
    return Figure("A snapshot of Gitea's issue list", measured, "under 6,000 characters, with all kept", is_met)


@contextmanager
def _mcp(folder, login):
    """Yields a function that calls a tool. It speaks the protocol itself, so that no client's time counts."""
    (state := folder / "login.json").write_text(
        json.dumps({"cookies": [it | {"path": "/"} for it in login["cookies"]]})
    )
    command = ["playwright-mcp", "--headless", "--isolated", "--no-sandbox", "--timeout-settle", "0"]
    command += ["--snapshot-mode", "none", "--executable-path", find_chromium(None), "--storage-state", state]
    with subprocess.Popen(command, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        ids = count(1)

        def ask(method, **params):
            message = {"jsonrpc": "2.0", "id": (id := next(ids)), "method": method, "params": params}
            print(json.dumps(message), file=server.stdin, flush=True)
            return next(reply["result"] for reply in map(json.loads, server.stdout) if reply.get("id") == id)

        def call(tool, **arguments):
            result = ask("tools/call", name=tool, arguments=arguments)
            assert not result.get("isError"), result
            return result["content"][0]["text"]

        ask(
            "initialize",
            protocolVersion="2025-06-18",
            capabilities={},
            clientInfo={"name": "benchmark", "version": "1"},
        )
        yield call
