"""The routes behind `banditd backup` and `restore`. They are not public, so not in the schema."""

from typing import Annotated

from fastapi import APIRouter, Depends, Path, Query, Response

from agent.experiments import backup, restore
from agent.http.dependencies import Name, TheStore
from agent.schemas.backup import Head, Names, Page, Pieces
from agent.store.transfer import Copy, Stage

PAGE_NAMES = 1000

Token = Annotated[str, Path(pattern="^[0-9a-f]{32}$")]


async def _private(response: Response) -> None:
    response.headers["Cache-Control"] = "no-store"


async def _copy(name: Name, token: Token, store: TheStore) -> Copy:
    return Copy(store.experiment(name), token)


async def _stage(name: Name, token: Token, store: TheStore) -> Stage:
    return Stage(store.experiment(name), token)


TheCopy = Annotated[Copy, Depends(_copy)]
TheStage = Annotated[Stage, Depends(_stage)]

router = APIRouter(prefix="/backup", include_in_schema=False, dependencies=[Depends(_private)])


@router.get("")
async def list_names(
    store: TheStore,
    cursor: Annotated[str, Query(max_length=64)] = "",
) -> Names:
    names = await store.names("", cursor, PAGE_NAMES)
    return Names(names=names, next_cursor=names[-1] if len(names) == PAGE_NAMES else None)


@router.put("/{name}/copies/{token}")
async def take_copy(copy: TheCopy) -> Head:
    return await backup.take(copy)


@router.get("/{name}/copies/{token}")
async def read_copy(
    copy: TheCopy,
    cursor: Annotated[str, Query(pattern=r"^[1-9][0-9]{0,8}\.(0|[1-9][0-9]{0,17})$")] = "1.0",
) -> Page:
    return await backup.page(copy, cursor)


@router.delete("/{name}/copies/{token}", status_code=204)
async def discard_copy(copy: TheCopy) -> None:
    await copy.discard()


@router.put("/{name}/stages/{token}", status_code=204)
async def open_stage(stage: TheStage, head: Head) -> None:
    await restore.begin(stage, head)


@router.post("/{name}/stages/{token}", status_code=204)
async def add_to_stage(stage: TheStage, page: Pieces) -> None:
    await restore.add(stage, page.pieces)


@router.post("/{name}/stages/{token}/publish", status_code=204)
async def publish_stage(stage: TheStage) -> None:
    await stage.publish()


@router.delete("/{name}/stages/{token}", status_code=204)
async def discard_stage(stage: TheStage) -> None:
    await stage.discard()
