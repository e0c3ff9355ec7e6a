"""Learning from a refusal how a server wants to be asked."""

import re

from msgspec import structs

from heddled.models.services import Service

_STALE_REASONING = re.compile(
    r"bound to a different conversation|invalid .?signature|thought.signature|encrypted.content"
    r"|`thinking` or `redacted_thinking` blocks",
    re.IGNORECASE,
)


def adapt(service: Service, complaint: str) -> Service:
    """The same service, changed only if the complaint names something to do otherwise."""
    if service.wire != "chat":
        return service
    if "/v1/responses" in complaint:
        return structs.replace(service, wire="responses")
    if "stream_options" in complaint:
        return structs.replace(service, takes_stream_options=False)
    if re.search(r"(use|with) .?max_completion_tokens", complaint, re.IGNORECASE):
        return structs.replace(service, limit_field="max_completion_tokens")
    if "role 'user' after role 'tool'" in complaint:
        return structs.replace(service, takes_user_after_result=False)
    return service


def refuses_reasoning(complaint: str) -> bool:
    return bool(_STALE_REASONING.search(complaint))
