"""A user's message as each wire protocol takes it. Pictures go before the words about them."""

from base64 import b64encode

from heddled.models.protocol import PictureMessage, ToolMessage, UserMessage
from heddled.record.calls import Json

_TYPE = "image/jpeg"


def chat_content(message: UserMessage) -> Json:
    if not isinstance(message, PictureMessage):
        return message.text
    parts = ({"type": "image_url", "image_url": {"url": url}} for url in _urls(message))
    return [*parts, {"type": "text", "text": message.text}]


def responses_content(message: UserMessage) -> Json:
    if not isinstance(message, PictureMessage):
        return message.text
    parts = ({"type": "input_image", "image_url": url, "detail": "high"} for url in _urls(message))
    return [*parts, {"type": "input_text", "text": message.text}]


def image_blocks(message: UserMessage | ToolMessage) -> list[dict[str, Json]]:
    if not isinstance(message, PictureMessage):
        return []
    sources = ({"type": "base64", "media_type": _TYPE, "data": data} for data in _encoded(message))
    return [{"type": "image", "source": source} for source in sources]


def _urls(message: PictureMessage) -> list[str]:
    return [f"data:{_TYPE};base64,{data}" for data in _encoded(message)]


def _encoded(message: PictureMessage) -> list[str]:
    return [b64encode(picture).decode() for picture in message.pictures]
