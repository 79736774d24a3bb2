"""The routes behind `banditd backup` and `restore`. They are not public, so not in the schema."""

from asyncio import to_thread
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

from fastapi import APIRouter, Depends, Path, Query, Response

from agent.http.dependencies import Name, TheService
from agent.schemas.backup import Head, Names, Page, Pieces
from agent.store.checks import checked_command, checked_head
from agent.store.transfer import Copy, Stage, unsound

PAGE_NAMES = 1000

Token = Annotated[str, Path(pattern="^[0-9a-f]{32}$")]


async def _private(response: Response) -> None:
    response.headers["Cache-Control"] = "no-store"


async def _copy(name: Name, token: Token, service: TheService) -> Copy:
    return Copy(service.store, name, token)


async def _stage(name: Name, token: Token, service: TheService) -> Stage:
    return Stage(service.store, name, token)


TheCopy = Annotated[Copy, Depends(_copy)]
TheStage = Annotated[Stage, Depends(_stage)]

router = APIRouter(prefix="/backup", include_in_schema=False, dependencies=[Depends(_private)])


@router.get("")
async def list_names(
    service: TheService,
    cursor: Annotated[str, Query(max_length=64)] = "",
) -> Names:
    async with service.store.link.in_time():
        names = await service.store.names("", cursor, PAGE_NAMES)
    return Names(names=names, next_cursor=names[-1] if len(names) == PAGE_NAMES else None)


@router.put("/{name}/copies/{token}")
async def take_copy(copy: TheCopy) -> Head:
    return await copy.take()


@router.get("/{name}/copies/{token}")
async def read_copy(
    copy: TheCopy,
    cursor: Annotated[str, Query(pattern=r"^[1-9][0-9]{0,8}\.(0|[1-9][0-9]{0,17})$")] = "1.0",
) -> Page:
    return await copy.page(cursor)


@router.delete("/{name}/copies/{token}", status_code=204)
async def discard_copy(copy: TheCopy) -> None:
    await copy.discard()


@router.put("/{name}/stages/{token}", status_code=204)
async def open_stage(stage: TheStage, head: Head) -> None:
    with _refusing(stage):
        record, state = await to_thread(checked_head, stage.name, head)
    await stage.open(head.record, state, len(record.settings.arms), head.keys)


@router.post("/{name}/stages/{token}", status_code=204)
async def add_to_stage(stage: TheStage, page: Pieces) -> None:
    arms = await stage.arms()
    with _refusing(stage):
        commands = await to_thread(lambda: [checked_command(each, arms) for each in page.pieces])
    for piece, command in zip(page.pieces, commands, strict=True):
        await stage.add(piece, command, arms)


@router.post("/{name}/stages/{token}/publish", status_code=204)
async def publish_stage(stage: TheStage) -> None:
    await stage.publish()


@router.delete("/{name}/stages/{token}", status_code=204)
async def discard_stage(stage: TheStage) -> None:
    await stage.discard()


@contextmanager
def _refusing(stage: Stage) -> Iterator[None]:
    try:
        yield
    except ValueError as flaw:
        raise unsound(stage.name, str(flaw)) from None
