"""The two tools that an MCP client gets: one asks the agent, one fetches a later answer."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from typing import get_args

from sqlalchemy import Connection

from heddled.definitions.values import Agent
from heddled.record.calls import Json
from heddled.record.errors import BadInput, NotFound
from heddled.record.events import Status
from heddled.store import sessions, turns
from heddled.store.accounts import Account
from heddled.store.turns import Turn
from heddled.tools.schemas import find_problems
from heddled.turns.answers import Answer, Watch, for_the_asker
from heddled.turns.inbox import Incoming
from heddled.web.services import Services

CHANNEL = "mcp"
GET_ANSWER = "get_answer"


def _object(required: list[str], **properties: Json) -> dict[str, Json]:
    return {"type": "object", "properties": properties, "required": required}


def _text(description: str, **demands: Json) -> dict[str, Json]:
    return {"type": "string", "description": description, **demands}


_ASKING = _object(
    ["message"],
    message=_text("What to ask or tell it, with every detail that it needs."),
    session_id=_text(
        "From an earlier result, to carry on that conversation. Leave it out to start one.",
        pattern="^s_[0-9a-z]{20}$",
    ),
) | {"additionalProperties": False}
_FETCHING = _object(
    ["turn_id"],
    turn_id=_text("From the result that had no answer yet.", pattern="^t_[0-9a-z]{20}$"),
) | {"additionalProperties": False}
_ANSWER = _object(
    ["session_id", "turn_id", "status"],
    session_id={"type": "string"},
    turn_id={"type": "string"},
    status={"type": "string", "enum": list(get_args(Status))},
    reply={"type": "string"},
    error={"type": "string"},
)


@dataclass(frozen=True)
class AgentTools:
    services: Services
    who: Account
    name: str  # as in the address, so that a rename does not take a client's tool away
    agent: Agent
    wait_s: float

    @property
    def ask(self) -> str:
        return f"ask_{self.name}"

    def listing(self) -> list[dict[str, Json]]:
        asking = (
            f"Ask the assistant {self.name}. {self.agent.description}".strip()
            + f"\n\nIf it needs someone's approval, or more than {self.wait_s:g} seconds, the "
            f"result has a turn_id for {GET_ANSWER}. Asking again would do the work twice."
        )
        fetching = f"Get the answer to an earlier call of {self.ask} that was not ready."
        return [
            {
                "name": self.ask,
                "description": asking,
                "inputSchema": _ASKING,
                "outputSchema": _ANSWER,
            },
            {
                "name": GET_ANSWER,
                "description": fetching,
                "inputSchema": _FETCHING,
                "outputSchema": _ANSWER,
                "annotations": {"readOnlyHint": True, "openWorldHint": False},
            },
        ]

    async def call(self, tool: str, arguments: dict[str, Json]) -> Answer:
        if tool == GET_ANSWER:
            turn_id = _checked(arguments, _FETCHING)["turn_id"]
            return await self._answer(await self.services.store.read(self._own_turn, turn_id))
        given, inbox = _checked(arguments, _ASKING), self.services.inbox
        sender = (CHANNEL, self.who.name, self.who.env, given.get("session_id"))
        turn = await inbox.accept(Incoming(self.name, given["message"], *sender))
        answer = await self._answer(turn)
        if answer.status not in ("completed", "error"):
            await inbox.stop_awaiting(turn)
        return answer

    async def _answer(self, turn: Turn) -> Answer:
        watch = Watch(self.services.engine, turn)
        with suppress(TimeoutError):
            async with asyncio.timeout(self.wait_s):
                async for _ in watch.news():
                    pass
        return await for_the_asker(self.services.engine, turn.session_id, watch.answer)

    def _own_turn(self, conn: Connection, turn_id: str) -> Turn:
        """An answer holds real values, so not even an admin gets someone else's."""
        with suppress(NotFound):
            turn = turns.get(conn, turn_id)
            session = sessions.get(conn, turn.session_id)
            began = (session.caller, session.agent, session.channel, session.parent)
            if began == (self.who.name, self.agent.name, CHANNEL, None):
                return turn
        raise NotFound(f"You have asked {self.name} nothing that has the turn_id {turn_id}.")


def what_next(answer: Answer, ask: str) -> str:
    """For the client's model. Many clients show it a result's text and nothing else."""
    if answer.status == "waiting-answer":
        return (
            "Put this question to your user, unless you know the answer. "
            f'Then call {ask} with the answer, and session_id "{answer.session_id}".'
        )
    if answer.status in ("completed", "error"):
        return f'To carry on this conversation, call {ask} with session_id "{answer.session_id}".'
    when = "once someone has decided" if answer.settled else "to go on waiting"
    return f'Do not ask again. Call {GET_ANSWER} with turn_id "{answer.turn_id}" {when}.'


def _checked(arguments: dict[str, Json], schema: dict[str, Json]) -> dict[str, Json]:
    # Models fill in an optional argument with null or with nothing.
    given = {k: v for k, v in arguments.items() if k in schema["required"] or v not in (None, "")}
    if problems := find_problems(schema, given, "the arguments"):
        raise BadInput(f"The arguments cannot be used: {'; '.join(problems)}.")
    return given
