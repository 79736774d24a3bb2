import pytest


def test_a_report_of_amounts_is_in_money(simulated, tmp_path):
    (tmp_path / "t.csv").write_text("cheap,dear\n" + "9.99,80.25\n" * 40)
    flags = "--reward-cap 100 --policy greedy --runs 2 --table"
    page = simulated(flags, tmp_path / "t.csv")
    assert "regret of 70.26" in page.inner_text("#conclusion")
    assert "played \u2068dear\u2069 and was paid 80.25" in page.inner_text("#step")
    title, marks, curve = page.evaluate("""() => {
        const { options, data } = Chart.getChart(document.querySelector("#run canvas"));
        return [options.scales.x.title.text, data.datasets[0].data, data.datasets[2].data];
    }""")
    assert title == "Mean amount of a decision"
    assert [mark["x"] for mark in marks] == [9.99, 80.25]
    assert min(curve, key=lambda point: point["y"])["x"] == pytest.approx(80, abs=4)
