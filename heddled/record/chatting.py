"""People, places and posts in a chat app, as they are stored."""

from typing import Literal

from msgspec import Struct

AppName = Literal["telegram", "slack", "teams"]
APP_TITLES: dict[AppName, str] = {"telegram": "Telegram", "slack": "Slack", "teams": "Teams"}


class Person(Struct, frozen=True):
    id: str  # never reused, and unique in the whole app: put the workspace or tenant in front
    name: str  # only to show


class Place(Struct, frozen=True, omit_defaults=True):
    """Each person has a conversation of their own in each place."""

    chat: str
    thread: str = ""
    private: bool = False  # only the bot and one person can read it


class Button(Struct, frozen=True):
    label: str  # plain text, at most 60 characters
    value: str  # at most 64 bytes of ASCII. It comes back in a press.


class Link(Struct, frozen=True):
    label: str
    url: str


class Post(Struct, frozen=True, omit_defaults=True):
    """One message. The wire escapes it, so that it can mention nobody and previews nothing."""

    text: str
    markdown: bool = False  # a model's words, to be formatted if the app can. Else shown as it is.
    buttons: tuple[Button, ...] = ()  # only for an app that has them
    link: Link | None = None


class Chat(Struct, frozen=True):
    """Where a post goes, and for whom."""

    app: AppName
    bot: str
    place: Place
    person: str
    account: str | None  # it is sent only while the person is still linked to this
