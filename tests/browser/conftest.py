import pytest

POST = (
    """<!doctype html><meta charset="utf-8"><script>post = (body) => fetch("/done", {method: "POST", body})</script>"""
)


@pytest.fixture
def act_driver(drive, site):
    """A run that may write. Its pages have `post(text)`, and its `posted()` is what the site got by that."""
    site.pages["/done"] = "ok"
    driver = drive(mode="act")
    opens = driver.opens
    driver.opens = lambda html, path="/": opens(POST + html, path)
    driver.posted = lambda: [request.body.decode() for request in site.seen("/done")]
    return driver
