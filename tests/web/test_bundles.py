"""Export and import of an assistant, without JavaScript."""

import io
import re
import stat
import zipfile

import pytest

from heddled.authoring.bundles import MOST_BYTES, unpack
from heddled.record.errors import HeddledError
from heddled.store import pauses, saved_tests
from tests.support.browser import Forms, words
from tests.support.heddled import Heddled
from tests.support.releasing import Owner

CODE = "def handle(args, ctx):\n    return ctx.secret('ledger')\n"
LABEL = {"heddled.json": '{"format": 1, "agent": "guest"}'}
GUEST = {**LABEL, "agents/guest.yaml": "model: mock/echo\ninstructions: Help.\n"}
WITH_TOOL = {**LABEL, "agents/guest.yaml": GUEST["agents/guest.yaml"] + "adapters: {tools: [x]}\n"}
LOOKUP = "description: X.\ntype: lookup\ninput: {id: string}\nconfig: {key: id, file: %s}\n"


def zipped(files, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def definitions(heddled):
    found = [*heddled.root.glob("agents/**/*"), *heddled.root.glob("tools/**/*")]
    return {str(p.relative_to(heddled.root)): p.is_file() and p.read_bytes() for p in found}


def upload(forms, content):
    files = {"files": ("a.heddled.zip", content)}
    return forms.http.post("/import", data=forms.hidden("/import"), files=files)


def confirm(forms, shown):
    kept = re.search(r'name="kept" value="(\w+)"', shown.text)[1]
    return forms.submit("/import", "/import/confirm", kept=kept)


@pytest.fixture
def admin(heddled):
    return Forms(heddled).sign_in()


def furnish(heddled):
    heddled.tool("ledger", CODE)
    heddled.write("tools/ledger/sums.py", "ONE = 1\n")
    heddled.write("tools/common/prices.csv", "id,price\na,1\n")
    heddled.write("tools/price/tool.yaml", LOOKUP % "../common/prices.csv")
    heddled.tool("post", type="webhook", config={"url": "https://example.com/{{secret.hook}}"})
    heddled.agent("clerk", tools=["price"])
    heddled.agent(
        tools=["ledger", "post", "agent:clerk"],
        policies=[{"tool": "post", "requires_approval": True}],
        triggers=[{"schedule": "0 9 * * *", "message": "Go.", "deliver_to": "jo@example.com"}],
    )


def test_everything_that_it_mounts_arrives_and_waits(heddled, owner, admin, tmp_path_factory):
    furnish(heddled)
    heddled.secret("hook", "a-long-private-value")
    owner.save(heddled.api.ask("Hello"))
    assert "hook Used by Post." in words(admin.get("/agents/helper/export"))
    content = admin.submit("/agents/helper/export", tests="yes").content
    assert unpack(admin.submit("/agents/helper/export").content).tests is None

    with Heddled(tmp_path_factory.mktemp("other")) as other:
        other.secret("ledger", "theirs")
        theirs = Forms(other).sign_in()
        shown = upload(theirs, content)
        for part in (
            *("Helper Starts paused", "Clerk", "https://example.com/", "ONE = 1", "prices.csv"),
            *("jo@example.com", "“Post” waits for approval", "hook To be entered", "1 test"),
            "ledger Gets yours",
        ):
            assert part in words(shown)
        assert definitions(other) == {}
        assert "It needs these secrets, under Settings: hook." in words(confirm(theirs, shown))
        assert definitions(other) == definitions(heddled)
        assert Owner(other).read(pauses.every) == {"helper": "owner"}
        assert Owner(other).failure() is None
        assert "imported already" in words(confirm(theirs, shown))
        confirm(theirs, upload(theirs, content))
        assert len(Owner(other).read(saved_tests.every)) == 1


def test_a_command_is_shown_with_its_variables(admin):
    env = "{NODE_OPTIONS: --require ./x.js, TOKEN: '{{secret.crm}}'}"
    mount = f"adapters:\n  tools:\n    - mcp: {{name: crm, command: [node, a b], env: {env}}}\n"
    shown = upload(
        admin, zipped({**GUEST, "agents/guest.yaml": GUEST["agents/guest.yaml"] + mount})
    )
    assert "node 'a b' with NODE_OPTIONS='--require ./x.js'" in words(shown)
    assert "Used by Guest’s MCP server crm." in words(shown)


@pytest.mark.parametrize("path", ["tools/ledger/sums.py", "tools/common/prices.csv"])
def test_a_typed_secret_stops_the_export(heddled, admin, path):
    furnish(heddled)
    heddled.secret("hook", "private value")
    heddled.write(path, "id,price\nx,'private%20value'\n")
    for response in (admin.get("/agents/helper/export"), admin.submit("/agents/helper/export")):
        assert f"{path} holds the value of the secret 'hook'" in words(response)


def test_the_same_action_is_shared_and_another_is_never_overwritten(heddled, admin):
    heddled.tool("x", CODE)
    heddled.person("sam", "member")
    member, own = Forms(heddled).sign_in("sam"), definitions(heddled)
    same = {path: text.replace(b"\n", b"\r\n") for path, text in own.items() if text}

    changed = zipped({**WITH_TOOL, **same, "tools/x/handler.py": CODE + "# more\n"})
    assert "heddled mv tool x NEW_NAME" in words(upload(admin, changed))
    new_code = {
        path.replace("/x/", "/y/"): text.replace(b": x", b": y") for path, text in same.items()
    }
    agent = WITH_TOOL["agents/guest.yaml"].replace("[x]", "[y]")
    refused = upload(member, zipped({**LABEL, "agents/guest.yaml": agent, **new_code}))
    assert (refused.status_code, "Only an admin" in words(refused)) == (403, True)

    shown = upload(member, zipped({**WITH_TOOL, **same, "tools/x/notes.txt": "", ".env": ""}))
    assert "X Already here" in words(shown)
    assert "does not need these. .env tools/x/notes.txt" in words(shown)
    confirm(member, shown)
    assert definitions(heddled) == {
        **own,
        "agents/guest.yaml": WITH_TOOL["agents/guest.yaml"].encode(),
    }


def test_nothing_can_be_planted_among_what_is_here(heddled, admin, tmp_path_factory):
    heddled.tool("mine", CODE)
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    (heddled.root / "tools/link").symlink_to(elsewhere)
    before = definitions(heddled)
    for manifest, path in [
        ("description: X.\nhandler: ../mine/json.py\n", "tools/mine/json.py"),
        (LOOKUP % "../mine/json.py", "tools/mine/json.py"),
        (LOOKUP % "../../agents/stowaway.yaml", "agents/stowaway.yaml"),
        (LOOKUP % "../link/a.csv", "tools/link/a.csv"),
    ]:
        content = CODE if "handler" in manifest else "id,a\n1,2\n"
        response = upload(
            admin, zipped({**WITH_TOOL, "tools/x/tool.yaml": manifest, path: content})
        )
        assert "Nothing was imported" in words(response), path
    assert (definitions(heddled), list(elsewhere.iterdir())) == (before, [])


def test_a_test_that_cannot_be_kept_takes_the_files_and_the_pause_back(heddled, owner, admin):
    agent = GUEST["agents/guest.yaml"] + "triggers: [{schedule: '0 9 * * *', message: Go.}]\n"
    tests = "tests: [{name: A, agent: guest, turns: {message: A, checks: {pattern: (}}}]"
    shown = upload(admin, zipped({**LABEL, "agents/guest.yaml": agent, "tests.yaml": tests}))
    assert "tests.yaml:1: The pattern" in words(confirm(admin, shown))
    assert (definitions(heddled), owner.read(pauses.every)) == ({}, {})
    foreign = zipped({**GUEST, "tests.yaml": tests.replace("guest", "helper")})
    assert "an assistant that is not in the file" in words(upload(admin, foreign))


def link():
    entry = zipfile.ZipInfo("agents/guest.md")
    entry.external_attr = (stat.S_IFLNK | 0o777) << 16
    return zipped({**GUEST, entry: "../data/heddled.key"})


def understated():
    """It says that a file of 10 MB has 100 bytes."""
    size = (10**7).to_bytes(4, "little")
    return zipped({**GUEST, "a": bytes(10**7)}).replace(size, (100).to_bytes(4, "little"))


@pytest.mark.parametrize(
    ("make", "expected"),
    [
        *(
            (lambda path=path: zipped({**GUEST, path: ""}), "cannot be the name of a file")
            for path in ("../a", "/a", "agents/../../a", "agents\\..\\a", "C:/a", "tools/nul.txt")
        ),
        (lambda: zipped({**GUEST, "agents/Guest.yaml": ""}), "the same name"),
        (link, "is a link"),
        (lambda: zipped({**GUEST, "a": bytes(MOST_BYTES)}), "at most 400 files and 50 MB"),
        (lambda: zipped({str(n): "" for n in range(401)}), "at most 400 files"),
        (understated, "damaged"),
        (lambda: zipped(GUEST, zipfile.ZIP_BZIP2), "not an exported assistant"),
        (lambda: zipped(GUEST)[:-30], "damaged"),
        (lambda: zipped(LABEL), "not an exported assistant"),
        (lambda: zipped({"a.txt": ""}), "not an exported assistant"),
        (lambda: zipped({"heddled.json": '{"format": 2, "agent": "a"}'}), "a newer Heddled"),
        (lambda: zipped(WITH_TOOL), "agents/guest.yaml:3"),
    ],
)
def test_a_hostile_or_damaged_file_is_refused(make, expected):
    with pytest.raises(HeddledError, match=expected):
        unpack(make())


def test_any_one_damaged_byte_gets_a_sentence_or_does_no_harm():
    sound = zipped(GUEST)
    for place in range(len(sound)):
        try:
            bundle = unpack(sound[:place] + bytes([sound[place] ^ 0xFF]) + sound[place + 1 :])
        except HeddledError:
            continue
        assert bundle == unpack(sound)


def test_a_file_that_was_unpacked_and_zipped_again_reads_the_same():
    again = {f"guest.heddled/{path}": text for path, text in GUEST.items()}
    litter = {"guest.heddled/": "", "guest.heddled/.DS_Store": "", "__MACOSX/._heddled.json": ""}
    assert unpack(zipped({**litter, **again})) == unpack(zipped(GUEST))
