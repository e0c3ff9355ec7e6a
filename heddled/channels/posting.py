"""Posting a notice to an address that the owner set."""

from collections.abc import Mapping
from dataclasses import dataclass
from http import HTTPStatus

from heddled.channels.notice import NotDelivered
from heddled.definitions.settings import Settings
from heddled.net.messages import Answer
from heddled.net.outbound import Outbound

_LONGEST_WAIT_S = 3600


@dataclass(frozen=True, repr=False)
class Address:
    url: str
    name: str  # starts a sentence about it

    @classmethod
    def in_setting(cls, settings: Settings, setting: str) -> "Address":
        url = settings.get_unless_lost(setting)
        if not url:
            raise NotDelivered(f"It is not set up. Add it: heddled setting set {setting} ADDRESS")
        return cls(url, f"The address in {setting}")


async def post(
    outbound: Outbound, settings: Settings, setting: str, body: bytes, headers: Mapping[str, str]
) -> None:
    await post_to(outbound, Address.in_setting(settings, setting), body, headers)


async def post_to(
    outbound: Outbound, address: Address, body: bytes, headers: Mapping[str, str]
) -> None:
    headers = {"content-type": "application/json", **headers}
    answer = await outbound.request(
        "POST", address.url, headers=headers, body=body, timeout_s=15, max_bytes=1000
    )
    if answer.redirected:  # what answered is a page somewhere else, which never saw the notice
        raise NotDelivered(f"{address.name} redirects. Set it to where that leads.")
    if not answer.ok:
        # Not the answer's body, which may repeat the link.
        raise NotDelivered(
            f"{address.name} answered with status {answer.status}.",
            final=answer.status == HTTPStatus.GONE,
            wait_s=retry_after_s(answer),
        )


def retry_after_s(answer: Answer) -> int:
    wait = answer.headers.get("retry-after", "")
    return min(int(wait), _LONGEST_WAIT_S) if wait.isascii() and wait.isdigit() else 0
