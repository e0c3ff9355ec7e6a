"""Heddled at its edges: `scripts/benchmark limits [NAME...]`, where a name is a function below."""

import asyncio
import itertools
import random
import re
import sqlite3
import statistics
import sys
import time
from collections import Counter
from contextlib import closing

import uvloop

from benchmarks import model, rig
from benchmarks.load import Caller, timed
from benchmarks.model import Steady, model_service
from benchmarks.rig import Target
from tests.support.heddled import Client

RULES = [{"tool": "*", "redact": ["iban", "creditcard"], "budget": {"max_eur_per_day": 10_000}}]
_BOTH = ["chat", "webhook"]
_WORDS, _WORD = 50, re.compile(rb"at([0-9]+\.[0-9]{6})s")


def share_of(plain, other):
    """Of the plain throughput. Short runs take turns, because the machine's speed wanders."""
    for caller in (plain, other):
        uvloop.run(caller.many(200))
    pairs = ((uvloop.run(other.many(300)), uvloop.run(plain.many(300))) for _ in range(15))
    return statistics.median(its / usual for its, usual in pairs)


def idle_share(running, seconds=20):
    time.sleep(2)
    before = running.processor_s()
    time.sleep(seconds)
    return (running.processor_s() - before) / seconds


def password():
    with model_service(Steady()) as url, rig.heddled(url) as running:
        person = Caller(running.caller.port, running.command.add_admin())
        yield Target("throughput with a password, × a key", share_of(running.caller, person), 0.85)


def rules():
    with (
        model_service(Steady()) as url,
        rig.heddled(url) as a,
        rig.heddled(url, policies=RULES) as b,
    ):
        for running in (a, b):
            running.command("setting", "set", "price.scripted/one", "input=2 output=8")
            running.caller.text = "When are you open? I pay from NL91ABNA0417164300."
        yield Target(
            "throughput with redaction and a cap, × none", share_of(a.caller, b.caller), 0.85
        )


async def _dictate(_body, transport):
    """Five words a second, each of which is the moment that it is sent."""
    await asyncio.sleep(8 + random.random())
    transport.write(model.HEAD)
    for _ in range(_WORDS):
        transport.write(model.delta(content=f"at{time.monotonic():.6f}s "))
        await asyncio.sleep(0.2)
    await asyncio.sleep(2)
    transport.write(model.ending("stop"))


async def _chat_stream(line):
    return f"{await line.begin_chat()}/stream?after=0"


async def _api_stream(line):
    _, _, sent = await line.post()
    return f"/api/sessions/{sent['session_id']}/stream"


def word_delays(begin, count):
    """In seconds, for each word of `count` streams at once."""

    async def listen(caller):
        delays = {}
        async with caller.line() as line, asyncio.timeout(120):
            line.send("GET", await begin(line))
            while len(delays) < _WORDS:
                heard, now = await line.reader.readuntil(b"\n\n"), time.monotonic()
                # A page is sent the whole answer so far, so a word counts when first seen.
                for at in _WORD.findall(heard):
                    delays.setdefault(at, now - float(at))
        return delays.values()

    async def every(caller):
        async with caller.line() as line:  # what is loaded on first use is measured by `start`
            line.send("GET", await begin(line))
            await line.reader.readuntil(b"data:")
        return [*itertools.chain(*await asyncio.gather(*(listen(caller) for _ in range(count))))]

    with model_service(_dictate) as url, rig.heddled(url, channels=_BOTH) as running:
        return uvloop.run(every(Caller(running.caller.port, running.command.add_admin())))


def streams(count=500):
    for where, begin in (("a chat page", _chat_stream), ("the API", _api_stream)):
        cuts = statistics.quantiles(word_delays(begin, count), n=100)
        name = f"a word's delay to {where} with {count} streams, median ms"
        yield Target(name, cuts[49] * 1000, at_most=20)
        yield Target("the same, 99th percentile", cuts[98] * 1000, at_most=20)


def in_flight(count=2000):
    everyone, steady = asyncio.Barrier(count), Steady(delay=1)

    async def once_all_have_asked(body, transport):
        await everyone.wait()
        await steady(body, transport)

    with model_service(once_all_have_asked) as url, rig.heddled(url) as running:
        uvloop.run(running.caller.at_once(count))
        yield Target(f"{count:,} in flight, peak MB", running.memory_mb(peak=True), at_most=400)


def waiting(count=10_000):
    gated = [{"tool": "hours", "requires_approval": True}]
    with model_service(Steady()) as url, rig.heddled(url, policies=gated) as running:
        uvloop.run(running.caller.many(1000, until="waiting-approval"))
        before = running.memory_mb()
        uvloop.run(running.caller.many(count, until="waiting-approval"))
        yield Target(f"{count:,} more waiting, MB more", running.memory_mb() - before, at_most=10)
        yield Target("idle meanwhile, % of a core", idle_share(running) * 100, at_most=1)


def long_conversation():
    async def carry_on(line, turns, session=None):
        for _ in range(turns):
            session = (await line.turn(session_id=session))["session_id"]
        return session

    async def ratio(caller):
        async with caller.line() as line:
            long, late, early = await carry_on(line, 475), [], []
            for _ in range(50):
                early.append(await timed(line.turn(session_id=await carry_on(line, 4))))
                late.append(await timed(line.turn(session_id=long)))
        return statistics.median(late) / statistics.median(early)

    with model_service(Steady()) as url, rig.heddled(url) as running:
        yield Target("turn 500, × turn 5", uvloop.run(ratio(running.caller)), at_most=1.5)


def million():
    with model_service(Steady()) as url, rig.heddled(url) as empty, rig.heddled(url) as full:
        events = 0
        while events < 1_000_000:
            uvloop.run(full.caller.many(5000))
            with closing(sqlite3.connect(full.database)) as db:
                [(events,)] = db.execute("SELECT sum(last_seq) FROM sessions")
        yield Target(
            f"throughput with {events:,} events, × none", share_of(empty.caller, full.caller), 0.8
        )


def start():
    def seconds(work):
        began = time.perf_counter()
        return work(), time.perf_counter() - began

    def serving():
        running = rig.start(command, key)
        status, _, health = uvloop.run(running.caller.get("/api/health"))
        assert status == 200, health
        return running

    with model_service(Steady()) as url, rig.home(url) as command:
        key, starts = command("key", "add", "benchmark").stdout.strip(), []
        helps = [seconds(lambda: command("--help"))[1] for _ in range(5)]
        yield Target("heddled --help, s", statistics.median(helps), at_most=0.3)
        for _ in range(5):
            command.close()
            running, took = seconds(serving)
            starts.append(took)
        yield Target("start to serving, s", statistics.median(starts), at_most=2)
        before = running.memory_mb()
        with closing(Client(f"http://127.0.0.1:{running.caller.port}")) as browser:
            _, took = seconds(lambda: browser.get("/setup").raise_for_status())
        yield Target("the console's first page, s", took, at_most=1.5)
        yield Target("the console, MB more", running.memory_mb() - before, at_most=25)
        yield Target("idle, % of a core", idle_share(running) * 100, at_most=1)


def flood(messages=12_000):
    async def send_all(caller, statuses):
        left = iter(range(messages))

        async def sender():
            async with caller.line() as line:
                for _ in left:
                    status, head, _ = await line.post()
                    statuses[status, "retry-after" in head.lower()] += 1

        await asyncio.gather(*(sender() for _ in range(32)))

    def chat(person):
        page = person.post("/chat/helper", data={"text": "When are you open?"}).headers["location"]
        session = re.search(r"s_\w{20}", page)[0]
        person.wait_for(session, "turn.completed")
        [turn] = person.get(f"/api/sessions/{session}").json()["turns"]
        assert model.ANSWER in (turn["reply"] or ""), turn

    async def chat_meanwhile(running, person):
        statuses, waits = Counter(), []
        flooding = asyncio.create_task(send_all(running.caller, statuses))
        while not flooding.done():
            waits.append(await timed(asyncio.to_thread(chat, person)))
        await flooding
        return statuses, waits

    with model_service(Steady()) as url, rig.heddled(url, channels=_BOTH) as running:
        address = f"http://127.0.0.1:{running.caller.port}"
        with closing(Client(address, running.command.add_admin())) as person:
            chat(person)
            statuses, waits = uvloop.run(chat_meanwhile(running, person))
    assert set(statuses) <= {(202, False), (429, True)}, statuses
    yield Target(f"of {messages:,} messages, refused with Retry-After", statuses[429, True], 1)
    yield Target("a person's chat meanwhile, slowest answer in s", max(waits), at_most=2)


EVERY = (start, password, rules, streams, in_flight, waiting, long_conversation, flood, million)

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - {each.__name__ for each in EVERY}:
        sys.exit(f"There is no {min(unknown)}. There is: {', '.join(e.__name__ for e in EVERY)}.")
    rig.allow_many_connections()
    chosen = [each for each in EVERY if each.__name__ in sys.argv[1:]] or EVERY
    sys.exit(rig.report(itertools.chain.from_iterable(each() for each in chosen)))
