import pytest

HOUR, YEAR = 3600, 365 * 86_400


def evidence(rig, arm=0):
    """Successes and failures in the posterior, give or take what fades while a test runs."""
    return pytest.approx(tuple(value - 1 for value in rig.posterior(arm)), rel=2e-3, abs=1e-6)


def teach(rig, successes, failures):
    decisions = rig.choose_many(successes + failures, eligible=["a"])
    for reward, part in ((1, decisions[:successes]), (0, decisions[successes:])):
        assert not part or set(rig.observe_many(part, reward)) == {"recorded"}


def imported(name, successes, failures):
    return {"name": name, "imported": {"successes": successes, "failures": failures}}


@pytest.mark.parametrize("feedback", ["explicit", "successes_only"])
def test_evidence_halves_and_lifetime_counts_stay_whole(rig, feedback):
    rig.create(policy="thompson", feedback=feedback, half_life_seconds=HOUR + 0.5)
    teach(rig, 16, 48)
    for left in (8, 4, 2):
        rig.advance(HOUR + 0.5)
        assert evidence(rig) == (left, 3 * left)
    teach(rig, 1, 1)
    assert evidence(rig) == (3, 7)
    assert rig.totals() == {"decisions": 66, "successes": 17, "failures": 49}


def test_thousands_of_half_lives_and_years_of_idleness(rig):
    rig.create(policy="thompson", half_life_seconds=HOUR)
    rig.observe(rig.choose(eligible=["b"]))
    for half_lives in (31, 2, 200, 200, 200, 200, 200, 40, 1075, 5000, 9 * YEAR / HOUR):
        rig.advance((half_lives - 1) * HOUR)
        teach(rig, 4, 8)
        rig.advance(HOUR)
        assert evidence(rig) == (2, 4)
        assert evidence(rig, 1) == (0, 0)
        rig.advance(30 * HOUR)
    rig.advance(9 * YEAR)
    assert rig.posterior() == (1, 1)
    assert rig.totals() == {"decisions": 133, "successes": 45, "failures": 88}


def test_evidence_survives_the_rescaling_of_what_is_stored(rig):
    rig.create(policy="thompson", half_life_seconds=HOUR)
    rig.advance(31 * HOUR)
    teach(rig, 4, 8)
    rig.advance(2 * HOUR)
    teach(rig, 1, 1)
    assert evidence(rig) == (2, 3)


def test_a_success_over_a_thousand_half_lives_late_weighs_nothing(rig):
    rig.create(arms="a", policy="thompson", feedback="successes_only", half_life_seconds=60)
    decisions = rig.choose_many(2)
    for decision, half_lives in zip(decisions, (1060, 100), strict=True):
        rig.advance(60 * half_lives)
        assert rig.observe(decision)["status"] == "recorded"
        assert rig.posterior() == (1, 1)


@pytest.mark.parametrize("feedback", ["explicit", "successes_only"])
def test_turning_it_on_changing_it_and_clearing_it(rig, feedback):
    rig.create(policy="thompson", feedback=feedback)
    teach(rig, 16, 32)
    rig.advance(10 * HOUR)
    for _ in range(2):
        rig.update(half_life_seconds=HOUR)
        assert evidence(rig) == (16, 32)
        rig.advance(HOUR)
        rig.update(half_life_seconds=3 * HOUR)
        assert evidence(rig) == (8, 16)
        rig.advance(3 * HOUR)
        rig.update(min_share=0.1)
        assert evidence(rig) == (4, 8)
        rig.update(half_life_seconds=None)
        assert rig.posterior() == (17, 33)
        assert rig.keys("*:faded") == []


def test_open_decisions_keep_their_weight_through_changes_of_half_life(rig):
    rig.create(arms="a", policy="thompson", feedback="successes_only", half_life_seconds=HOUR)
    rig.advance(HOUR)
    decisions = rig.choose_many(400)
    rig.advance(2 * HOUR)
    rig.update(half_life_seconds=2 * HOUR)
    rig.advance(2 * HOUR)
    rig.update(half_life_seconds=YEAR)
    rig.observe_many(decisions[:320], None)
    rig.observe_many(decisions[320:336], 1)
    rig.advance(2 * HOUR)
    assert evidence(rig) == (2, 8)


def test_only_the_changes_that_an_open_decision_can_need_are_kept(redis_rig):
    rig = redis_rig
    rig.create(policy="thompson", half_life_seconds=HOUR, window_seconds=60)
    (state,) = rig.keys("*:state")
    for step in range(40):
        rig.update(half_life_seconds=100 + step)
    assert len(rig.redis.hget(state, "fade_past").split()) == 2 * 32
    rig.advance(100)
    rig.update(half_life_seconds=HOUR)
    assert len(rig.redis.hget(state, "fade_past").split()) == 2


def test_imported_counts_fade_from_their_import(rig):
    rig.advance(YEAR)
    rig.create(arms=[imported("a", 80, 160)], policy="thompson", half_life_seconds=HOUR)
    rig.advance(HOUR)
    rig.update(arms=[imported("b", 80, 160)])
    rig.advance(HOUR)
    rig.update(arms=[{"name": "a", "payload": 1}], half_life_seconds=2 * HOUR)
    assert (evidence(rig, 0), evidence(rig, 1)) == ((20, 40), (40, 80))
    rig.update(arms=[imported("a", 6, 6)])
    rig.advance(2 * HOUR)
    assert (evidence(rig, 0), evidence(rig, 1)) == ((3, 3), (20, 40))
    rig.update(half_life_seconds=None)
    assert rig.posterior(1) == (81, 161)
    rig.update(half_life_seconds=HOUR)
    rig.advance(HOUR)
    assert evidence(rig, 1) == (40, 80)
    assert rig.totals() == {}


def test_a_worker_sees_fading_with_no_new_reward(rig):
    rig.create(policy="thompson", warm_start=False, half_life_seconds=HOUR)
    teach(rig, 50, 0)
    assert rig.choose()["propensity"] != pytest.approx(0.5, abs=0.4)
    rig.advance(YEAR)
    assert rig.choose()["propensity"] == pytest.approx(0.5)
