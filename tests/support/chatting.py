"""Ann, Bob and Eve in a chat app, with the same verbs in all three. Eve has no account."""

import re
from dataclasses import dataclass
from html import escape

from heddled.store import bots
from tests.support import slack_server, teams_server, telegram_server
from tests.support.browser import Forms, words

SETTINGS = "/settings/chat-apps"


class Chatting:
    prefix, has_buttons = "/", True

    def __init__(self, heddled, server):
        self.heddled, self.server = heddled, server
        self._seen = set()

    def add_bot(self, **changed):
        values = {"app": self.app, "agent": "helper", "form": f"new-{self.app}"}
        admin = Forms(self.heddled).sign_in()
        return admin.submit(SETTINGS, **values, **(self.server.values | changed))

    def open(self, *people):
        assert "It works." in words(self.add_bot())
        for name in people:
            self.link(name)
        return self

    def code_for(self, name):
        page = Forms(self.heddled).sign_in(name).submit("/account", "/account/chat-apps/code")
        return re.search(r"[/!]link (\w{5}-\w{5})", page.text)[1]

    def link(self, name):
        self.command(name, f"link {self.code_for(name)}")
        self.hears(f"You are {name} in Heddled")

    def command(self, name, text):
        return self.say(name, self.prefix + text)

    @property
    def bot(self):
        every = self.heddled.run(self.heddled.services.store.read(bots.every))
        return next(bot for bot in every if bot.app == self.app)

    @property
    def posts(self):
        return self.server.posts

    @property
    def shown(self):
        return [post.shown for post in self.posts]

    def until(self, condition, step=0.5):
        """Meanwhile the clock runs fast, as messages are sent at a pace."""
        return self.heddled.skip_until(
            condition, step, lambda: f"Shown: {self.shown} {self.server.faults}"
        )

    def hears(self, text):
        """The first post with these words that has not been returned before."""
        post, *_ = self.until(
            lambda: [p for p in self.posts if text in p.shown and id(p) not in self._seen]
        )
        self._seen.add(id(post))
        return post

    def restart(self, meanwhile=lambda: None):
        self.heddled.__exit__()
        try:
            meanwhile()
        finally:
            self.heddled.__enter__()


class InTelegram(Chatting):
    app, stand_in = "telegram", telegram_server.Telegram

    def say(self, name, text, files=None):
        return self.server.say(self._id(name), text, files)

    def say_in_group(self, name, text):
        group, bot = telegram_server.GROUP, telegram_server.BOT
        return self.server.say(self._id(name), f"@{bot} {text}", chat=group)

    def deliver_again(self, update):
        self.server.offer(**update)

    def press(self, name, post, label):
        """Returns what they are told."""
        told = len(self.server.toasts)
        self.server.press(self._id(name), post, label)
        return self.until(lambda: self.server.toasts[told:])[0]

    def is_only_for(self, name, post):
        return post.chat == self._id(name)

    def slow_down(self, seconds):
        self.server.fail("sendMessage", seconds)

    def _id(self, name):
        return getattr(telegram_server, name.upper())


class InSlack(Chatting):
    app, stand_in, prefix = "slack", slack_server.Slack, "!"

    def say(self, name, text, files=None):
        return self.server.say(f"U{name.upper()}", escape(text, quote=False), files)

    def say_in_group(self, name, text):
        return self.server.mention(f"U{name.upper()}", text, thread_ts="1799398000.000001")

    def deliver_again(self, event):
        self.server.deliver(event)

    def press(self, name, post, label):
        told, before = len(self.posts), post.shown
        self.server.press(f"U{name.upper()}", post, label)
        self.server.settled()
        whispers = [each.shown for each in self.posts[told:] if each.only_for]
        return whispers[0] if whispers else post.shown.removeprefix(before).strip()

    def is_only_for(self, name, post):
        return post.channel == f"DU{name.upper()}"

    def slow_down(self, seconds):
        self.server.fail("chat.postMessage", seconds)


@dataclass
class Reply:
    shown: str


class InTeams(Chatting):
    app, stand_in, has_buttons = "teams", teams_server.Teams, False

    def __init__(self, heddled, server):
        super().__init__(heddled, server)
        self._replies = []

    @property
    def posts(self):
        return [*self._replies, *self.server.cards]

    def say(self, name, text):
        markup = f"<at>{teams_server.NAME}</at>&nbsp;{escape(text)}\n"
        self.deliver_again(body := self.server.delivery(name, markup))
        return body

    say_in_group = say

    def deliver_again(self, body):
        self.server.callback = f"{self.heddled.url}/chat-apps/{self.bot.id}"
        if (shown := self.server.shown(self.server.post(body))) != "Got it.":
            self._replies.append(Reply(shown))

    def slow_down(self, seconds):
        self.server.failures.append(teams_server.Answer(429, headers={"Retry-After": seconds}))


APPS = {each.app: each for each in (InTelegram, InSlack, InTeams)}
