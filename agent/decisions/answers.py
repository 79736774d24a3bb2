"""From a draft and its tickets to what each request is answered."""

from collections.abc import Sequence

from agent.decisions.draft import Draft, Drafted, Entry
from agent.model.decision_id import NOBODY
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
    if len(issued) == len(draft.answers) and not experiment.settings.positions:
        return issued

    def decision(entry: Entry) -> Decision:
        if isinstance(entry, int):
            return issued[entry]
        if isinstance(entry.of, int):
            return {**issued[entry.of], "repeat": True}
        expires_at = experiment.expires_at(issued_at(entry.of))
        pick = pick_of(entry.of)._replace(arm=experiment.arm_of(entry.of))
        return {**decision_of(experiment, entry.of, entry.unit, pick, expires_at), "repeat": True}

    def answer(drafted: Drafted) -> Answer:
        if isinstance(drafted, list):
            return {"experiment": experiment.name, "decisions": list(map(decision, drafted))}
        return drafted if isinstance(drafted, ApiError) else decision(drafted)

    return list(map(answer, draft.answers))


def _issued(
    experiment: Experiment, draft: Draft, bodies: Sequence[bytes], stamp: bytes
) -> list[Decision]:
    issued, first = STAMP.unpack(stamp)
    expires_at = experiment.expires_at(issued_at(stamp))
    return [
        decision_of(
            experiment,
            STAMP.pack(issued, (first + index) & 0xFFFFFFFF) + body,
            draft.units.get(index, NOBODY),
            pick,
            expires_at,
        )
        for index, (pick, body) in enumerate(zip(draft.sampler.picks, bodies, strict=True))
    ]


def decision_of(
    experiment: Experiment, ticket: bytes, unit: bytes, pick: Pick, expires_at: str
) -> Decision:
    arm = experiment.arms[pick.arm]
    decision: Decision = {
        "decision_id": experiment.signer.sign(ticket, unit),
        "experiment": experiment.name,
        "arm": arm.name,
        "payload": arm.payload,
        "propensity": pick.propensity,
        "expires_at": expires_at,
        "repeat": False,
    }
    if experiment.settings.positions:
        decision["position"] = int(pick.weight)
    return decision
