"""Telegram's Bot API on loopback. It refuses what Telegram documents refusing.

with Telegram() as telegram:
    telegram.say(ANN, "Hello")             # in her chat with the bot
    telegram.say(ANN, f"@{BOT} Hello", chat=GROUP)
    telegram.press(ANN, telegram.posts[-1], "Approve")
"""

import email
import email.policy
import re
import threading
from dataclasses import dataclass
from itertools import count
from xml.etree import ElementTree

from heddled.record.clock import SystemClock
from tests.support.far_end import Answer, FarEnd

BOT_ID, BOT = 7_000_000_001, "office_helper_bot"
TOKEN = f"{BOT_ID}:AAloopback-loopback_loopback-loopback"
ANN, BOB, EVE, GROUP = 5_000_000_001, 5_000_000_002, 5_000_000_003, -4_000_000_001
PEOPLE = {ANN: "Ann Visser", BOB: "Bob Okafor", EVE: "Eve Stranger"}
_TAGS = {"b", "i", "u", "s", "a", "code", "pre", "blockquote"}


class Refused(Exception):
    def __init__(self, status, description, **parameters):
        reply = {"ok": False, "error_code": status, "description": description}
        self.answer = Answer(status, reply | ({"parameters": parameters} if parameters else {}))


@dataclass
class Posted:
    id: int
    chat: int
    shown: str
    markup: str = ""
    buttons: dict | None = None
    file: tuple = ()


class Telegram:
    def __init__(self, clock=None):
        self.clock = clock or SystemClock()
        self.posts, self.toasts, self.calls = [], [], []
        self.faults = []  # what a client did that it should not have
        self.unconfirmed, self.started, self.moved = [], set(), {}
        self.webhook = ""
        self._files, self._failures, self._allowance, self._presses = {}, {}, {}, set()
        self._numbers, self._changed = count(1), threading.Condition()
        self._poll = None
        self._server = FarEnd()
        self._server.answer(self._serve)
        self.values = {"token": TOKEN, "address": self._server.url}

    def __enter__(self):
        self._server.__enter__()
        return self

    def __exit__(self, *_):
        with self._changed:
            self._poll = None
            self._changed.notify_all()
        self._server.__exit__()

    # What people do

    def say(self, user, text, files=None, chat=None, **more):
        self.started.add(chat or user)
        message = self._message(next(self._numbers), chat or user) | {"from": _user(user)}
        for name, content in (files or {}).items():
            self._files[key := f"file{next(self._numbers)}"] = content
            message["document"] = {"file_id": key, "file_name": name, "file_size": len(content)}
        return self.offer(message=message | {"caption" if files else "text": text} | more)

    def press(self, user, post, label):
        self._presses.add(press := str(next(self._numbers)))
        under = self._message(post.id, post.chat) | {"text": post.shown}
        query = {"id": press, "from": _user(user), "message": under, "data": post.buttons[label]}
        return self.offer(callback_query=query)

    # What Telegram does

    def offer(self, **update):
        with self._changed:
            self.unconfirmed.append({"update_id": next(self._numbers), **update})
            self._changed.notify_all()
        return update

    def fail(self, method, error):
        """The next call gets a `Refused`, or 429 with this many seconds to wait."""
        slow_down = Refused(429, f"Too Many Requests: retry after {error}", retry_after=error)
        self._failures[method] = slow_down if isinstance(error, int) else error

    # What a test sees

    def posted(self, words):
        with self._changed:
            return self._changed.wait_for(lambda: [p for p in self.posts if words in p.shown], 20)

    # The server

    def _message(self, number, chat):
        kind = "private" if chat > 0 else "group"
        now = self.clock.now() // 1000
        return {"message_id": number, "date": now, "chat": {"id": chat, "type": kind}}

    def _serve(self, request):
        download, token, rest = re.fullmatch(r"(/file)?/bot([^/]*)/(.*)", request.path).groups()
        with self._changed:
            self.calls.append(rest)
            try:
                if token != TOKEN:
                    raise Refused(401, "Unauthorized")
                if download:
                    return Answer(body=self._files[rest.removeprefix("documents/")])
                if rest in self._failures:
                    raise self._failures.pop(rest)
                if not hasattr(self, f"_{rest}"):
                    raise Refused(404, "Not Found")
                result = getattr(self, f"_{rest}")(_given(request))
                return Answer(json={"ok": True, "result": result})
            except Refused as refusal:
                return refusal.answer

    def _need(self, condition, description):
        if not condition:
            self.faults.append(description)
            raise Refused(400, f"Bad Request: {description}")

    def _getMe(self, _):
        return {"id": BOT_ID, "is_bot": True, "first_name": "Office helper", "username": BOT}

    def _getWebhookInfo(self, _):
        return {"url": self.webhook, "pending_update_count": len(self.unconfirmed)}

    def _getUpdates(self, given):
        if self.webhook:
            raise Refused(409, "Conflict: can't use getUpdates method while webhook is active")
        self._poll = mine = object()
        self._changed.notify_all()
        self.unconfirmed = [u for u in self.unconfirmed if u["update_id"] >= given["offset"]]
        self._changed.wait_for(lambda: self.unconfirmed or self._poll is not mine, given["timeout"])
        if self._poll is not mine:
            raise Refused(409, "Conflict: terminated by other getUpdates request")
        return self.unconfirmed[:100]

    def _getFile(self, given):
        self._need(given["file_id"] in self._files, "invalid file_id")
        self._need(len(self._files[given["file_id"]]) <= 20 * 2**20, "file is too big")
        return {"file_id": given["file_id"], "file_path": f"documents/{given['file_id']}"}

    def _sendMessage(self, given):
        rows = given.get("reply_markup", {}).get("inline_keyboard", ())
        buttons = {key["text"]: key["callback_data"] for row in rows for key in row}
        self._need(all(0 < len(d.encode()) <= 64 for d in buttons.values()), "BUTTON_DATA_INVALID")
        shown = self._parsed(given)
        return self._post(given, shown, markup=given["text"], buttons=buttons)

    def _sendDocument(self, given):
        name, content = given["document"]
        if not content:
            raise Refused(400, "Bad Request: file must be non-empty")
        return self._post(given, name, file=(name, content))

    def _editMessageText(self, given):
        old = [p for p in self.posts if (p.chat, p.id) == (given["chat_id"], given["message_id"])]
        self._need(old, "message to edit not found")
        old[0].shown, old[0].buttons = self._parsed(given), {}
        return True

    def _answerCallbackQuery(self, given):
        self._need(given["callback_query_id"] in self._presses, "query ID is invalid")
        self._need(len(given["text"]) <= 200, "MESSAGE_TOO_LONG")
        self._presses.remove(given["callback_query_id"])
        self.toasts.append(given["text"])
        return True

    def _post(self, given, shown, **more):
        chat, now = int(given["chat_id"]), self.clock.now()
        if chat in self.moved:
            said = "Bad Request: group chat was upgraded to a supergroup chat"
            raise Refused(400, said, migrate_to_chat_id=self.moved[chat])
        if chat not in (*self.started, *self.moved.values()):
            raise Refused(403, "Forbidden: bot can't initiate conversation with a user")
        # One a second to a person and twenty a minute to a group, with a short burst allowed.
        gap = 1000 if chat > 0 else 3000
        if (free_at := max(self._allowance.get(chat, 0), now - 2 * gap)) > now:
            self.faults.append("Too many messages to one chat.")
            raise Refused(429, "Too Many Requests: retry after 3", retry_after=3)
        self._allowance[chat] = free_at + gap
        self.posts.append(Posted(next(self._numbers), chat, shown, **more))
        self._changed.notify_all()
        return self._message(self.posts[-1].id, chat)

    def _parsed(self, given):
        self._need(given.get("parse_mode") == "HTML", "unsupported parse_mode")
        try:
            root = ElementTree.fromstring(f"<message>{given['text']}</message>")
        except ElementTree.ParseError as error:
            self._need(False, f"can't parse entities: {error}")
        self._need({tag.tag for tag in root.iter()} <= {*_TAGS, "message"}, "unsupported start tag")
        shown = "".join(root.itertext())
        self._need(shown.strip(), "message text is empty")
        self._need(len(shown.encode("utf-16-le")) <= 2 * 4096, "message is too long")
        if not given.get("link_preview_options", {}).get("is_disabled"):
            self.faults.append("A preview would fetch its links.")
        outside_code = re.sub(r"<(code|pre)>.*?</\1>", "", given["text"], flags=re.DOTALL)
        if re.search(r'(?<![\w/.])@\w{5}|href="tg:', outside_code):
            self.faults.append(f"It mentions somebody: {given['text']}")
        return shown


def _user(user):
    first, last = PEOPLE[user].split()
    return {"id": user, "is_bot": False, "first_name": first, "last_name": last}


def _given(request):
    kind = request.headers["content-type"]
    if kind == "application/json":
        return request.json
    head = f"Content-Type: {kind}\r\n\r\n".encode()
    given = {}
    for part in email.message_from_bytes(head + request.body, policy=email.policy.HTTP).walk():
        if name := part.get_param("name", header="content-disposition"):
            content, file = part.get_payload(decode=True), part.get_filename()
            given[name] = (file, content) if file else content.decode()
    return given
