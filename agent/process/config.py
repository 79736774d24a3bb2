"""How one worker is configured. Each field is also a BANDITD_* environment variable."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict


def _split(value: object) -> object:
    if isinstance(value, str):
        return [part.strip() for part in value.split(",") if part.strip()]
    return value


CommaList = Annotated[list[str], NoDecode, BeforeValidator(_split)]


class Config(BaseSettings):
    """With no `redis_url` the worker keeps its state in memory."""

    model_config = SettingsConfigDict(env_prefix="BANDITD_", hide_input_in_errors=True)

    redis_url: str | None = Field(default=None, repr=False)
    key_prefix: str = Field(default="banditd", pattern=r"^[A-Za-z0-9._:-]{1,64}$")
    wait_replicas: int = Field(default=0, ge=0)
    admin_key: CommaList = Field(default=[], repr=False)
    app_key: CommaList = Field(default=[], repr=False)
    read_key: CommaList = Field(default=[], repr=False)
    allow_origin: CommaList = []
    log_format: Literal["json", "text"] = "json"
    log_level: Literal["debug", "info", "warning", "error"] = "warning"

    @property
    def has_keys(self) -> bool:
        return bool(self.admin_key or self.app_key or self.read_key)
