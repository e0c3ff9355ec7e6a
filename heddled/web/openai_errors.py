"""A failure under /v1, in the shape that OpenAI's clients read."""

from litestar import Response

from heddled.record.calls import Json
from heddled.record.errors import NotFound

_KINDS = {
    401: ("authentication_error", "invalid_api_key"),
    403: ("permission_error", None),
    424: ("api_error", "turn_failed"),
    429: ("rate_limit_error", "rate_limit_exceeded"),
}


def error_body(status: int, message: str, code: str | None = None) -> dict[str, Json]:
    other = "server_error" if status >= 500 else "invalid_request_error"
    kind, usual_code = _KINDS.get(status, (other, None))
    return {"error": {"message": message, "type": kind, "param": None, "code": code or usual_code}}


def refusal(status: int, message: str, error: Exception) -> Response[dict[str, Json]]:
    code = "model_not_found" if isinstance(error, NotFound) else None
    # The SDKs take a 409 for a lock that will clear. Ours stays until someone acts.
    headers = {"x-should-retry": "false"} if status == 409 else {}
    return Response(error_body(status, message, code), status_code=status, headers=headers)
