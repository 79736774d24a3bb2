"""From a draft and its tickets to what each request is answered."""

from collections.abc import Sequence

from agent.decisions.draft import Draft, Drafted, Entry
from agent.model.errors import ApiError
from agent.model.experiment import Experiment
from agent.model.ticket import STAMP, Pick, issued_at, pick_of
from agent.schemas.decisions import Decision, Ranked

Answer = Decision | Ranked | ApiError


def answers(
    experiment: Experiment, draft: Draft, bodies: Sequence[bytes] = (), stamp: bytes = b""
) -> Sequence[Answer]:
    """`bodies` are those of the draft's picks, and `stamp` is the first one's."""
    issued = _issued(experiment, draft, bodies, stamp) if bodies else []
    # As many new decisions as requests means that each got one, in order.
    if len(issued) == len(draft.answers) and not experiment.positions:
        return issued

    def decision(entry: Entry) -> Decision:
        if isinstance(entry, int):
            return issued[entry]
        if isinstance(entry.of, int):
            return {**issued[entry.of], "repeat": True}
        pick = pick_of(entry.of)._replace(arm=experiment.arm_of(entry.of))
        return {**decision_of(experiment, entry.of, entry.unit, pick), "repeat": True}

    def answer(drafted: Drafted) -> Answer:
        if isinstance(drafted, slice):
            return {"experiment": experiment.name, "decisions": issued[drafted]}
        if isinstance(drafted, list):
            return {"experiment": experiment.name, "decisions": list(map(decision, drafted))}
        return drafted if isinstance(drafted, ApiError) else decision(drafted)

    return list(map(answer, draft.answers))


def _issued(
    experiment: Experiment, draft: Draft, bodies: Sequence[bytes], stamp: bytes
) -> list[Decision]:
    (issued, first), pack = STAMP.unpack(stamp), STAMP.pack
    tickets = [pack(issued, at & 0xFFFFFFFF) + body for at, body in enumerate(bodies, first)]
    ids = experiment.signer.sign_all(tickets, draft.units)
    return _decisions(experiment, ids, draft.sampler.picks, issued_at(stamp))


def decision_of(experiment: Experiment, ticket: bytes, unit: bytes, pick: Pick) -> Decision:
    decision_id = experiment.signer.sign(ticket, unit)
    return _decisions(experiment, [decision_id], [pick], issued_at(ticket))[0]


def _decisions(
    experiment: Experiment, ids: list[str], picks: list[Pick], issued_ms: int
) -> list[Decision]:
    name, arms, expires_at = experiment.name, experiment.arms, experiment.expires_at(issued_ms)
    is_ranking, decisions = experiment.positions, []
    for decision_id, (row, _, weight, propensity) in zip(ids, picks, strict=True):
        arm = arms[row]
        decision: Decision = {
            "decision_id": decision_id,
            "experiment": name,
            "arm": arm.name,
            "payload": arm.payload,
            "propensity": propensity,
            "expires_at": expires_at,
            "repeat": False,
        }
        if is_ranking:
            decision["position"] = int(weight)
        decisions.append(decision)
    return decisions
