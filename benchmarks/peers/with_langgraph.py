"""LangGraph, with a checkpoint in SQLite before each step."""

from uuid import uuid4

import aiosqlite
from langchain.agents import create_agent
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver

from benchmarks.peers.serving import INSTRUCTIONS, hours, serve


async def prepare(model_url, database):
    model = ChatOpenAI(model="one", base_url=model_url, api_key="none", streaming=True)
    saver = AsyncSqliteSaver(await aiosqlite.connect(database))
    graph = create_agent(model, [hours], system_prompt=INSTRUCTIONS, checkpointer=saver)

    async def answer(text):
        thread = {"configurable": {"thread_id": uuid4().hex}}
        state = await graph.ainvoke({"messages": [("user", text)]}, thread, durability="sync")
        return state["messages"][-1].content

    return answer


serve(prepare)
