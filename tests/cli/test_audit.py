import json

from heddled.store import audit
from tests.support.heddled import PASSWORD


def test_commands_tie_secrets_and_are_on_the_audit(command, heddled):
    command("secret", "set", "billing", "--host", "a.test", "--host", "b.test", stdin="one")
    command("secret", "set", "billing", stdin="two")
    listed = json.loads(command("secret", "list", "--json").stdout)
    assert listed == [{"name": "billing", "hosts": "a.test b.test"}]
    command("secret", "set", "billing", "--host", "", stdin="three", fails=True)
    command("secret", "set", "billing", "--any-host", stdin="three")
    command("setting", "set", "smtp_password", "private")
    command("user", "add", "sam", "--role", "viewer", "--password-stdin", stdin=PASSWORD)
    command("user", "role", "sam", "member")
    entries = heddled.run(heddled.services.store.read(audit.find))
    assert [entry.what for entry in reversed(entries) if entry.by == audit.COMMAND_LINE] == [
        "Added the secret billing.",
        "Tied the secret billing to a.test, b.test.",
        "Replaced the secret billing.",
        "Replaced the secret billing.",
        "Let the secret billing go to any host.",
        "Set smtp_password.",
        "Added sam as a viewer.",
        "Changed the role of sam from viewer to member.",
    ]
