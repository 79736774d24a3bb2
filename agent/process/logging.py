"""The agent's log: one line on standard error for each event, as JSON or as text."""

import json
import logging
import re
from asyncio import CancelledError
from datetime import UTC, datetime
from urllib.parse import unquote

from agent.process.config import Config

QUIET_SECONDS = 10
PASSWORDS = (r"://[^:/@]*:(.+)@", r"password=([^&]+)")  # where a Redis URL holds them


def configure(config: Config) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(Lines(config))
    level = logging.getLevelNamesMapping()[config.log_level.upper()]
    # Other libraries' chatter would come to a line for each request.
    logging.basicConfig(handlers=[handler], level=max(level, logging.WARNING), force=True)
    logging.captureWarnings(True)
    logging.getLogger("banditd").setLevel(level)
    server = logging.getLogger("uvicorn.error")
    server.setLevel(level)
    server.filters = [not_cut_off, Repeats()]


def not_cut_off(record: logging.LogRecord) -> bool:
    """uvicorn says in one line how many requests outlasted a stop. Their tracebacks add nothing."""
    error = record.exc_info[1] if record.exc_info else None
    return not (isinstance(error, CancelledError) and "graceful shutdown" in str(error))


class Lines(logging.Formatter):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self._as_json = config.log_format == "json"
        passwords = [p for form in PASSWORDS for p in re.findall(form, config.redis_url or "")]
        keys = [*config.admin_key, *config.app_key, *config.read_key]
        self._secrets = sorted({*keys, *passwords, *map(unquote, passwords)}, key=len, reverse=True)

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        event = {
            "time": time.replace("+00:00", "Z"),
            "level": record.levelname.lower(),
            "logger": record.name.removesuffix(".error"),  # uvicorn's name for all that it says
            "pid": record.process,
            "message": self._redacted(record.getMessage().strip()),
        }
        if record.exc_info:
            event["exception"] = self._redacted(self.formatException(record.exc_info))
        if self._as_json:
            return json.dumps(event)
        line = " ".join(map(str, event.values()))
        return "".join(char if char.isprintable() else repr(char)[1:-1] for char in line)

    def _redacted(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "***")
        return text


class Repeats(logging.Filter):
    """Thins out a complaint that any client can cause at will, such as one of malformed HTTP."""

    def __init__(self) -> None:
        super().__init__()
        self._said: dict[tuple[str, int, object], float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno < logging.WARNING:
            return True
        kind = record.pathname, record.lineno, record.exc_info and record.exc_info[0]
        if 0 <= record.created - self._said.get(kind, 0) < QUIET_SECONDS:
            return False
        self._said[kind] = record.created
        return True
