"""The clients' methods on whole experiments: each one's request, and how to read its answer."""

import json
from collections.abc import Callable, Iterable, Mapping
from typing import Any
from urllib.parse import quote, urlencode

from banditd_client.contexts import Context, spelled_context
from banditd_client.core import Call, Response, listed_arms, refusal
from banditd_client.errors import ApiError, NoAnswer, UnknownExperiment
from banditd_client.fields import Id, spelled_amount, spelled_id, spelled_time
from banditd_client.models import (
    Event,
    Experiment,
    ExperimentSummary,
    ExplainedArm,
    HistoryPoint,
    LogPage,
    Segment,
)

ERASE_SECONDS = 300.0  # the agent reads through whole logs


def create_experiment(
    name: str,
    arms: Iterable[str | Mapping[str, Any]],
    *,
    timeout: float | None = None,
    **settings: Any,
) -> Call[Experiment]:
    """Create an experiment. `settings` are the other fields of `POST /experiments`."""
    body = _spelled({"name": name, "arms": listed_arms("arms", arms), **settings})
    return Call("POST", "/experiments", _experiment, body, timeout=timeout, raw=True)


def get_experiment(name: str, *, timeout: float | None = None) -> Call[Experiment]:
    """The settings and their `etag`, and each arm's counts and posterior."""
    return Call("GET", _path(name), _experiment, repeatable=True, timeout=timeout, raw=True)


def list_experiments(
    prefix: str = "",
    *,
    search: str = "",
    tag: str | Iterable[str] = (),
    on_unreadable: Callable[[str, ApiError], object] | None = None,
    timeout: float | None = None,
) -> Call[list[ExperimentSummary]]:
    """Every experiment whose name starts with `prefix`, from all pages.

    `search` is any part of its name or description, in any case. Of several tags it must have all.
    One that is damaged or too new for the agent is left out. `on_unreadable` gets its name and why.
    """
    found: list[ExperimentSummary] = []
    tags = [("tag", each) for each in ([tag] if isinstance(tag, str) else tag)]

    def page(cursor: str | None) -> Call[list[ExperimentSummary]]:
        texts = {"prefix": prefix, "search": search, "cursor": cursor}
        query = [(key, value) for key, value in texts.items() if value] + tags
        path = f"/experiments?{urlencode(query, errors='replace')}".removesuffix("?")
        return Call("GET", path, parse, repeatable=True, timeout=timeout)

    def parse(document: Any) -> list[ExperimentSummary] | Call[list[ExperimentSummary]]:
        cursor = document["next_cursor"]
        found.extend(document["experiments"])
        if on_unreadable:
            for each in document.get("unreadable", ()):  # older agents have no such field
                on_unreadable(each["name"], refusal(each))
        return page(cursor) if cursor else found

    return page(None)


def get_history(
    name: str, *, arms: Iterable[str] = (), timeout: float | None = None
) -> Call[list[HistoryPoint]]:
    """Cumulative counts and posteriors over time, oldest first, of `arms` or else of all."""
    query = urlencode([("arm", arm) for arm in listed_arms("arms", arms)], errors="replace")
    path = f"{_path(name)}/history?{query}".removesuffix("?")
    return Call("GET", path, lambda answer: answer["points"], repeatable=True, timeout=timeout)


def events(
    name: str, *, cursor: str | None = None, timeout: float | None = None
) -> Call[list[Event]]:
    """What has happened to it, oldest first, from all pages.

    With an event's `id` as `cursor`, only those after that one.
    """
    found: list[Event] = []

    def page(after: str | None) -> Call[list[Event]]:
        query = urlencode({"cursor": after} if after else {}, errors="replace")
        path = f"{_path(name)}/events?{query}".removesuffix("?")
        return Call("GET", path, parse, repeatable=True, timeout=timeout)

    def parse(document: Any) -> list[Event] | Call[list[Event]]:
        following = document["next_cursor"]
        found.extend(document["events"])
        return page(following) if following else found

    return page(cursor)


def explain(
    name: str,
    context: Context,
    *,
    eligible: Iterable[str] | None = None,
    timeout: float | None = None,
) -> Call[list[ExplainedArm]]:
    """Each arm's share and belief for this context. It makes no decision."""
    body: dict[str, Any] = {"context": spelled_context(context)}
    if eligible is not None:
        body["eligible"] = listed_arms("eligible", eligible)
    path = f"{_path(name)}/explain"
    return Call("POST", path, lambda answer: answer["arms"], body, repeatable=True, timeout=timeout)


def get_segments(name: str, by: str, *, timeout: float | None = None) -> Call[list[Segment]]:
    """Each arm's counts for each value of the feature `by`, or for each range of a number."""
    path = f"{_path(name)}/segments?{urlencode({'by': by}, errors='replace')}"
    return Call("GET", path, lambda answer: answer["segments"], repeatable=True, timeout=timeout)


def read_log(
    name: str, *, cursor: str | None = None, limit: int = 10_000, timeout: float | None = None
) -> Call[LogPage]:
    """One whole page of decisions, from the oldest kept or from an earlier page's `next_cursor`."""
    query = urlencode({"format": "jsonl", "cursor": cursor or "", "limit": limit}, errors="replace")
    path = f"{_path(name)}/log?{query}"
    return Call("GET", path, _log_page, repeatable=True, timeout=timeout, raw=True)


def update_experiment(
    name: str, /, *, if_match: str | None = None, timeout: float | None = None, **changes: Any
) -> Call[Experiment]:
    """Change the fields given and keep all counts. `None` clears a setting.

    In `arms`, `{"name": ..., "removed": True}` removes one, and its `expires_at` does so later.
    With a state's `etag` as `if_match`, it raises `ChangedMeanwhile` if the settings have changed.
    """
    # Not repeatable: a second copy could undo a change that someone made in between. With
    # `if_match` it would meet its own change, and report it as someone else's.
    body, etag = _spelled(changes), _etag(if_match)
    return Call("PATCH", _path(name), _experiment, body, timeout=timeout, raw=True, if_match=etag)


def delete_experiment(
    name: str, *, if_match: str | None = None, timeout: float | None = None
) -> Call[None]:
    """Delete an experiment and its counts. Its decision ids never work again.

    `if_match` works as for `update_experiment`.
    """
    # Not repeatable: the name may have been used again in between.
    return Call("DELETE", _path(name), lambda _: None, timeout=timeout, if_match=_etag(if_match))


def erase_unit(unit: Id, *, timeout: float | None = None) -> Call[list[str]]:
    """Remove a unit's id and context from every experiment, and name those that had it.

    Counts stay. It may take many seconds, and calling it again finishes what was left undone.
    """
    return Call(
        "POST",
        "/units/erase",
        lambda answer: answer["experiments"],
        {"unit": spelled_id("unit", unit)},
        repeatable=True,
        timeout=ERASE_SECONDS if timeout is None else timeout,
    )


def backup_step(method: str, path: str, body: Any = None) -> Call[Any]:
    """For `banditd backup` and `restore` alone. Every step is safe to repeat."""
    return Call(method, f"/backup{path}", lambda answer: answer, body, repeatable=True)


def _path(name: str) -> str:
    # Even quoted, these would reach another route.
    if "/" in name or name in ("", ".", ".."):
        raise UnknownExperiment("unknown_experiment", f"no experiment can be named {name!r}")
    return f"/experiments/{quote(name, errors='replace')}"


def _etag(text: str | None) -> str | None:
    if text is None:
        return None
    if not (isinstance(text, str) and text.strip() and text.isascii() and text.isprintable()):
        raise ValueError(f"if_match must be the `etag` of a state, not {text!r:.80}")
    return text.strip()


def _spelled(settings: Mapping[str, Any]) -> dict[str, Any]:
    """A cap may be any kind of number that a reward may, and an expiry may be a datetime."""
    spelled = _with_amount(settings, "reward_cap")
    if isinstance(arms := settings.get("arms"), list | tuple):
        spelled["arms"] = [_with_expiry(arm) for arm in arms]
    if isinstance(guardrails := settings.get("guardrails"), list | tuple):
        spelled["guardrails"] = [
            _with_amount(each, "cap") if isinstance(each, Mapping) else each for each in guardrails
        ]
    return spelled


def _with_amount(fields: Mapping[str, Any], name: str) -> dict[str, Any]:
    return {k: spelled_amount(k, value) if k == name else value for k, value in fields.items()}


def _with_expiry(arm: Any) -> Any:
    """Text, as the state has it, is the agent's to judge."""
    if not isinstance(arm, Mapping) or isinstance(arm.get("expires_at"), str | None):
        return arm
    field = f"expires_at of {arm.get('name')!r}"
    return {**arm, "expires_at": spelled_time(field, arm["expires_at"])}


def _log_page(response: Response) -> LogPage:
    headers = response.headers
    rows = [json.loads(line) for line in response.content.splitlines()]
    # A proxy may pass a broken stream on as if it had ended.
    if len(rows) != int(headers[b"log-rows"]) or (rows and "decision" not in rows[-1]):
        raise NoAnswer("the agent's log broke off; ask for this page again")
    return LogPage(
        rows=rows,
        next_cursor=headers[b"log-next-cursor"].decode(),
        dropped=int(headers[b"log-dropped"]),
        remaining=int(headers[b"log-remaining"]),
    )


def _experiment(response: Response) -> Experiment:
    document = json.loads(response.content)
    if "arms" not in document:
        raise KeyError("arms")
    state: Experiment = document
    if etag := response.headers.get(b"etag"):  # older agents send none
        state["etag"] = etag.decode("latin-1")
    return state
