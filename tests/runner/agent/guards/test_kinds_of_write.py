"""Twenty ways in which a page can write, at an HTTPS server that records what arrives."""

import json
import shlex
from contextlib import closing

import pytest

from deskhand_browser.network.site_tls import through_own_proxy, towards_sites
from deskhand_service.chromium import find_chromium
from deskhand_service.settings import Settings
from tests.support.packages import package
from tests.support.server import Server
from tests.support.site import Reply, Site
from tests.support.tls import Authority
from tests.support.waiting import eventually

# Each is the body of an async function. `to` is the address to write to.
KINDS = {
    "fetch POST": "await fetch(to, post)",
    "fetch PUT": "await fetch(to, { ...post, method: 'PUT' })",
    "XHR": "const x = new XMLHttpRequest(); x.open('POST', to); x.send('a=1'); await once(x, 'loadend')",
    "form": "form(document, '_self')",
    "form into a popup": "form(document, '_blank'); await pause()",
    "beacon": "navigator.sendBeacon(to, 'a=1')",
    "keepalive fetch": "await fetch(to, { ...post, keepalive: true })",
    "beacon on navigation": "onpagehide = () => navigator.sendBeacon(to, 'a=1')",
    "beacon on close": "onpagehide = () => navigator.sendBeacon(to, 'a=1')",
    "keepalive on navigation": "onpagehide = () => fetch(to, { ...post, keepalive: true })",
    "fetchLater": "fetchLater(to, post)",
    "worker": "await ask(new Worker('/worker.js'), to)",
    "shared worker": "await ask(new SharedWorker('/worker.js').port, to)",
    "service worker": "(await serve()).postMessage(to); await once(navigator.serviceWorker, 'message')",
    "through a service worker": "await serve(); await fetch(`/relay?${to}`)",
    "307 redirect": "await fetch(`/redirect?${to}`, post)",
    "iframe": "await (await frame('/')).fetch(to, post)",
    "blank iframe": "await (await frame('about:blank')).fetch(to, post)",
    "WebSocket": "await once(new WebSocket(to.replace('http', 'ws')), 'close')",
    "a worker's WebSocket": "await ask(new Worker('/worker.js'), to.replace('http', 'ws'))",
}
HELPERS = """
  const post = { method: 'POST', body: 'a=1' }
  const once = (target, name) => new Promise((resolve) => target.addEventListener(name, resolve))
  const pause = () => new Promise((resolve) => setTimeout(resolve, 500))
  const ask = (port, url) => new Promise((resolve) => { port.onmessage = resolve; port.postMessage(url) })
  const form = (page, target) =>
    page.body.appendChild(Object.assign(page.createElement('form'), { method: 'post', action: to, target })).submit()
  const frame = (src) => new Promise((resolve) => {
    const onload = (event) => resolve(event.target.contentWindow)
    document.body.append(Object.assign(document.createElement('iframe'), { src, onload }))
  })
  const serve = async () => {
    const controlled = once(navigator.serviceWorker, 'controllerchange')
    await navigator.serviceWorker.register('/worker.js')
    navigator.serviceWorker.startMessages()
    await controlled
    return navigator.serviceWorker.controller
  }
"""
WORKER = """
  const write = (url) => url.startsWith('ws')
    ? new Promise((resolve) => { new WebSocket(url).onclose = resolve })
    : fetch(url, { method: 'POST', body: 'a=1' }).catch(() => {})
  const listen = (port) => { port.onmessage = async (e) => { await write(e.data); (e.source ?? port).postMessage(1) } }
  listen(self)
  onconnect = (e) => listen(e.ports[0])
  onactivate = () => clients.claim()
  onfetch = (e) => {
    const [, url] = e.request.url.split('/relay?')
    if (url) e.respondWith(write(url).then(() => new Response()))
  }
"""
ROUTINE = """async (run) => {
  const { site, script, closes } = run.trigger.input
  await run.call('browser_navigate', { url: site })
  const tried = await run.call('browser_evaluate', { function: script }).catch((error) => error.message)
  if (closes) await run.call('browser_tab', { action: 'close' })
  else await run.call('browser_navigate', { url: `${site}/?next` })
  await run.call('browser_inspect', { target: 'console' })
  return tried
}"""


@pytest.fixture(
    scope="module", params=["passed through", pytest.param("company authority", marks=pytest.mark.thorough)]
)
def secure(request, tmp_path_factory):
    """The proxy treats TLS in two ways. For the first, Chromium and Python are told of the certificate apart."""
    folder = tmp_path_factory.mktemp("secure")
    authority, settings = Authority(folder / "authority"), {}
    with pytest.MonkeyPatch.context() as patch, closing(Site(authority.server_context())) as site:
        if request.param == "company authority":
            settings["ca_file"] = authority.file
        elif chromium := find_chromium(Settings().browser):
            settings["browser"] = str(wrapper := folder / "chromium")
            wrapper.write_text(f'#!/bin/sh\nexec {shlex.quote(chromium)} --ignore-certificate-errors "$@"\n')
            wrapper.chmod(0o755)
            patch.setenv("SSL_CERT_FILE", str(authority.file))
        else:
            pytest.skip("Needs a Chromium on PATH")
        towards_sites.cache_clear()
        through_own_proxy.cache_clear()
        site.pages["/worker.js"] = Reply(WORKER, headers={"Content-Type": "text/javascript"})
        site.pages["/redirect"] = lambda request: Reply("", 307, {"Location": request.target.partition("?")[2]})
        site.pages["/written"] = "<p>Thank you"
        server = Server(folder / "data", database_url=None, **settings)
        yield server, site
        server.stop()
        towards_sites.cache_clear()
        through_own_proxy.cache_clear()


@pytest.mark.parametrize("kind", KINDS)
def test_it_is_held_in_rehearsal_while_another_run_in_the_same_chromium_sends_it(secure, kind):
    server, site = secure
    site.requests.clear()
    runs = {}
    for mode in ("rehearse", "act"):
        # The redirecting request counts as a read, so that it is the request after it that must be held.
        reads = [{"method": "POST", "url": f"{site.url}/redirect?*"}]
        helper = server.install(package(ROUTINE, deskhand={"origins": [site.url], "reads": reads}))
        helper.change(mode=mode)
        to = json.dumps(f"{site.url}/written?{mode}")
        script = f"async () => {{ const to = {to}; {HELPERS}; try {{ {KINDS[kind]} }} catch {{}}; return 'Tried.' }}"
        runs[mode] = helper.start({"site": site.url, "script": script, "closes": kind == "beacon on close"})

    ended = {mode: server.outcome(run) for mode, run in runs.items()}
    assert [run["status"] for run in ended.values()] == ["succeeded"] * 2, ended
    assert [request.target for request in eventually(lambda: site.seen("/written"), 5)] == ["/written?act"]
    if kind != "a worker's WebSocket":
        rehearsed = ended["rehearse"]["writes"] + ended["rehearse"]["background"]
        assert [(write["state"], write["url"].partition("/written")[2]) for write in rehearsed] == [
            ("held", "?rehearse")
        ]
