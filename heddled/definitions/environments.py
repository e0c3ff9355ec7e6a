"""The environments in which a conversation can run."""

from heddled.record.errors import BadInput

PUBLISHED = ("staging", "prod")
ENVIRONMENTS = ("dev", *PUBLISHED)


def check_environment(env: str) -> str:
    if env not in ENVIRONMENTS:
        raise BadInput(f"There is no environment '{env[:40]}'. Use dev, staging or prod.")
    return env
