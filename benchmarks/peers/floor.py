"""The floor: the two calls through the `openai` SDK, with nothing recorded."""

from openai import AsyncOpenAI

from benchmarks.peers.serving import INSTRUCTIONS, hours, serve

_HOURS = {"name": "hours", "description": hours.__doc__, "parameters": {"type": "object"}}


async def prepare(model_url, _database):
    client = AsyncOpenAI(base_url=model_url, api_key="none")

    async def ask(messages):
        stream = await client.chat.completions.create(
            model="one",
            messages=messages,
            tools=[{"type": "function", "function": _HOURS}],
            stream=True,
        )
        return [chunk.choices[0].delta async for chunk in stream if chunk.choices]

    async def answer(text):
        messages = [{"role": "system", "content": INSTRUCTIONS}, {"role": "user", "content": text}]
        [call] = [call for delta in await ask(messages) for call in delta.tool_calls or ()]
        made = {"id": call.id, "type": "function", "function": {"name": "hours", "arguments": "{}"}}
        messages.append({"role": "assistant", "tool_calls": [made]})
        messages.append({"role": "tool", "tool_call_id": call.id, "content": hours()})
        return "".join(delta.content or "" for delta in await ask(messages))

    return answer


serve(prepare)
