"""OpenAI's chat completions protocol, in which the model is an agent."""

from heddled.web.api.openai.routes import ROUTES

__all__ = ["ROUTES"]
