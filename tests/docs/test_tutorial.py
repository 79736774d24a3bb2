def test_the_tutorial_reaches_a_verdict_and_finishes(site):
    page = site.page("docs/tutorial.md")
    _, chosen, observed, learned, _, verdict, served = map(page.run, page.blocks)
    assert chosen in ("short\n", "long\n")
    assert observed == "recorded\nduplicate\n"
    assert [line.partition(": shown ")[0] for line in learned.splitlines()] == ["short", "long"]
    assert "'long' is the best arm" in verdict
    assert served == "long\n"
    assert site.admin.get_experiment("article")["finished"] == "long"
