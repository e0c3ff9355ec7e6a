"""Agno, keeping its sessions in SQLite."""

from uuid import uuid4

from agno.agent import Agent
from agno.db.sqlite import SqliteDb
from agno.models.openai.like import OpenAILike

from benchmarks.peers.serving import INSTRUCTIONS, hours, serve


async def prepare(model_url, database):
    agent = Agent(
        model=OpenAILike(id="one", base_url=model_url, api_key="none"),
        instructions=INSTRUCTIONS,
        tools=[hours],
        db=SqliteDb(db_file=database),
        telemetry=False,
    )

    async def answer(text):
        events = agent.arun(text, session_id=uuid4().hex, stream=True)
        return "".join([e.content or "" async for e in events if e.event == "RunContent"])

    return answer


serve(prepare)
