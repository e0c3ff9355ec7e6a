import codecs
import json

import pytest
import yaml

from heddled.definitions.decoding import decode

MODEL = "model: mock/echo\n"
AGENT = MODEL + "description: Für Jörg, €5\ninstructions: |\n  One.\n  Two.\nmax_steps: 3\n"
SAVES = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "notepad": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "big-endian": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "unmarked-le": lambda text: text.encode("utf-16-le"),
    "unmarked-be": lambda text: text.encode("utf-16-be"),
    "utf-32": lambda text: text.encode("utf-32"),
    "windows-1252": lambda text: text.encode("cp1252"),
}


@pytest.mark.parametrize("save", SAVES.values(), ids=SAVES)
def test_every_way_of_saving_reads_the_same(home, save):
    assert home.agent(save(AGENT)) == home.agent(AGENT)
    home.write("agents/x.md", save("Grüß Gott.\nTwo.\n"))
    assert home.agent(MODEL + "instructions: ./x.md").instructions == "Grüß Gott.\nTwo."
    assert ":7: 'oops'" in home.refusal(home.agent, save(AGENT + "oops: 1\n"))
    tool = (home.root / "tools/issue_refund/tool.yaml").read_text("utf-8")
    before = home.catalogue.tool("issue_refund")
    home.write("tools/issue_refund/tool.yaml", save(tool))
    assert home.catalogue.tool("issue_refund") == before


@pytest.mark.parametrize("extension", ["yml", "YAML", "json"])
def test_other_extensions_and_json(home, extension):
    text = AGENT.replace("Jörg", "Jörg 😀")
    clean = home.agent(text)
    (home.root / "agents/x.yaml").unlink()
    home.write(f"agents/x.{extension}", json.dumps(yaml.safe_load(text), indent="\t"))
    assert home.catalogue.version("x").agent == clean


def test_document_marks_and_shared_parts(home):
    agent = home.agent("""\
        ---
        model: mock/echo
        policies:
          - &rule {tool: "*", deny_callers: [a], redact: [iban]}
          - {<<: *rule, deny_callers: [b]}
        ---
        """)
    assert [(p.deny_callers, p.redact) for p in agent.policies] == [
        (("a",), ("iban",)),
        (("b",), ("iban",)),
    ]


@pytest.mark.parametrize(
    ("rest", "line", "said"),
    [
        ("adapters:\n\ttools: []\n", 3, "tab"),
        ("adapters:\n  tools:\n\t- a\n", 4, "tab"),
        ("adapters:\n\u00a0\u00a0tools: []\n", 3, "no-break"),
        ("max_steps:\u00a03\ndescription: a\n", 2, "no-break"),
        ("policies:\n  - tool: “*”\n    deny: true\n", 3, "curly quotes"),
        ("description: “Note: be kind”\n", 2, "curly quotes"),
        ("policies:\n  - tool: *\n    deny: true\n", 3, 'like "*"'),
        ("policies: [{tool: *, deny: true}]\n", 2, 'like "*"'),
        ("triggers:\n  - schedule: */5 * * * *\n", 3, "starts with * needs quotes"),
        ("description: {name}\n", 2, "placeholder needs quotes"),
        ("description: {name} is here\n", 2, "placeholder needs quotes"),
        ("description: {{secret.key}}\n", 2, "placeholder needs quotes"),
        ("description: Note: be kind\n", 2, "straight quotes"),
        ("description: @home\n", 2, "straight quotes"),
        ("description: !important\n", 2, "straight quotes"),
        ("description: !!python/name:os.getcwd ''\n", 2, "cannot start with '!'"),
        ("description: 'It's here'\n", 2, "after the closing quote"),
        ('description: "C:\\data\\x"\n', 2, "single quotes"),
        ('description: "open\nmax_steps: 3\n', 2, "not closed"),
        ("fallback_models: [a/b\nmax_steps: 3\n", 2, "not closed"),
        ("max_steps:3\ndescription: a\n", 2, "space is missing"),
        ("adapters:\n    channels: []\n  tools: []\n", 4, "Line it up"),
        ("description: a\x07\n", 2, "control character"),
        ('description: "a\\0"\n', 2, "NUL"),
        ("```\n", 2, "Delete it"),
        ("// note\nmax_steps: 3\n", 2, "with #"),
        ("fallback_models: [a/{b}]\n", 2, "placeholder in a list"),
        ("instructions: |\n  * One\n  {two}\n max_steps: 3\n", 5, "Line it up"),
        ("---\nmodel: mock/echo\n", 2, "second document"),
    ],
)
def test_a_slip_in_typing_is_told_in_plain_words(home, rest, line, said):
    refusal = home.refusal(home.agent, MODEL + rest)
    assert refusal.startswith(f"agents/x.yaml:{line}: "), refusal
    assert said in refusal


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b"", "is empty"),
        (b"# nothing yet\n", "is empty"),
        (b"- model: mock/echo", "keys with values"),
        (b"PK\x03\x04\x14\0\0\0\x08\0\0\0", "not text"),
        (b"{\\rtf1\\ansi model: mock/echo}", "plain text"),
    ],
)
def test_a_file_that_holds_no_definition(home, content, said):
    assert said in home.refusal(home.agent, content)


def test_text_lost_to_a_comment_is_pointed_out(home):
    home.agent(MODEL + "instructions: Für order #12, be kind\ndescription: a # meant\n")
    assert [(p.line, p.warning) for p in home.catalogue.check()] == [(2, True)]


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1252", "id;name;amount\n007;Jörg Lind;1.234,50"),
        ("cp1252", "“Zoë” – €249…more, l’été, £ten, 20 m³, ¿Qué? Acme®Pro, Škoda, cœur"),
        ("cp1252", "René;Curaçao\nSøren;Århus\n" * 20 + "a±b"),
        ("cp1252", "price;€€€€\nrule;————————————\nletters;ÄÖÜäöüß"),
        ("cp1250", "1;Proszę o zwrot 120 zł\n2;Michał Wałęsa\n3;Łódź"),
        ("cp1250", "1;Dvořák Jiří\n2;Šťastný Přemysl"),
        ("iso8859_2", "1;Wąsowski Michał\n2;Książka"),
        ("mac_roman", "1;Jörg Müller\n2;René Café"),
        ("cp1251", "id;name\n1;Иван Петров\n2;Москва, улица Ленина"),
        ("cp1253", "id;name\n1;Γιώργος Παπαδόπουλος\n2;Αθήνα"),
        ("cp932", "id,name\n1,山田太郎です\n2,東京都のお客様"),
        ("utf-16-le", "имя;город\nИван;Москва\n"),
    ],
)
def test_legacy_encodings(encoding, text):
    assert decode(text.encode(encoding)) == text


def test_utf8_with_a_line_added_in_windows_1252():
    assert decode("Jörg\nZoë\n".encode() + "René".encode("cp1252")) == "Jörg\nZoë\nRené"
