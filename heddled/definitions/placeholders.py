"""The one pattern for `{input}` and `{{secret.name}}`. Any other brace is text."""

import re

SECRET_NAME = r"[A-Za-z0-9_][A-Za-z0-9_.-]*"

PLACEHOLDER = re.compile(
    rf"\{{\{{\s*secret\.(?P<secret>{SECRET_NAME})\s*\}}\}}|\{{(?P<input>[^\W\d]\w*)\}}"
)
