"""`banditd serve`: settle the address and the store, then run the agent."""

import re
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from banditd.terminal import BAD_INPUT, fail

if TYPE_CHECKING:
    from agent.process.config import Config

DEFAULT_DATA_DIR = Path("banditd-data")
GET_REDIS = "install Redis (apt install redis-server, brew install redis) or give --redis-url"
ORIGIN = re.compile(r"[a-z][a-z0-9+.-]*://[a-z0-9._:\[\]-]+/?", re.IGNORECASE | re.ASCII)
NO_KEY = "no key is needed, so set BANDITD_ADMIN_KEY before you put any proxy in front."
BANNER = """\
banditd is listening on {url}
Store: {store}
Access: {access}

Create an experiment, choose an arm and observe its reward:
  {curl}/experiments -d '{{"name": "headline", "arms": ["short", "long"]}}'; echo
  decision=$({curl}/choose -d '{{"experiment": "headline"}}'); echo "$decision"
  id=$(echo "$decision" | cut -d '"' -f 4)
  {curl}/observe -d '{{"decision_id": "'$id'", "reward": 1}}'; echo
"""


def serve(
    context: typer.Context,
    host: Annotated[
        str, typer.Option(envvar="BANDITD_HOST", help="Any but loopback needs an access key.")
    ] = "127.0.0.1",
    port: Annotated[
        int, typer.Option(envvar="BANDITD_PORT", min=0, max=65535, help="0 picks a free one.")
    ] = 8000,
    workers: Annotated[
        int, typer.Option(envvar="BANDITD_WORKERS", min=1, max=256, help="Worker processes.")
    ] = 1,
    redis_url: Annotated[
        str | None, typer.Option(envvar="BANDITD_REDIS_URL", help="Keep state in this Redis.")
    ] = None,
    data_dir: Annotated[
        Path | None,
        typer.Option(
            envvar="BANDITD_DATA_DIR",
            show_default=f"./{DEFAULT_DATA_DIR}",
            help="Run a private Redis with its data here.",
        ),
    ] = None,
    memory: Annotated[
        bool, typer.Option("--memory", envvar="BANDITD_MEMORY", help="Keep nothing after exit.")
    ] = False,
    allow_origin: Annotated[
        list[str] | None,
        typer.Option(
            envvar="BANDITD_ALLOW_ORIGIN",
            help="Let pages from this origin, such as https://example.com, call. Repeatable.",
        ),
    ] = None,
    key_prefix: Annotated[
        str, typer.Option(envvar="BANDITD_KEY_PREFIX", help="Starts the name of every Redis key.")
    ] = "banditd",
    wait_replicas: Annotated[
        int,
        typer.Option(
            envvar="BANDITD_WAIT_REPLICAS",
            min=0,
            max=100,
            help="Acknowledge a write only once this many replicas have it.",
        ),
    ] = 0,
    webhook: Annotated[
        str | None,
        typer.Option(
            envvar="BANDITD_WEBHOOK",
            metavar="URL",
            help="Post each event here, signed with BANDITD_WEBHOOK_SECRET.",
        ),
    ] = None,
    log_format: Annotated[
        Literal["json", "text"],
        typer.Option(envvar="BANDITD_LOG_FORMAT", help="Of the lines on standard error."),
    ] = "json",
    log_level: Annotated[
        Literal["debug", "info", "warning", "error"],
        typer.Option(envvar="BANDITD_LOG_LEVEL", help="The least that is worth a line."),
    ] = "warning",
) -> None:
    """Run the agent.

    Access keys come from BANDITD_ADMIN_KEY, BANDITD_APP_KEY and BANDITD_READ_KEY.
    """
    import asyncio
    import logging

    from agent.model.errors import StoreUnusable
    from agent.process import logging as agent_logging
    from agent.process import server
    from agent.process.local_redis import find_redis, holds_data, local_redis

    store = _chosen_store(
        context, redis_url=redis_url is not None, data_dir=data_dir is not None, memory=memory
    )
    if store == "redis_url" and not redis_url:
        fail("--redis-url is empty: give a URL such as redis://localhost:6379/0", BAD_INPUT)
    config = _configure(
        redis_url=redis_url if store == "redis_url" else None,
        key_prefix=key_prefix,
        allow_origin=",".join(allow_origin or []),
        webhook=webhook,
        log_format=log_format,
        log_level=log_level,
    )
    if wait_replicas and store != "redis_url":
        fail("--wait-replicas needs --redis-url: the agent's own store has no replicas", BAD_INPUT)
    config.wait_replicas = wait_replicas
    try:
        address = server.Address.resolve(host, port)
    except server.CannotServe as error:
        fail(str(error), BAD_INPUT)
    if not address.is_loopback and not config.has_keys:
        fail(f"--host {host!r} is open to other machines: set BANDITD_ADMIN_KEY first", BAD_INPUT)

    directory = data_dir or DEFAULT_DATA_DIR
    program = find_redis() if store in ("data_dir", None) else None
    if not program and (store == "data_dir" or (store is None and holds_data(directory))):
        fail(
            f"the data directory {str(directory)!r} needs redis-server or valkey-server, "
            f"and neither is on PATH: {GET_REDIS}"
        )
    in_memory = not program and store != "redis_url"
    remedy = "leave out --memory" if store == "memory" else GET_REDIS
    if in_memory and (workers > 1 or not address.is_loopback):
        fail(f"in memory the agent has one worker and serves loopback only: {remedy}", BAD_INPUT)

    server.exit_on_signals()
    from agent.process.preflight import inspect_store
    from agent.store.redis.location import Location

    with ExitStack() as stack:
        try:
            if program:
                config.redis_url = stack.enter_context(local_redis(program, directory))
            if not in_memory:
                warnings = asyncio.run(inspect_store(config))
                agent_logging.configure(config)
                for warning in warnings:
                    logging.getLogger("banditd").warning("%s", warning)
            if program:
                where = f"a private Redis, with its data in {str(directory.absolute())!r}"
            elif config.redis_url:
                where = f"Redis at {Location.parse(config.redis_url)}"
            else:
                where = f"in memory, so nothing is kept after exit. For a durable store, {remedy}."
            server.run(config, address, workers, lambda url: _announce(url, where, config))
        except (StoreUnusable, server.CannotServe) as error:
            fail(str(error))


def _chosen_store(context: typer.Context, **given: bool) -> str | None:
    """The one store that was asked for, if any. A flag silences the variables of all three."""
    chosen = [name for name in given if given[name]]
    flags = [
        name
        for name in chosen
        if (source := context.get_parameter_source(name)) and source.name == "COMMANDLINE"
    ]
    chosen = flags or chosen
    if len(chosen) > 1:
        names = [_flag(name) if flags else f"BANDITD_{name.upper()}" for name in chosen]
        fail(f"{' and '.join(names)} each choose a store: give only one", BAD_INPUT)
    return chosen[0] if chosen else None


def _configure(**given: str | None) -> "Config":
    from pydantic import ValidationError

    from agent.process.config import Config

    try:
        config = Config(**given)  # type: ignore[arg-type]  # it splits the list itself
    except ValidationError as error:
        problem = error.errors()[0]
        field = str(problem["loc"][0])
        name = _flag(field) if field in given else f"BANDITD_{field.upper()}"
        fail(f"{name}: {problem['msg'].removeprefix('Value error, ')}", BAD_INPUT)
    for origin in config.allow_origin:
        if not ORIGIN.fullmatch(origin):  # no browser would ever send it
            fail(
                f"--allow-origin {origin!r}: write scheme://host[:port], with no path or *",
                BAD_INPUT,
            )
    return config


def _announce(url: str, store: str, config: "Config") -> None:
    reachable = url.replace("//0.0.0.0:", "//127.0.0.1:").replace("//[::]:", "//[::1]:")
    # The shell fills in the first key of the list, so that none lands in a log.
    key = ' -H "X-API-Key: ${BANDITD_ADMIN_KEY%%,*}"' if config.has_keys else ""
    access = "by key" if config.has_keys else NO_KEY
    typer.echo(
        BANNER.format(url=url, store=store, access=access, curl=f"curl -sS{key} {reachable}")
    )


def _flag(field: str) -> str:
    return "--" + field.replace("_", "-")
