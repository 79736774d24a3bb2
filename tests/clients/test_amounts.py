import itertools
from decimal import Decimal
from fractions import Fraction
from uuid import uuid4

import numpy as np
import pytest

from banditd_client import InvalidRequest, NoAnswer, Observe, UnknownDecision, models, pools

NUMBERS = itertools.count()
# The tests of context and of finishing see these.
ABSENT = {
    models.Experiment: {"exposure", "exposure_intervals", "features"},
    models.LogRow: {"position", "context", "unit", "observed_at"},
    models.Arm: {"harms", "dropped_by"},
    models.ExperimentSummary: {"positions", "context", "finished", "description", "tags"},
}


@pytest.fixture
def client(connect, agent_url):
    return connect(agent_url, timeout=30)


@pytest.fixture
def shop(client):
    name = f"client-shop-{next(NUMBERS)}"
    client.create_experiment(name, ["a"], reward_type="amount", reward_cap=Decimal(500))
    yield name
    client.delete_experiment(name)


def total(client, shop):
    return client.get_experiment(shop)["arms"][0]["amount"]["total"]


def test_orders_and_refunds_add_up_by_id_by_unit_and_in_a_batch(client, shop):
    decision, order = client.choose(shop, unit=7), uuid4()
    by_unit = {"experiment": shop, "unit": 7}
    refund = by_unit | {"reward": Decimal("-5.01"), "event_id": "r1", "refund_of": order}
    with pytest.raises(UnknownDecision, match="send the sale first"):
        client.observe(**refund)
    client.observe(decision, Decimal("19.99"), event_id=str(order))
    client.observe(**refund)
    results = client.observe_batch(
        [
            Observe(**refund),
            Observe(**by_unit, reward=Decimal("30.10"), event_id=2),
            Observe(decision, -0.1, event_id="r2", refund_of=np.int64(2)),
        ]
    )
    assert [each.status for each in results] == ["duplicate", "recorded", "recorded"]
    assert total(client, shop) == 44.98


def test_a_number_of_any_type_is_the_amount_that_it_is_written_as(client, shop):
    decision = client.choose(shop)
    amounts = [np.float32(1234.56), np.float64(0.01), np.int64(3), Fraction(1, 4), Decimal("1E+1")]
    client.observe_batch(Observe(decision, each, event_id=n) for n, each in enumerate(amounts))
    assert total(client, shop) == 1247.82


def test_what_is_no_amount_is_refused_and_spares_the_rest_of_a_batch(client, shop):
    decision = client.choose(shop)
    bad = [float("nan"), Decimal("NaN"), np.float32("inf"), Decimal("1E+999"), "19.99", np.True_]
    for each in bad:
        with pytest.raises(InvalidRequest, match=r"reward: must be .*a (finite )?number"):
            client.observe(decision, each)
    *refused, good = client.observe_batch(Observe(decision, each) for each in [*bad, 2.5])
    assert ({type(each) for each in refused}, good.status) == ({InvalidRequest}, "recorded")
    with pytest.raises(TypeError, match=r"reward must be a number.* not object"):
        client.observe(decision, object())
    assert total(client, shop) == 2.5


def test_an_amount_whose_answer_was_lost_is_sent_again_and_counts_once(client, shop, monkeypatch):
    decision, sends = client.choose(shop, unit="u"), itertools.count()
    client.choose(shop, unit="v")
    send, send_async = pools.Pool.send, pools.AsyncPool.send

    def lose_every_other(answer):
        return answer if next(sends) % 2 else NoAnswer("lost")

    async def lossy(pool, request):
        return lose_every_other(await send_async(pool, request))

    with monkeypatch.context() as patch:
        patch.setattr(pools.Pool, "send", lambda *args: lose_every_other(send(*args)))
        patch.setattr(pools.AsyncPool, "send", lossy)
        results = [
            client.observe(decision, 1),
            client.observe(experiment=shop, unit="v", reward=20),
            *client.observe_batch(
                [
                    Observe(decision, 400, event_id="o"),
                    Observe(experiment=shop, unit="u", reward=-100, event_id="r", refund_of="o"),
                ]
            ),
        ]
    assert [each.status for each in results] == ["duplicate"] * 4
    assert total(client, shop) == 321


def test_the_types_name_what_the_agent_answers(client, shop):
    client.update_experiment(shop, holdout=0.5)
    decisions = [client.choose(shop) for _ in range(40)]
    client.observe_batch(Observe(each, 600) for each in decisions)
    state = client.get_experiment(shop)
    for model, answer in [
        (models.Experiment, state),
        (models.Arm, state["arms"][0]),
        (models.Amount, state["arms"][0]["amount"]),
        (models.Lift, state["lift"]),
        (models.Group, state["lift"]["holdout"]),
        (models.ExperimentSummary, client.list_experiments(shop)[0]),
        (models.LogRow, client.read_log(shop).rows[0]),
    ]:
        assert model.__annotations__.keys() - ABSENT.get(model, set()) == answer.keys()
