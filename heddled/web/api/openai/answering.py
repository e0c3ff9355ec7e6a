"""A turn's outcome as a completion, whole or in chunks."""

import asyncio
import json
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from litestar import Response

from heddled.record.calls import Json, Reply
from heddled.record.events import ModelResponded
from heddled.store import completions, log
from heddled.store.completions import Completion
from heddled.store.turns import Turn
from heddled.turns.answers import Answer, Watch, for_the_asker, wait_for_answer
from heddled.web.api.openai.placing import Placing
from heddled.web.api.openai.words import Words
from heddled.web.openai_errors import error_body
from heddled.web.visit import Visit

# No client retries this status by itself. A turn that failed may have acted first.
_FAILED = 424
_STOPPING = "Heddled is restarting. Send the same request again to get its answer."
_ASK_LATER = " Write again then, to hear how it went."


@dataclass(frozen=True)
class Answering:
    request: Visit
    placing: Placing
    placed: Completion
    turn: Turn

    @property
    def headers(self) -> dict[str, str]:
        return {"x-heddled-session-id": self.turn.session_id, "x-request-id": self.turn.id}

    async def whole(self) -> Response[dict[str, Json]]:
        async with self._missed_unless_told():
            answer = await self._answer_unless_gone()
            if answer is None or not answer.settled:
                return Response(error_body(503, _STOPPING), status_code=503, headers=self.headers)
            await self._note_told(answer, _text(answer))
        if answer.status == "error":
            return Response(_failure(answer), status_code=_FAILED, headers=self.headers)
        replies = await self._replies()
        message = {"role": "assistant", "content": _text(answer), "refusal": None}
        choice = _choice(_finish(replies), message=message)
        body = self._object("chat.completion", [choice], **_ending(answer), usage=_usage(replies))
        return Response(body, headers=self.headers)

    async def chunks(self) -> AsyncGenerator[str, None]:
        engine, words = self.request.services.engine, Words()
        watch = Watch(engine, self.turn)
        async with self._missed_unless_told():
            yield self._chunk({"role": "assistant", "content": ""})
            async for item in watch.news(drafts=True):
                if text := words.take(item):
                    yield self._chunk({"content": text})
            answer = await for_the_asker(engine, self.turn.session_id, watch.answer)
            if not answer.settled:
                yield _frame(error_body(503, _STOPPING))
                return
            if answer.status != "error" and (text := words.finish(_text(answer))):
                yield self._chunk({"content": text})
            await self._note_told(answer, words.sent)
        if answer.status == "error":
            yield _frame(_failure(answer))
            return
        replies = await self._replies()
        yield self._chunk({}, _finish(replies), **_ending(answer))
        if self.placing.chat.stream_usage:
            yield _frame(self._object("chat.completion.chunk", [], usage=_usage(replies)))
        yield "data: [DONE]\n\n"

    async def _answer_unless_gone(self) -> Answer | None:
        waiting = asyncio.create_task(wait_for_answer(self.request.services.engine, self.turn))
        leaving = asyncio.ensure_future(self.request.receive())  # the body has been read
        try:
            await asyncio.wait([waiting, leaving], return_when=asyncio.FIRST_COMPLETED)
            return None if leaving.done() else waiting.result()
        finally:
            waiting.cancel()
            leaving.cancel()

    @asynccontextmanager
    async def _missed_unless_told(self) -> AsyncIterator[None]:
        try:
            yield
        finally:
            await self.request.services.store.write(completions.miss, self.placed.id)

    async def _note_told(self, answer: Answer, text: str) -> None:
        await self.placing.note_told(self.placed, answer, text)
        if answer.status.startswith("waiting"):
            await self.request.services.inbox.stop_awaiting(self.turn)

    async def _replies(self) -> list[Reply]:
        turn = self.turn
        events = await self.request.services.store.read(log.read, turn.session_id, turn.first_seq)
        own = (event.payload for event in events if event.turn_id == turn.id)
        return [payload.reply for payload in own if isinstance(payload, ModelResponded)]

    def _chunk(self, delta: dict[str, Json], finish: str | None = None, **more: Json) -> str:
        return _frame(self._object("chat.completion.chunk", [_choice(finish, delta=delta)], **more))

    def _object(self, kind: str, choices: list[Json], **more: Json) -> dict[str, Json]:
        return {
            "id": f"chatcmpl-{self.turn.id}",
            "object": kind,
            "created": self.placed.asked_at // 1000,
            "model": self.placing.chat.model,
            "choices": choices,
            **more,
        }


def _text(answer: Answer) -> str:
    return (answer.reply or "") + (_ASK_LATER if answer.status == "waiting-approval" else "")


def _failure(answer: Answer) -> dict[str, Json]:
    return error_body(_FAILED, answer.error or "The assistant could not answer.") | _ending(answer)


def _ending(answer: Answer) -> dict[str, Json]:
    ids = {"session_id": answer.session_id, "turn_id": answer.turn_id}
    return {"heddled": {**ids, "status": answer.status}}


def _choice(finish: str | None, **said: Json) -> dict[str, Json]:
    return {"index": 0, **said, "logprobs": None, "finish_reason": finish}


def _finish(replies: list[Reply]) -> str:
    return "length" if replies and replies[-1].finish == "length" else "stop"


def _usage(replies: list[Reply]) -> dict[str, Json]:
    total, output = sum(r.usage.total for r in replies), sum(r.usage.output for r in replies)
    return {
        "prompt_tokens": total - output,
        "completion_tokens": output,
        "total_tokens": total,
        "prompt_tokens_details": {"cached_tokens": sum(r.usage.cache_read for r in replies)},
    }


def _frame(value: dict[str, Json]) -> str:
    # In ASCII: some clients split lines at U+2028 and its like.
    return f"data: {json.dumps(value)}\n\n"
