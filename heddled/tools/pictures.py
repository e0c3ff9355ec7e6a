"""`read_picture`: a model that can see says what a picture or some scanned pages hold."""

import asyncio

from heddled.record.calls import Json
from heddled.record.errors import BadInput
from heddled.record.fencing import fenced
from heddled.tools.attempt import Attempt
from heddled.workspace.folder import Workspace
from heddled.workspace.reading.apart import pages_apart


async def read_picture(workspace: Workspace, path: str, attempt: Attempt) -> dict[str, Json]:
    sight, first = attempt.context.sight, int(attempt.arguments.get("page", 1))
    if sight is None:
        raise BadInput("This action can only be used from within a conversation.")
    content = await asyncio.to_thread(workspace.read, path)
    pages, count = await pages_apart(content, path, first, await sight.most_pictures())
    attempt.mark_sent()
    reply = await sight.look(pages, first, count)
    last, about = first + len(pages) - 1, dict[str, Json]()
    if count > 1:
        about["pages"] = f"{first}{f' to {last}' if last > first else ''} of {count}"
    if last < count:
        about["more"] = f"For the next pages, call read_picture with page {last + 1}."
    if reply.finish == "length":
        about["notes"] = ["This was cut off at the length limit. Ask a narrower question."]
    return {"path": path, **about, "text": fenced(reply.text)}
