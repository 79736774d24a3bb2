"""What the watcher has already said about an experiment, so that it says each thing once."""

from pydantic import BaseModel, ValidationError


class Memory(BaseModel):
    incarnation: str  # an older agent's delete leaves the memory behind
    last_event: str = ""  # so that no two announcements leave the same memory
    said: list[str] = []  # verdicts, and breaches that could not be acted on
    warnings: dict[str, int | None] = {}  # when each was first missed, if it has gone

    @classmethod
    def of(cls, stored: bytes, incarnation: str) -> "Memory":
        try:
            memory = cls.model_validate_json(stored)
        except ValidationError:  # as when there is none yet
            return cls(incarnation=incarnation)
        return memory if memory.incarnation == incarnation else cls(incarnation=incarnation)
