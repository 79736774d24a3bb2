import csv
from dataclasses import replace

from tests.pages import ROOT


def test_a_campaign_goes_out_comes_back_and_joins(site, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = site.page("docs/how-to/email-campaign.md")
    create, assign, observe, export, join, erase = (
        replace(block, code=f"cd '{tmp_path}'\n{block.code}") if block.language == "sh" else block
        for block in page.blocks
    )
    page.run(create)
    page.run(assign)
    assert f"```text\n{page.run(observe)}```" in (ROOT / page.path).read_text()
    page.run(export)
    page.run(join)
    sent = csv.DictReader((tmp_path / "send.csv").read_text().splitlines(), delimiter=";")
    spent = {"00417": 1249, "417": 0, "+4930555": 69.9, "-88": 0}
    expected = [(row["customer"], row["city"], row["arm"], spent[row["customer"]]) for row in sent]
    assert (sorted(page.names["joined"]), len(expected)) == (sorted(expected), 4)

    assert "spring" in page.run(erase)
    page.run(export)
    page.run(join)
    assert {row[0] for row in page.names["joined"]} == spent.keys() - {"00417"}
    assert site.totals("spring") == {"successes": 2, "pending": 2}
