"""How one worker is configured. Each field is also a BANDITD_* environment variable."""

import base64
from contextlib import suppress
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, HttpUrl, ValidationInfo, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict


def _split(value: object) -> object:
    if isinstance(value, str):
        return [part.strip() for part in value.split(",") if part.strip()]
    return value


def _webhook_url(url: str | None) -> str | None:
    if not url:
        return None
    try:
        parsed = HttpUrl(url)
    except ValueError:
        raise ValueError("write a whole URL, as in https://example.com/hooks/banditd") from None
    if parsed.username or parsed.password:
        raise ValueError("leave out the user and password; the receiver can check the signature")
    return str(parsed)


def signing_key(secret: str | None) -> bytes:
    """A Standard Webhooks secret is base64, after an optional `whsec_`."""
    text = (secret or "").strip().removeprefix("whsec_")
    with suppress(ValueError):
        if key := base64.b64decode(text + "=" * (-len(text) % 4), validate=True):
            return key
    raise ValueError('a webhook needs one in base64, such as "whsec_$(openssl rand -base64 32)"')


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
    webhook: Annotated[str | None, BeforeValidator(_webhook_url)] = Field(default=None, repr=False)
    webhook_secret: str | None = Field(default=None, repr=False, validate_default=True)

    @field_validator("webhook_secret")
    @classmethod
    def _can_sign(cls, secret: str | None, others: ValidationInfo) -> str | None:
        if others.data.get("webhook"):
            signing_key(secret)
        return secret

    @property
    def has_keys(self) -> bool:
        return bool(self.admin_key or self.app_key or self.read_key)
