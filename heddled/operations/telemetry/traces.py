"""Sending the spans of finished turns to an OTLP collector, or dropping them if it is not there."""

import asyncio
import logging
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from urllib.parse import unquote

from sqlalchemy import Connection

from heddled.channels.posting import Address, post_to
from heddled.definitions.settings import Settings
from heddled.net.outbound import Outbound
from heddled.operations.telemetry import check_installed
from heddled.operations.telemetry.spans import Span, spans_of
from heddled.record.errors import BadInput, HeddledError, NotFound
from heddled.record.events import Event, TurnCompleted
from heddled.turns.engine import Engine

logger = logging.getLogger(__name__)

ENDPOINT = "otel_exporter_otlp_endpoint"
MOST_WAITING = 10_000
_AT_ONCE = 100


class Tracer:
    """For the turns that this process ends."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._ended: deque[str] = deque(maxlen=MOST_WAITING)
        self._failing = False
        engine.store.listeners.append(self._take_note)

    async def catch_up(self) -> None:
        if not self._ended:
            return
        try:
            await self._send_all(await self._engine.store.read(self._engine.vault.load))
        except HeddledError as error:
            if not self._failing:
                logger.warning("Traces are not reaching the collector. %s", error)
            self._failing = True

    def _take_note(self, news: list[Event]) -> None:
        self._ended.extend(e.turn_id for e in news if isinstance(e.payload, TurnCompleted))

    async def _send_all(self, settings: Settings) -> None:
        if not settings.get(ENDPOINT):
            self._ended.clear()
        while self._ended:
            some = [self._ended.popleft() for _ in range(min(_AT_ONCE, len(self._ended)))]
            await send(self._engine.outbound, settings, await self._engine.store.read(_spans, some))
            self._failing = False


def _spans(conn: Connection, turn_ids: Sequence[str]) -> list[Span]:
    found = []
    for turn_id in turn_ids:
        with suppress(NotFound):
            found += spans_of(conn, turn_id)
    return found


async def send(outbound: Outbound, settings: Settings, spans: Sequence[Span]) -> None:
    check_installed("opentelemetry.exporter.otlp.proto.common")
    if not (endpoint := settings.get(ENDPOINT)):
        raise BadInput("There is no collector yet. Fill in its address.")
    url = f"{endpoint.rstrip('/').removesuffix('/v1/traces')}/v1/traces"
    body = await asyncio.to_thread(_encoded, spans, str(settings.get("otel_service_name")))
    given = settings.get_unless_lost("otel_exporter_otlp_headers") or ""
    pairs = (pair.partition("=") for pair in given.split(","))
    headers = {name.strip(): unquote(value).strip() for name, _, value in pairs if name.strip()}
    headers["content-type"] = "application/x-protobuf"
    await post_to(outbound, Address(url, "The collector"), body, headers)


def _encoded(spans: Sequence[Span], service: str) -> bytes:
    from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import ReadableSpan
    from opentelemetry.sdk.util.instrumentation import InstrumentationScope
    from opentelemetry.trace import SpanContext, SpanKind, Status, StatusCode

    resource, scope = Resource({"service.name": service}), InstrumentationScope("heddled")
    readable = [
        ReadableSpan(
            span.name,
            SpanContext(span.trace, span.id, is_remote=False),
            SpanContext(span.trace, span.parent, is_remote=False) if span.parent else None,
            resource,
            span.attributes,
            kind=SpanKind[span.kind],
            status=Status(
                StatusCode.ERROR if "error.type" in span.attributes else StatusCode.UNSET
            ),
            start_time=span.start * 10**6,
            end_time=span.end * 10**6,
            instrumentation_scope=scope,
        )
        for span in spans
    ]
    return bytes(encode_spans(readable).SerializeToString())
