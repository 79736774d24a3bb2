"""One visit in each of the engines that the other tests do not use."""

import pytest

from tests.dashboard.steps import create, fits_its_width, play, state
from tests.dashboard.webdriver import firefox, webkit
from tests.processes import wait_until

LONG = "Breaking: the city council votes tonight on the new riverside budget, and who pays for it"


@pytest.fixture(params=[firefox, webkit])
def tab(request, tmp_path):
    with request.param(tmp_path) as tab:
        yield tab


def test_it_answers_draws_and_steers(api, agent, tab):
    def see(selector, text):
        script = f"document.querySelector({selector!r})?.innerText"
        wait_until(lambda: tab.evaluate(script) == text, 30)

    arms = [{"name": "a", "payload": 12345678901234567890}, f"{LONG} now", f"{LONG} later"]
    create(api, arms=arms, policy="random", seed=1)
    play(api, 300, lambda arm: int(arm == "a"))
    tab.goto(agent.url)
    see("#answer", "Yes, there is a winner")
    see("#health .figure", "Yes")
    see(".payload", "12345678901234567890")
    series = "window.Chart?.getChart(document.querySelector('#shares canvas'))?.data.datasets"
    wait_until(lambda: tab.evaluate(f"{series}.length") == 3, 30)
    assert fits_its_width(tab)

    tab.click("[aria-label='Pin a']")
    see(".badge", "Winner, Pinned")
    tab.click("[data-opens=add]")
    tab.fill("[name=arm]", "d")
    tab.click("#add .primary")
    see("#rows tr:last-child .arm-name", "d")
    assert (state(api)["pinned"], len(state(api)["arms"])) == ("a", 4)
