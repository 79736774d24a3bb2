"""Taking units out of an experiment. erase.lua does it in steps, so that decisions go on."""

from typing import NamedTuple

from agent.model.experiment import Experiment
from agent.store.experiment import ExperimentStore


class Erasure(NamedTuple):
    found: int  # decisions
    is_in_model: bool  # until its next checkpoint


class UnitStore:
    def __init__(self, stored: ExperimentStore, experiment: Experiment) -> None:
        self._stored, self._experiment = stored, experiment

    async def erase(self, unit: str) -> Erasure:
        return await self._sweep(self._experiment.signer.digest(unit))

    async def unlog(self) -> None:
        """Once `log_units` is off, take what it recorded out of the log."""
        await self._sweep(b"")

    async def is_in_model(self) -> bool:
        return (await self._sweep(b"", b"0", b"0")).is_in_model

    async def _sweep(self, digest: bytes, at: bytes = b"", stop: bytes = b"") -> Erasure:
        stored, incarnation, found = self._stored, self._experiment.record.incarnation, 0
        while True:
            async with stored.link.in_time():
                _, more, at, stop, is_in_model = await stored.run(
                    "erase", incarnation, digest, at, stop
                )
            found += more
            if not at:
                return Erasure(found, bool(is_in_model))
