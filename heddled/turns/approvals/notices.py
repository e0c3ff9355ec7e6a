"""Who is told of a request, and whose notice carries a link that can decide it."""

from collections.abc import Collection, Iterator

from msgspec import structs

from heddled.definitions.setting_values import split_addresses
from heddled.definitions.settings import Settings
from heddled.policies.signing import Decider, why_not_approve
from heddled.record.approvals import Via
from heddled.record.chatting import APP_TITLES
from heddled.record.events import ApprovalRequested
from heddled.record.ids import new_id
from heddled.record.sealing import Key, hash_token
from heddled.store import accounts, jobs, outbox
from heddled.store.accounts import Account
from heddled.store.outbox import Notice
from heddled.turns.approvals import in_chat
from heddled.turns.engine import NOTICE_JOB
from heddled.turns.scene import Scene

# With spaces, so that no username can ever be one of them.
_SHARED = {
    "webhook": ("approval_webhook_url", "the approval webhook"),
    "slack": ("slack_webhook_url", "the Slack channel"),
}
_VIA: dict[str, Via] = {"webhook": "webhook_link", "slack": "slack_link", "email": "email_link"}


def link_token(key: Key, notice_id: str) -> str:
    """Made again for each attempt to deliver, so that only its hash is ever stored."""
    return key.hash(f"approval link {notice_id}")


def decider_of(notice: Notice, account: Account | None) -> Decider:
    role = account.role if account else None
    return Decider(notice.recipient, _VIA[notice.adapter], role, notice.adapter in _SHARED)


def announce(
    scene: Scene, request: ApprovalRequested, *, reminder: bool, signed: Collection[str] = ()
) -> None:
    """Fills the outbox in the transaction that makes the request, so no notice is ever lost."""
    for notice, account in _recipients(scene, request):
        if notice.recipient in signed:
            continue
        decides = _link_decides(notice, account, request, scene.session.caller)
        link_hash = hash_token(link_token(scene.engine.vault.key, notice.id)) if decides else None
        outbox.add(scene.conn, structs.replace(notice, link_hash=link_hash, reminder=reminder))
        jobs.add(scene.conn, NOTICE_JOB, notice.id, scene.journal.now)


def _link_decides(
    notice: Notice, account: Account | None, request: ApprovalRequested, caller: str | None
) -> bool:
    """Never in a bot's notice: there it matters who presses, or who signs in."""
    if notice.adapter in APP_TITLES and notice.address is not None:
        return False
    return why_not_approve(decider_of(notice, account), request.demands, caller, ()) is None


def _recipients(
    scene: Scene, request: ApprovalRequested
) -> Iterator[tuple[Notice, Account | None]]:
    """A way that is named but not set up gets a notice too, which fails in plain sight."""
    named, settings = request.adapters, scene.settings

    def notice(adapter: str, to: str, account: bool = False, address: str | None = None) -> Notice:
        # The id starts with the session's, so a worker for one conversation takes its notices too.
        notice_id = new_id(f"{scene.session.id}_n")
        return Notice(notice_id, request.approval_id, adapter, to, account, address)

    everywhere = not named or "*" in named
    by_bot = list(in_chat.readers(scene, request))
    for reader in by_bot:
        yield notice(*reader), None
    unmet = {*named} - {reader.app for reader in by_bot}
    for app in sorted(unmet & {"telegram", "teams"}):
        yield notice(app, "the approvers", address=""), None
    for adapter, (setting, recipient) in _SHARED.items():
        if adapter in unmet or ((everywhere or adapter in named) and settings.get(setting)):
            yield notice(adapter, recipient), None
    if "email" in named or (everywhere and settings.get("smtp_host")):
        readers = list(_readers(accounts.every(scene.conn), request, settings))
        for address, account in readers:
            name = account.name if account else address
            yield notice("email", name, bool(account), address), account
        if "email" in named and not readers:
            yield notice("email", "the approvers"), None


def _readers(
    everyone: list[Account], request: ApprovalRequested, settings: Settings
) -> Iterator[tuple[str, Account | None]]:
    people = [account for account in everyone if not account.is_key]
    by_address = {a.email or a.name: a for a in people if a.email or "@" in a.name}
    approvers = {name for demand in request.demands for name in demand.approvers}
    addresses = [address for address, account in by_address.items() if account.name in approvers]
    if not addresses or not all(demand.approvers for demand in request.demands):
        addresses += split_addresses(settings.get("approval_email") or "")
    for address in dict.fromkeys(addresses):
        account = by_address.get(address)
        if not (account and account.suspended):
            yield address, account
