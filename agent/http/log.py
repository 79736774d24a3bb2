"""The route that streams the decision log."""

import json
import logging
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query
from fastapi.responses import StreamingResponse
from starlette.types import Send

from agent.http.dependencies import KEYED, Name, TheStore
from agent.model.errors import ApiError
from agent.reports.log import Cursor, Export, Pace
from agent.reports.log_formats import COLUMNS, as_csv, as_json_lines, csv_header

Format = Literal["csv", "jsonl"]

MEDIA_TYPES = {"csv": "text/csv", "jsonl": "application/x-ndjson"}
HEADERS = {
    "Log-Rows": "How many rows a whole body has.",
    "Log-Dropped": "Decisions between the cursor and the first row that `log_size` has dropped.",
    "Log-Remaining": "Rows after the last, which `limit` left out or which came since.",
    "Log-Next-Cursor": "The cursor after the last row.",
    "Log-Start": "The cursor of the first row. Add n to its number to resume after n rows.",
}
ANSWER: dict[str, Any] = {
    "description": f"A row for each decision: {', '.join(COLUMNS)}, and those of its kind.",
    "content": {media: {"schema": {"type": "string"}} for media in MEDIA_TYPES.values()},
    "headers": {
        name: {"description": text, "schema": {"type": "string"}} for name, text in HEADERS.items()
    },
}

router = APIRouter(prefix="/experiments", tags=["experiments"], dependencies=KEYED)
_pace = Pace()


class Download(StreamingResponse):
    def __init__(self, export: Export, name: str, form: Format) -> None:
        self._export, self._name, self._csv = export, name, form == "csv"
        word = as_csv if self._csv else as_json_lines
        headers = {
            "Log-Rows": str(export.size),
            "Log-Dropped": str(export.dropped),
            "Log-Remaining": str(export.remaining),
            "Log-Next-Cursor": str(export.stop),
            "Log-Start": str(export.start._replace(mark="")),
            "Content-Disposition": f'attachment; filename="{name}.{form}"',
            "X-Content-Type-Options": "nosniff",
        }
        super().__init__(
            (word(rows) async for rows in export.slices()), 200, headers, MEDIA_TYPES[form]
        )

    async def stream_response(self, send: Send) -> None:
        async def write(text: str, more: bool = True) -> None:
            await send({"type": "http.response.body", "body": text.encode(), "more_body": more})

        await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
        if self._csv:
            await write(csv_header(self._export.more_columns))
        try:
            async for text in self.body_iterator:
                await write(str(text))
        except ApiError as error:
            # The body is left unfinished, which a client reports. The last line is for those
            # who see only the file.
            logging.getLogger("banditd").warning("A log of '%s' broke off: %s", self._name, error)
            await write(self._last_line(error))
        else:
            await write("", more=False)

    def _last_line(self, error: ApiError) -> str:
        cursor = str(self._export.reached)
        if self._csv:
            return f'"error: incomplete, resume at cursor {cursor} ({error})"\n'
        return json.dumps({**error.body, "cursor": cursor}) + "\n"


@router.get("/{name}/log", response_class=StreamingResponse, responses={200: ANSWER})
async def read_log(
    name: Name,
    store: TheStore,
    form: Annotated[Format, Query(alias="format")] = "csv",
    cursor: Annotated[str, Query(max_length=64)] = "",
    limit: Annotated[int | None, Query(ge=1)] = None,
) -> Download:
    """One row for each decision that is still kept, oldest first."""
    export = Export(store.experiment(name), _pace)
    await export.open(Cursor.parse(cursor) if cursor else None, limit)
    return Download(export, name, form)
