"""What the tests of the page do again and again."""

from contextlib import contextmanager

REFRESH = "document.dispatchEvent(new Event('visibilitychange'))"
PHONE = {"width": 390, "height": 800}


@contextmanager
def watched_page(browser, url):
    """Fails on a console error, unless it holds one of the texts in `page.expected`."""
    page = browser.new_page(base_url=url, viewport={"width": 1440, "height": 900})
    page.expected, errors = [], []
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(str(error)))
    yield page
    page.close()
    unexpected = [error for error in errors if not any(text in error for text in page.expected)]
    assert not unexpected, unexpected


def create(api, name="test", arms=("a", "b"), **settings):
    api.post("/experiments", json={"name": name, "arms": arms, **settings}).raise_for_status()


def state(api, name="test"):
    return api.get(f"/experiments/{name}").json()


def play(api, decisions, reward):
    """Make decisions, and report `reward(arm)` for each."""
    chosen = api.post("/choose/batch", json={"requests": [{"experiment": "test"}] * decisions})
    outcomes = [
        {"decision_id": one["decision_id"], "reward": reward(one["arm"])}
        for one in chosen.json()["results"]
    ]
    api.post("/observe/batch", json={"requests": outcomes}).raise_for_status()


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def fits_its_width(page):
    return page.evaluate("document.documentElement.scrollWidth <= window.innerWidth")


def serve(page, found, name="test"):
    """Answer with `found` in place of the agent. Later changes to it show at the next refresh."""
    page.route(f"**/experiments/{name}", lambda route: route.fulfill(json=found))


def quoted(name):
    return f"“\u2068{name}\u2069”"
