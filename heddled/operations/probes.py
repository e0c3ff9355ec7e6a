"""Tests that really do the thing, with the settings as saved, and say how it went."""

import asyncio
from collections.abc import Awaitable
from dataclasses import dataclass

import msgspec

from heddled.channels import webhook
from heddled.channels.posting import post
from heddled.definitions.setting_values import split_addresses
from heddled.definitions.settings import Settings
from heddled.models.protocol import PictureMessage, Prompt, Unheard, UserMessage
from heddled.net.imap import MailFolder
from heddled.net.mail import Mail, send_mail
from heddled.net.mailboxes import find_mailbox
from heddled.operations.findings import Finding
from heddled.operations.telemetry import traces
from heddled.operations.telemetry.spans import Span, id_of
from heddled.record.clock import as_datetime
from heddled.record.errors import BadInput, HeddledError, Unavailable
from heddled.record.ids import new_id
from heddled.record.money import format_euros
from heddled.record.scrubbing import Scrubber
from heddled.record.sealing import hash_token
from heddled.store import accounts
from heddled.tools import web_search
from heddled.turns.engine import Engine

PATIENCE_S = 45
_MOST_TOKENS = 200
_ON_THE_CARD = "4719"
_PROMPT = Prompt("This is a test of the connection.", (UserMessage("Reply with just: OK"),))


@dataclass(frozen=True)
class Probes:
    engine: Engine
    settings: Settings
    by: str

    async def model(self, model: str) -> Finding:
        return await self._judged(self._ask(model))

    async def mail(self, to: str) -> Finding:
        return await self._judged(self._send_mail(to, "Heddled can send mail."))

    async def approval_mail(self) -> Finding:
        to = self.settings.get("approval_email") or ""
        return await self._judged(self._send_mail(to, "Requests for approval will arrive here."))

    async def alert_mail(self) -> Finding:
        to = self.settings.get("alert_email") or self.settings.get("approval_email") or ""
        return await self._judged(self._send_mail(to, "News of failures will arrive here."))

    async def mailbox(self, name: str, reply_to: str = "") -> Finding:
        return await self._judged(self._open_mailbox(name, reply_to))

    async def webhook(self) -> Finding:
        return await self._judged(self._post_to_webhook())

    async def slack(self) -> Finding:
        return await self._judged(self._post_to_slack())

    async def key(self, pasted: str) -> Finding:
        key = pasted.strip().removeprefix("Bearer ").strip()
        account = await self.engine.store.read(accounts.with_credential, hash_token(key))
        if account is None:
            return Finding(False, "That key is not known here. Check that all of it was copied.")
        if account.suspended:
            return Finding(False, f"That is the key {account.name}, which has been revoked.")
        return Finding(True, f"That is the key {account.name}, and it works for {account.env}.")

    async def collector(self) -> Finding:
        return await self._judged(self._send_span())

    async def search(self) -> Finding:
        return await self._judged(self._search())

    async def sight(self) -> Finding:
        return await self._judged(self._show_card())

    async def _search(self) -> str:
        engine = self.engine
        hits = await web_search.search(engine.outbound, engine.clock, self.settings, "weather")
        if not hits:
            raise Unavailable("The service answered, but found nothing for “weather”.")
        return f"A search for “weather” worked. The first result is “{hits[0].title}”."

    async def _show_card(self) -> str:
        from heddled.workspace.reading.pictures import card_showing

        if not (model := self.settings.get("picture_model")):
            raise BadInput("Fill in a model to test first.")
        asked = PictureMessage("Which number is this?", pictures=(card_showing(_ON_THE_CARD),))
        reply = await self.engine.models.answer(
            model, Prompt("", (asked,)), Unheard(), self.settings, allowance=_MOST_TOKENS * 5
        )
        if _ON_THE_CARD not in "".join(filter(str.isdigit, reply.text)):
            raise Unavailable(f"{model} answered, but did not read the number in a test picture.")
        cost = f" The test cost {format_euros(reply.cost)}." if reply.cost else ""
        return f"{model} read the number in a test picture.{cost}"

    async def _send_span(self) -> str:
        name, now = new_id("test"), self.engine.clock.now()
        span = Span(id_of(name, 16), id_of(name), None, "test", "INTERNAL", now, now, {})
        await traces.send(self.engine.outbound, self.settings, [span])
        return "The collector took a span called “test”."

    async def _judged(self, work: Awaitable[str]) -> Finding:
        try:
            async with asyncio.timeout(PATIENCE_S):
                return Finding(True, await work)
        except TimeoutError:
            return Finding(False, f"No answer came within {PATIENCE_S} seconds.")
        except HeddledError as error:
            # A server that refuses a key or a password often repeats it.
            return Finding(False, Scrubber(self.settings.sensitive_values()).text(str(error))[:600])

    async def _ask(self, model: str) -> str:
        reply = await self.engine.models.answer(
            model, _PROMPT, Unheard(), self.settings, allowance=_MOST_TOKENS
        )
        if reply.cost is None:
            return f"{model} answered. Its price is not known, so add one before you cap its cost."
        cost = format_euros(reply.cost) if reply.cost else "nothing"
        return f"{model} answered. The test cost {cost}."

    async def _send_mail(self, to: str, meaning: str) -> str:
        if not self.settings.get("smtp_host"):
            raise BadInput("There is no mail server yet. Fill one in on the Mail tab.")
        if not (addresses := split_addresses(to)):
            raise BadInput("Fill in an address to send the test to.")
        mail = Mail(tuple(addresses), "Test from Heddled", self._text(meaning) + "\n")
        await send_mail(self.settings, mail, self.engine.tokens)
        return f"The mail server took a test mail for {', '.join(addresses)}. Look for it there."

    async def _open_mailbox(self, name: str, reply_to: str) -> str:
        mailbox, tokens = find_mailbox(self.settings, name), self.engine.tokens
        async with MailFolder(mailbox, "INBOX", tokens) as inbox:
            mails = "1 mail" if inbox.count == 1 else f"{inbox.count:,} mails"
        found = f"Signed in as {mailbox.login.user}. The inbox holds {mails}."
        if not reply_to:
            return found
        mail = Mail((reply_to,), "Test from Heddled", self._text("Replies will look like this."))
        try:
            await send_mail(self.settings, mail, tokens, account=name)
        except HeddledError as error:
            raise Unavailable(f"Reading works, but replying does not. {error}") from error
        return f"{found} A test reply is on its way to {reply_to}."

    async def _post_to_webhook(self) -> str:
        engine, text = self.engine, self._notice("approval_webhook_url")
        body = msgspec.json.encode({"type": "test", "text": text})
        now = as_datetime(engine.clock.now())
        await webhook.post_signed(
            new_id("test"), body, engine.outbound, self.settings, engine.vault.key, now
        )
        return "The webhook took a signed notice of the type “test”."

    async def _post_to_slack(self) -> str:
        body = msgspec.json.encode({"text": self._notice("slack_webhook_url"), "mrkdwn": False})
        await post(self.engine.outbound, self.settings, "slack_webhook_url", body, {})
        return "Slack took a test message. Look for it in the channel."

    def _notice(self, setting: str) -> str:
        if not self.settings.get(setting):
            raise BadInput("There is no address to send it to yet. Fill one in first.")
        return self._text("Requests for approval will arrive here.")

    def _text(self, meaning: str) -> str:
        return f"This is a test from Heddled, sent by {self.by}. {meaning} Nothing needs doing."
