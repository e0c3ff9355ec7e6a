"""What a trigger relies on that has not been set up, and where under Settings to do so."""

from collections.abc import Iterator
from dataclasses import dataclass

from heddled.definitions.destinations import WHOLE_SECRET
from heddled.definitions.settings import Settings
from heddled.definitions.values import Destination, Trigger, Watcher
from heddled.net.mailboxes import find_mailbox, mailbox_problem
from heddled.record.errors import HeddledError

_ADDRESSES = {
    "slack": ("slack_webhook_url", "No Slack address is set up, so nothing will reach Slack."),
    "webhook": ("approval_webhook_url", "No webhook address is set up, so nothing will be posted."),
}


@dataclass(frozen=True)
class Need:
    sentence: str
    tab: str


_MAIL_SERVER = Need("No mail server is set up, so no mail can be sent.", "mail")


def needs_of(trigger: Trigger | None, settings: Settings) -> list[Need]:
    if trigger is None:
        return []
    found = [*_to_watch(trigger, settings)] if isinstance(trigger, Watcher) else []
    found += [need for each in trigger.deliver_to for need in _to_send(each, settings)]
    return list(dict.fromkeys(found))


def _to_watch(watcher: Watcher, settings: Settings) -> Iterator[Need]:
    if watcher.source != "mailbox":
        return
    account = watcher.config.get("account")
    if problem := mailbox_problem(settings, account):
        yield Need(problem, "mail")
    elif watcher.reply and not (
        settings.get("smtp_host") or find_mailbox(settings, account).reply_host
    ):
        yield _MAIL_SERVER


def _to_send(destination: Destination, settings: Settings) -> Iterator[Need]:
    if destination.way == "email":
        if not settings.get("smtp_host"):
            yield _MAIL_SERVER
        if not (destination.to or settings.get("alert_email") or settings.get("approval_email")):
            yield Need("There is no address to mail the result to.", "notices")
    elif not destination.to:
        setting, sentence = _ADDRESSES[destination.way]
        if not settings.get(setting):
            yield Need(sentence, "notices")
    elif secret := WHOLE_SECRET.fullmatch(destination.to):
        try:
            settings.secret(secret[1])
        except HeddledError:
            yield Need(f"The secret “{secret[1]}” is not set, or is tied to hosts.", "secrets")
