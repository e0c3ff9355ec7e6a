"""Slack on loopback: the Web API, Socket Mode and files. It refuses what Slack documents refusing.

with Slack() as slack:
    slack.say("UANN", "Hello")             # a direct message
    slack.mention("UANN", "Hello")         # in a channel
    slack.press("UANN", slack.posted("Approval needed"), "Approve")
"""

import asyncio
import html
import json
import re
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count

from aiohttp import web

from heddled.record.clock import SystemClock

BOT_TOKEN, APP_TOKEN = "xoxb-1-2-loopback", "xapp-1-A0HEDDLED-3-loopback"
TEAM, BOT, CHANNEL = "T0ACME", "U0BOT", "C0OFFICE"
PEOPLE = {"UANN": "Ann Visser", "UBOB": "Bob Okafor", "UEVE": "Eve Stranger"}
PATIENCE_S = 20
SCOPE_FOR = {
    "auth.test": None,
    "apps.connections.open": None,
    "bots.info": "users:read",
    "users.info": "users:read",
    "chat.postMessage": "chat:write",
    "chat.postEphemeral": "chat:write",
    "chat.update": "chat:write",
    "conversations.open": "im:write",
    "conversations.list": "im:read",
    "conversations.history": "im:history",
    "files.info": "files:read",
    "files.getUploadURLExternal": "files:write",
    "files.completeUploadExternal": "files:write",
}


class Refused(Exception):
    def __init__(self, error, **more):
        self.reply = {"ok": False, "error": error, **more}


def need(condition, error):
    if not condition:
        raise Refused(error)


@dataclass
class Posted:
    channel: str
    thread: str
    ts: str
    text: str
    blocks: list = field(default_factory=list)
    only_for: str = ""
    file: tuple = ()

    @property
    def runs(self):
        rich = [block for block in self.blocks if block["type"] == "rich_text"]
        return [run for block in rich for part in block["elements"] for run in part["elements"]]

    @property
    def shown(self):
        notes = [b["elements"][0]["text"] for b in self.blocks if b["type"] == "context"]
        words = "".join(run["text"] for run in self.runs) or html.unescape(self.text)
        return "\n".join([words, *map(html.unescape, notes)])

    @property
    def buttons(self):
        rows = [block["elements"] for block in self.blocks if block["type"] == "actions"]
        return {html.unescape(button["text"]["text"]): button for row in rows for button in row}


class Slack:
    def __init__(self, clock=None):
        self.clock = clock or SystemClock()
        self.scopes = {"app_mentions:read", *filter(None, SCOPE_FOR.values())}
        self.posts, self.calls, self.files = [], [], {}
        self.unacknowledged, self.sockets = {}, []
        self.faults = []  # what a client did that it should not have
        self.connections = 0
        self._history, self._tickets, self._failures, self._allowance = {}, set(), {}, {}
        self._numbers, self._changed = count(1), threading.Condition()

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._run(self._start())
        self.values = {"app_token": APP_TOKEN, "bot_token": BOT_TOKEN, "address": f"{self.url}/api"}
        return self

    def __exit__(self, *_):
        self.hang_up()
        self._run(self._runner.cleanup())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    # What people do

    def say(self, user, text, files=None, **more):
        """`text` is as Slack sends it, with its markup and entities."""
        event = self._event("message", user, f"D{user}", text, files) | {"channel_type": "im"}
        event |= more
        if "thread_ts" not in event:
            stored = {k: v for k, v in event.items() if k not in ("channel", "channel_type")}
            self._history.setdefault(event["channel"], []).append(stored)
        return self.deliver(event)

    def mention(self, user, text, files=None, **more):
        event = self._event("app_mention", user, CHANNEL, f"<@{BOT}> {text}", files)
        return self.deliver(event | more)

    def deliver(self, event):
        self.offer("events_api", {"type": "event_callback", "team_id": TEAM, "event": event})
        return event

    def press(self, user, post, label):
        message = {"ts": post.ts, "text": post.text, "blocks": post.blocks, "bot_id": "B0BOT"}
        self.offer(
            "interactive",
            {
                "type": "block_actions",
                "team": {"id": TEAM},
                "user": {"id": user, "name": user[1:].lower(), "team_id": TEAM},
                "channel": {"id": post.channel, "name": "somewhere"},
                "message": message | ({"thread_ts": post.thread} if post.thread else {}),
                "actions": [post.buttons[label] | {"action_ts": self._ts()}],
            },
        )

    # What Slack does

    def offer(self, kind, payload):
        """Offered again on each new connection until it is acknowledged, or `give_up`."""
        envelope = {"type": kind, "envelope_id": f"e{next(self._numbers)}", "payload": payload}

        async def offer():
            self.unacknowledged[envelope["envelope_id"]] = envelope
            for socket in self.sockets[-1:]:
                with suppress(ConnectionError):
                    await socket.send_json(envelope)

        self._run(offer())

    def give_up(self):
        self.unacknowledged.clear()

    def warn(self, reason="refresh_requested"):
        self._run(self.sockets[-1].send_json({"type": "disconnect", "reason": reason}))

    def hang_up(self, most=None):
        for socket in self.sockets[:most]:
            self._run(socket.close())

    def fail(self, method, error):
        """The next call gets an error's name, or 429 with this many seconds to wait."""
        self._failures[method] = error

    # What a test sees

    def until(self, condition):
        with self._changed:
            found = self._changed.wait_for(condition, PATIENCE_S)
        assert found, f"It never came about. Posted: {[p.shown for p in self.posts]} {self.faults}"
        return found

    def posted(self, words):
        return self.until(lambda: [post for post in self.posts if words in post.shown])[-1]

    def settled(self):
        self.until(lambda: not self.unacknowledged)

    # The server

    def _run(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result(PATIENCE_S)

    def _notify(self):
        with self._changed:
            self._changed.notify_all()

    def _ts(self):
        return f"{self.clock.now() // 1000}.{next(self._numbers):06}"

    def _event(self, kind, user, channel, text, files):
        event = {"type": kind, "user": user, "channel": channel, "text": text, "ts": self._ts()}
        for name, content in (files or {}).items():
            self.files[key := f"F{next(self._numbers)}"] = {"name": name, "content": content}
            event.setdefault("files", []).append({"id": key, "name": name, "size": len(content)})
        return event | ({"subtype": "file_share"} if files and kind == "message" else {})

    async def _start(self):
        app = web.Application(client_max_size=60_000_000)
        app.router.add_post("/api/{method}", self._api)
        app.router.add_get("/link", self._socket)
        app.router.add_get("/files/{id}", self._download)
        app.router.add_post("/upload/{id}", self._upload)
        app.router.add_get("/sign-in", self._sign_in)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"

    async def _socket(self, request):
        if request.query.get("ticket") not in self._tickets:
            raise web.HTTPUnauthorized
        self._tickets.remove(request.query["ticket"])
        socket = web.WebSocketResponse(timeout=0.2)
        await socket.prepare(request)
        waiting = list(self.unacknowledged.values())
        # Listed before it is greeted: a test goes on as soon as the client has heard the hello.
        self.sockets.append(socket)
        self.connections += 1
        try:
            await socket.send_json({"type": "hello", "num_connections": len(self.sockets)})
            for envelope in waiting:
                await socket.send_json(envelope | {"retry_attempt": 1, "retry_reason": "timeout"})
            self._notify()
            async for frame in socket:
                self.unacknowledged.pop(frame.json()["envelope_id"], None)
                self._notify()
        finally:
            self.sockets.remove(socket)
            self._notify()
        return socket

    async def _download(self, request):
        if request.headers.get("Authorization") != f"Bearer {BOT_TOKEN}":
            raise web.HTTPFound("/sign-in")
        file = self.files[request.match_info["id"]]
        if file.get("locked"):
            raise web.HTTPFound("/sign-in")
        return web.Response(body=file["content"])

    async def _sign_in(self, _):
        return web.Response(text="<h1>Sign in</h1>", content_type="text/html")

    async def _upload(self, request):
        file, content = self.files[request.match_info["id"]], await request.read()
        if len(content) != file["length"]:
            raise web.HTTPBadRequest
        file["content"] = content
        return web.Response(text=f"OK - {len(content)}")

    async def _api(self, request):
        method, given = request.match_info["method"], dict(await request.post())
        self.calls.append(method)
        try:
            self._admit(method, request.headers.get("Authorization"))
            reply = {"ok": True, **getattr(self, "_" + method.replace(".", "_"))(given)}
        except Refused as refusal:
            reply = refusal.reply
        finally:
            self._notify()
        return web.json_response(reply, headers={"X-OAuth-Scopes": ",".join(self.scopes)})

    def _admit(self, method, authorization):
        need(method in SCOPE_FOR, "unknown_method")
        need(authorization in (f"Bearer {BOT_TOKEN}", f"Bearer {APP_TOKEN}"), "invalid_auth")
        is_app = authorization == f"Bearer {APP_TOKEN}"
        need(is_app == (method == "apps.connections.open"), "not_allowed_token_type")
        if SCOPE_FOR[method] not in (None, *self.scopes):
            raise Refused("missing_scope", needed=SCOPE_FOR[method])
        failure = self._failures.pop(method, None)
        if isinstance(failure, int):
            raise web.HTTPTooManyRequests(headers={"Retry-After": str(failure)})
        need(not failure, failure)

    def _auth_test(self, _):
        return {"team": "Acme", "team_id": TEAM, "user_id": BOT, "bot_id": "B0BOT"}

    def _bots_info(self, given):
        need(given.get("bot") == "B0BOT", "bot_not_found")
        return {"bot": {"id": "B0BOT", "name": "Office helper", "app_id": "A0HEDDLED"}}

    def _users_info(self, given):
        need(given["user"] in PEOPLE, "user_not_found")
        return {"user": {"id": given["user"], "real_name": PEOPLE[given["user"]]}}

    def _apps_connections_open(self, _):
        self._tickets.add(ticket := f"t{next(self._numbers)}")
        return {"url": f"ws{self.url[4:]}/link?ticket={ticket}"}

    def _conversations_open(self, given):
        need(given["users"] in PEOPLE, "user_not_found")
        return {"channel": {"id": f"D{given['users']}"}}

    def _conversations_list(self, given):
        need(given.get("types") == "im", "missing_scope")
        return _page("channels", [{"id": chat} for chat in self._history], given)

    def _conversations_history(self, given):
        all_of_it = reversed(self._history.get(given["channel"], []))
        since = [each for each in all_of_it if float(each["ts"]) > float(given["oldest"])]
        return _page("messages", since, given)

    def _chat_postMessage(self, given):
        post = self._checked(given)
        if (given.get("unfurl_links"), given.get("unfurl_media")) != ("false", "false"):
            self.faults.append("A preview would fetch its links.")
        # One a second, with a short burst allowed.
        free_at = max(self._allowance.get(post.channel, 0), self.clock.now() - 2000)
        if free_at > self.clock.now():
            self.faults.append("More than a message a second.")
            raise web.HTTPTooManyRequests(headers={"Retry-After": "1"})
        self._allowance[post.channel] = free_at + 1000
        self.posts.append(post)
        if post.channel != CHANNEL:  # an app hears its own direct messages
            echo = {"type": "message", "user": BOT, "bot_id": "B0BOT", "text": post.text}
            self._history.setdefault(post.channel, []).append(echo | {"ts": post.ts})
        return {"channel": post.channel, "ts": post.ts}

    def _chat_postEphemeral(self, given):
        need(given.get("user") in PEOPLE, "user_not_in_channel")
        post = self._checked(given)
        post.only_for = given["user"]
        self.posts.append(post)
        return {"message_ts": post.ts}

    def _chat_update(self, given):
        new = self._checked(given)
        old = [p for p in self.posts if (p.channel, p.ts) == (new.channel, given.get("ts"))]
        need(old, "message_not_found")
        old[0].text, old[0].blocks = new.text, new.blocks
        return {}

    def _files_info(self, given):
        need(given["file"] in self.files, "file_not_found")
        file = {"url_private_download": f"{self.url}/files/{given['file']}"}
        return {"file": file | self.files[given["file"]].get("info", {})}

    def _files_getUploadURLExternal(self, given):
        need(given.get("filename") and int(given["length"]) > 0, "invalid_arguments")
        key = f"F{next(self._numbers)}"
        self.files[key] = {"name": given["filename"], "length": int(given["length"])}
        return {"file_id": key, "upload_url": f"{self.url}/upload/{key}"}

    def _files_completeUploadExternal(self, given):
        [named] = json.loads(given["files"])
        file = self.files.get(named["id"], {})
        need("content" in file, "file_not_found")
        post = self._checked({**given, "channel": given.get("channel_id"), "text": file["name"]})
        post.file = (file["name"], file["content"])
        self.posts.append(post)
        return {}

    def _checked(self, given):
        text, blocks = given.get("text", ""), json.loads(given.get("blocks", "[]"))
        need(given.get("channel") in (CHANNEL, *(f"D{u}" for u in PEOPLE)), "channel_not_found")
        try:
            need(text or blocks, "no_text")
            need(len(text) <= 4000, "msg_too_long")
            need(len(given.get("blocks", "")) <= 13_000, "msg_blocks_too_long")
            need(len(blocks) <= 50 and all(map(_valid, blocks)), "invalid_blocks")
        except Refused as refusal:
            self.faults.append(refusal.reply["error"])
            raise
        if re.search("<[@!#]", text):
            self.faults.append(f"It mentions somebody: {text}")
        return Posted(given["channel"], given.get("thread_ts", ""), self._ts(), text, blocks)


def _page(name, things, given):
    """Two at a time: Slack may give fewer than were asked for."""
    start = int(given.get("cursor", 0))
    more = str(start + 2) if len(things) > start + 2 else ""
    return {name: things[start : start + 2], "response_metadata": {"next_cursor": more}}


def _valid(block):
    parts = block["elements"]
    if block["type"] == "actions":
        distinct = len({button["action_id"] for button in parts}) == len(parts)
        short = all(0 < len(b["text"]["text"]) <= 75 and len(b["value"]) <= 2000 for b in parts)
        return 0 < len(parts) <= 25 and distinct and short
    if block["type"] == "context":
        return 0 < len(parts) <= 10 and all(0 < len(part["text"]) <= 3000 for part in parts)
    kinds = ("rich_text_section", "rich_text_quote", "rich_text_preformatted")
    runs = [run for part in parts for run in part["elements"]]
    return (
        block["type"] == "rich_text"
        and all(part["type"] in kinds and part["elements"] for part in parts)
        and all(run["type"] in ("text", "link") and run["text"] for run in runs)
        and all({"bold", "italic", "strike", "code"} >= set(run.get("style", ())) for run in runs)
    )
