"""/v1: open where the webhook is, and judged as the webhook."""

import asyncio
from contextlib import suppress
from typing import Any

from litestar import Response, get, post
from litestar.params import FromPath

from heddled.definitions.values import Agent
from heddled.record.calls import Json
from heddled.record.errors import BadInput, Conflict, Forbidden, NotFound
from heddled.record.labels import in_words
from heddled.store import publications
from heddled.web.access import PROGRAMS
from heddled.web.api.openai.answering import Answering
from heddled.web.api.openai.chats import read_chat
from heddled.web.api.openai.placing import CHANNEL, Placing
from heddled.web.sse import event_stream
from heddled.web.visit import Visit


@get("/v1/models", access=PROGRAMS)
async def list_models(request: Visit) -> dict[str, Json]:
    entries = await asyncio.to_thread(request.services.catalogue.agents)
    published = await request.services.store.read(publications.every)
    models = []
    for name in sorted({entry.name for entry in entries} | {name for name, _ in published}):
        with suppress(BadInput, Conflict, Forbidden, NotFound):  # closed, or broken
            models.append(_model(await _agent(request, name)))
    return {"object": "list", "data": models}


@get("/v1/models/{name:str}", access=PROGRAMS)
async def show_model(request: Visit, name: FromPath[str]) -> dict[str, Json]:
    return _model(await _agent(request, name))


@post("/v1/chat/completions", access=PROGRAMS, status_code=200)
async def complete_chat(request: Visit) -> Response[Any]:
    chat = read_chat(await request.json_object())
    placing = Placing(
        request.services,
        request.who,
        (await _agent(request, chat.model)).name,
        chat,
        retries=request.headers.get("x-stainless-retry-count"),
        idempotency_key=request.headers.get("idempotency-key"),
    )
    answering = Answering(request, placing, *await placing.accept())
    if not chat.stream:
        return await answering.whole()
    # OpenAI's clients take a `retry` field for an event, and fail to read it.
    stream = event_stream(request, answering.chunks(), opening=": open\n\n")
    stream.headers.update(answering.headers)
    return stream


async def _agent(request: Visit, name: str) -> Agent:
    who = request.who
    return await request.services.inbox.who_answers(name, CHANNEL, who.name, who.env)


def _model(agent: Agent) -> dict[str, Json]:
    known = {"id": agent.name, "object": "model", "created": 0, "owned_by": "heddled"}
    return {**known, "name": in_words(agent.name), "description": agent.description}


ROUTES = [list_models, show_model, complete_chat]
