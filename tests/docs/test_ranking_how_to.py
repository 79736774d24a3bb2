import pytest

from banditd_client import Observe, Rank

HOUR = 3_600


def arms(page):
    return [entry.arm for entry in page]


def test_stories_come_and_go(site):
    steps = site.steps("news-front-page.md")
    next(steps)
    names = next(steps)
    page, front_page, on_click = names["page"], names["front_page"], names["on_click"]
    assert arms(front_page("reader-7")) == arms(page)
    assert site.totals("front-page") == {"successes": 1, "pending": 2}

    next(steps)
    assert on_click(page[0].decision_id) == "ignored"
    filled, *kept = arms(front_page("reader-7"))
    assert (filled in arms(page), kept) == (False, arms(page[1:]))
    stories = {"rates", "storm", "cup", "recipe", "bridge"} - {page[0].arm}
    assert site.arms("front-page").keys() == stories

    site.advance(7 * HOUR)
    assert site.arms("front-page").keys() == stories - {"storm"}
    assert on_click(page[2].decision_id) == "ignored"
    site.advance(66 * HOUR)
    assert arms(front_page("reader-7")) == ["weather", "crossword"]
    assert not next(steps)["ranking"]


def test_the_order_and_the_exposure_are_learned(site):
    page = site.page("docs/how-to/news-front-page.md")
    create, _, _, look, look_in_the_shell = page.blocks
    page.run(create)
    appeal, exposure = {"cup": 80, "storm": 45, "rates": 20, "recipe": 5}, [1, 0.6, 0.4]
    lists = site.admin.rank_batch([Rank("front-page")] * 1000)
    shown = sorted((d for each in lists for d in each), key=lambda d: (d.arm, d.position))
    site.admin.observe_batch(  # evenly spread, so that luck plays no part
        Observe(each, 1)
        for n, each in enumerate(shown)
        if n * 37 % 100 < appeal[each.arm] * exposure[each.position - 1]
    )
    site.advance(HOUR)
    page.run(look)
    assert [arm["name"] for arm in page.names["ranking"]] == list(appeal)
    assert page.names["state"]["exposure"] == pytest.approx(exposure, abs=0.15)
    assert "1 cup " in " ".join(page.run(look_in_the_shell).split())
