"""Any failure as a sentence with the right status: JSON for programs, a page for people."""

import logging
from typing import Any

from litestar import Response
from litestar.exceptions import HTTPException

from heddled.record import errors
from heddled.web import openai_errors
from heddled.web.rendering import bare_page, error_page, redirect, url
from heddled.web.typed import place_of, typed_in
from heddled.web.visit import CSRF_HEADER, Visit

logger = logging.getLogger(__name__)

_STATUSES = (
    (errors.NotSignedIn, 401),
    (errors.Forbidden, 403),
    (errors.NotFound, 404),
    (errors.Conflict, 409),
    (errors.TooLarge, 413),
    (errors.TooMany, 429),
    (errors.Unavailable, 503),
)
_FOR_PROGRAMS = ("/api/", "/mcp/", "/chat-apps/", "/metrics")
_FRAMEWORK = {
    404: "There is nothing at this address.",
    405: "This address does not take that kind of request.",
}


def status_of(error: errors.HeddledError) -> int:
    return next((status for kind, status in _STATUSES if isinstance(error, kind)), 400)


def respond_to_failure(request: Visit, error: Exception) -> Response[Any]:
    status, message = _in_words(request, error)
    if request.arrival.path.startswith("/v1/"):
        response: Response[Any] = openai_errors.refusal(status, message, error)
    elif request.arrival.path.startswith(_FOR_PROGRAMS) or CSRF_HEADER in request.headers:
        response = Response({"error": message}, status_code=status)
    elif typed := typed_in(request):
        response = _not_taken(request, status, message, typed)
    elif status == 401:
        query = f"?{request.url.query}" if request.url.query else ""
        back = request.url.path + query if request.method == "GET" else None
        return redirect(url(request, "login", next=back))
    else:
        response = error_page(request, status, message)
    if isinstance(error, errors.TooMany):
        response.headers["Retry-After"] = str(error.retry_after_s)
    if isinstance(error, HTTPException):
        response.headers.update(error.headers or {})  # a 405 says what is allowed
    if status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    return response


def _not_taken(
    request: Visit, status: int, message: str, typed: list[tuple[str, str]]
) -> Response[Any]:
    place = place_of(request)
    onward = (
        url(request, "login", next=url(request, *place))
        if status == 401
        else url(request, place[0])
    )
    values = {"code": status, "message": message, "typed": typed, "onward": onward}
    return bare_page(request, "not_taken.html", status, **values)


def _in_words(request: Visit, error: Exception) -> tuple[int, str]:
    if isinstance(error, errors.HeddledError):
        return status_of(error), str(error)
    if isinstance(error, HTTPException) and error.status_code == 413:
        most = request.route_handler.resolve_request_max_body_size() or 0
        return 413, f"The request is larger than the limit of {most // 10**6} MB."
    if isinstance(error, HTTPException) and error.status_code < 500:
        fallback = f"The request could not be read: {error.detail}."
        return error.status_code, _FRAMEWORK.get(error.status_code, fallback)
    cause = error.__cause__ or error
    if request.arrival.path.startswith("/static/") and isinstance(cause, ValueError | OSError):
        return 404, _FRAMEWORK[404]  # a name that no file could have
    # The route's pattern, not the address, which may hold a token.
    route = request.scope.get("path_template", "a request")
    logger.error("%s %s failed.", request.method, route, exc_info=error)
    return 500, "Something went wrong inside Heddled. Its log says what."
