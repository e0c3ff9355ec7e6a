"""The kinds `http` and `webhook`."""

import asyncio

from heddled.definitions.values import Http, Webhook
from heddled.net.messages import Answer
from heddled.net.outbound import MAX_ANSWER_BYTES, Outbound
from heddled.record.calls import Json
from heddled.tools.answers import PathMiss, pick, read_answer, refusal
from heddled.tools.attempt import Attempt, Beginning, Failed
from heddled.tools.bodies import FORM, encode_body, fill_body
from heddled.tools.filling import RequestFiller
from heddled.tools.results import QUICK_BYTES
from heddled.tools.signing_in import basic_header, bearer_for
from heddled.tools.urls import fill_fields, fill_url


async def call_api(config: Http, attempt: Attempt, outbound: Outbound) -> Json:
    answer = await _send(config, attempt, outbound)
    if len(answer.body) > QUICK_BYTES:
        result = await asyncio.to_thread(read_answer, answer)
    else:
        result = read_answer(answer)
    if not config.result_path:
        return result
    try:
        if isinstance(result, Beginning):
            raise PathMiss(
                f"The answer is over {MAX_ANSWER_BYTES // 10**6} MB, too long to search."
            )
        return pick(result, config.result_path)
    except PathMiss as miss:
        if attempt.tool.read_only:
            raise Failed(str(miss)) from None
        # Reported as a failure, the change would be made a second time.
        note = f"The action was carried out (status {answer.status}). {miss}"
        attempt.notes.append(note)
        return result if isinstance(result, Beginning) else {"note": note, "answer": result}


async def post_webhook(config: Webhook, attempt: Attempt, outbound: Outbound) -> Json:
    request = Http(config.url, "POST", config.headers, body=config.payload)
    return {"status": (await _send(request, attempt, outbound)).status}


async def _send(config: Http, attempt: Attempt, outbound: Outbound) -> Answer:
    filler, changes = RequestFiller(attempt, config.join), not attempt.tool.read_only
    target = fill_url(config.url, config.query, filler)
    headers = _headers(config, attempt, filler)
    body, content_type = _body(config, attempt, filler, headers.get("content-type"))
    if content_type:
        headers["content-type"] = content_type
    bearer = config.oauth and bearer_for(config.oauth, target.url, filler, attempt)
    ties = filler.ties()
    ties.check_headers(headers)

    async def send() -> Answer:
        if bearer:
            headers["authorization"] = await bearer.header()
        return await outbound.request(
            config.method,
            target.url,
            headers=headers,
            body=body,
            public_only=target.chosen_by_model or attempt.tool.from_jarvis,
            changes=changes,
            timeout_s=None,  # The toolbox times the whole call.
            on_send=attempt.mark_sent,
            check_host=ties.check_host,
        )

    answer = await send()
    if bearer and answer.status == 401 and not (changes and answer.redirected):
        attempt.sent = False  # turned away at the door, so nothing has been done yet
        await bearer.refused()
        answer = await send()
    if not answer.ok:
        raise refusal(answer, changes)
    return answer


def _headers(config: Http, attempt: Attempt, filler: RequestFiller) -> dict[str, str]:
    headers = {
        name.lower(): filler.text(template)
        for name, template in config.headers.items()
        if not filler.lacks(template)
    }
    if not attempt.tool.read_only:
        headers.setdefault("idempotency-key", attempt.context.idempotency_key)
    if config.basic_auth:
        headers["authorization"] = basic_header(config.basic_auth, filler, attempt)
    return headers


def _body(
    config: Http, attempt: Attempt, filler: RequestFiller, content_type: str | None
) -> tuple[bytes | None, str | None]:
    if config.form is not None:
        return "&".join(fill_fields(config.form, filler)).encode(), content_type or FORM
    if config.body == "":
        return b"", content_type
    if config.body is not None:
        return fill_body(config.body, content_type, filler)
    if config.method.upper() in ("POST", "PUT", "PATCH"):
        return encode_body(attempt.arguments, content_type)
    return None, content_type
