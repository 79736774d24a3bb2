"""The figures of simulated rankings."""

from collections.abc import Mapping, Sequence

from simulator.ranking.players import BLIND
from simulator.ranking.simulate import Result
from simulator.replay.metrics import Figures, rounded
from simulator.report.result import NEGLIGIBLE, ResultTable, estimate
from simulator.simulation.summary import standard_error


def summarise(results: Mapping[str, Result], exposure: Sequence[float]) -> Figures:
    """Each policy's figures by label. The results include the baseline's."""
    baseline = results[BLIND].regret.mean()
    return {
        label: {
            "number_of_seeds": len(result.regret),
            "mean_cumulative_reward": rounded(result.clicks.mean()),
            "mean_pseudo_regret": rounded(result.regret.mean()),
            "standard_errors": {
                "mean_cumulative_reward": standard_error(result.clicks),
                "mean_pseudo_regret": standard_error(result.regret),
            },
            "regret_ratio": (
                rounded(result.regret.mean() / baseline) if baseline > NEGLIGIBLE else None
            ),
            **_learned(result, exposure),
        }
        for label, result in results.items()
    }


def tabulate(summary: Figures) -> ResultTable:
    headings = ["policy", "reward", "regret", "ratio", "error", "learned exposure"]
    rows = []
    for label, figures in summary.items():
        ratio, error = figures["regret_ratio"], figures["mean_exposure_error"]
        rows.append(
            [
                label,
                *(
                    estimate(figures[name], figures["standard_errors"][name])
                    for name in ("mean_cumulative_reward", "mean_pseudo_regret")
                ),
                "" if ratio is None else f"{ratio:,.2f}",
                "" if error is None else f"{error:.1%}",
                " ".join(f"{value:.2f}" for value in figures["mean_exposure"] or ()),
            ]
        )
    key = [
        "reward, regret: clicks in a run, and those lost to the best list; ± one standard error.",
        f"ratio: regret over that of {BLIND}, Thompson sampling that ignores positions.",
        "error: how far a run's worst exposure is from the truth, on average.",
        "These figures hold for this problem only.",
    ]
    return ResultTable(headings, rows, foremost=["regret", "ratio"], key=key)


def _learned(result: Result, exposure: Sequence[float]) -> Figures:
    if result.exposure is None:
        return {"mean_exposure": None, "mean_exposure_error": None}
    return {
        "mean_exposure": [rounded(value) for value in result.exposure.mean(axis=0)],
        "mean_exposure_error": rounded(abs(result.exposure / exposure - 1).max(axis=1).mean()),
    }
