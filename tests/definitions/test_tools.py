import pytest

from heddled.definitions.values import Email, Fixed, Http, Lookup, Text, Webhook

HEAD = "description: Does it.\ninput: {id: string}\n"
FIXED = "description: Does it.\ntype: fixed\nconfig: {value: 1}\n"
PYTHON = HEAD + "handler: ./handler.py\n"
HANDLE = "def handle(args, ctx): return 1\n"
URL = "https://api.example/{id}"


@pytest.mark.parametrize(
    ("kind", "config", "value", "read_only"),
    [
        ("lookup", "table: {1: a}, default: none", Lookup("id", {"1": "a"}, default="none"), True),
        ("fixed", "value: {open: true, at: 09:00}", Fixed({"open": True, "at": "09:00"}), True),
        ("text", "text: 'Hi {id} {not one} {}'", Text("Hi {id} {not one} {}"), True),
        ("http", f"url: '{URL}', query: {{v: 1.10}}", Http(URL, query={"v": "1.10"}), True),
        ("http", f"url: '{URL}', method: put, body: [1]", Http(URL, "PUT", body=[1]), False),
        ("webhook", "url: '{{secret.hook}}'", Webhook("{{secret.hook}}"), False),
        (
            "email",
            "to: [a@b.c, '{id}'], subject: S, body: B",
            Email("a@b.c, {id}", "S", "B"),
            False,
        ),
    ],
)
def test_each_kind(home, kind, config, value, read_only):
    tool = home.tool(f"{HEAD}type: {kind}\nconfig: {{{config}}}")
    assert (tool.config, tool.read_only) == (value, read_only)


def test_the_options(home):
    tool = home.tool(FIXED + "cost_eur: 0.002\ntimeout_s: 0.5\nuntrusted: yes\nread_only: no")
    assert (tool.cost, tool.timeout_s, tool.untrusted, tool.read_only) == (2000, 0.5, True, False)


@pytest.mark.parametrize(
    "typed",
    [
        "NO",
        "0123",
        "12:30",
        "1.10",
        "2027-01-08",
        "on",
        "1e3",
        "0x1F",
        "1_000",
        "+31",
        "-0",
        "Null",
        "12345678901234567890",
        ".inf",
        "=",
    ],
)
def test_table_keys_and_values_stay_as_typed(home, typed):
    tool = home.tool(f"{HEAD}type: lookup\nconfig:\n  table:\n    {typed}: {typed}\n")
    assert tool.config.table == {typed: typed}


def test_values_keep_their_type_where_nothing_is_lost(home):
    tool = home.tool(HEAD + "type: fixed\nconfig: {value: [249, 249.5, -3, true, null, '249']}")
    assert repr(tool.config.value) == "[249, 249.5, -3, True, None, '249']"


def test_a_lookup_file_is_pinned_unread(home):
    home.write("tools/shared/prices.xlsx", b"PK\0\1")
    tool = home.tool(HEAD + "type: lookup\nconfig: {file: ..\\shared\\prices.xlsx, column: Code}")
    assert (tool.config.file.path, tool.config.file.content) == (
        "tools/shared/prices.xlsx",
        b"PK\0\1",
    )
    assert (tool.config.column, home.catalogue.check()) == ("Code", [])


def test_shorthand_inputs(home):
    inputs = "input:\n a: string\n b: number?\n c?: boolean\n d: {type: string, enum: [NO, 12]}"
    assert home.tool(FIXED + inputs).input_schema == {
        "type": "object",
        "properties": {
            "a": {"type": "string"},
            "b": {"type": "number"},
            "c": {"type": "boolean"},
            "d": {"type": "string", "enum": ["NO", "12"]},
        },
        "required": ["a", "d"],
        "additionalProperties": False,
    }


@pytest.mark.parametrize(
    ("inputs", "names"),
    [
        ("{type: string}", ["type"]),
        ("{type: object, properties: object}", ["type", "properties"]),
        ("{type: object, description: string}", ["type", "description"]),
        ("{properties: array, required: boolean}", ["properties", "required"]),
        ("{type: object, properties: {type: {type: string}}}", ["type"]),
        ("{properties: {a: {type: string}}}", ["a"]),
        ("{$filter: string}", ["$filter"]),
        ("{type: object}", []),
        ("", []),
    ],
)
def test_inputs_may_share_a_name_with_a_schema_keyword(home, inputs, names):
    schema = home.tool(f"{FIXED}input: {inputs}").input_schema
    assert (schema["type"], list(schema["properties"])) == ("object", names)


def test_a_full_schema_reads_each_keyword_as_its_own_type(home):
    schema = home.tool(
        FIXED + "input: {type: object, additionalProperties: no, $defs: {n: {minimum: 0.50}},"
        " properties: {a: {$ref: '#/$defs/n'}, b: {type: [string, null]}, more: {$ref: '#'}}}"
    ).input_schema
    assert (schema["additionalProperties"], schema["$defs"]) == (False, {"n": {"minimum": 0.5}})
    assert schema["properties"]["b"] == {"type": ["string", "null"]}


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("input: {a: text}", "Did you mean 'string'?"),
        ("input: {a}", "needs a type"),
        ("input: [a]", "keys with values"),
        ("input: {type: array, items: {type: string}}", "must be an object"),
        ("input: {a: {type: strng}}", "not valid JSON Schema"),
        ("input: {a: {type: string, pattern: '('}}", "not valid JSON Schema"),
        ("input: {a: {type: number, maximun: 5}}", "Did you mean 'maximum'?"),
        ("input: {properties: {a: {$ref: 'https://schemas.example/a'}}}", "no part of this schema"),
        ("input: {properties: {a: {$ref: '#/$defs/gone'}}}", "no part of this schema"),
        ("input: {a: {$ref: '#/$defs/n', $defs: {n: {type: string}}}}", "in full"),
        ("input: {type: object, allOf: [{$ref: '#'}]}", "back to itself"),
        ("url: https://api.example", "under 'config:'"),
        ("requires_approval: true", "under 'policies:'"),
        ("timeout_s: 0", "between"),
        ("name: y", "differs from its folder's"),
    ],
)
def test_a_mistake_in_the_manifest(home, line, said):
    refusal = home.refusal(home.tool, FIXED + line)
    assert refusal.startswith("tools/x/tool.yaml:4: ")
    assert said in refusal


@pytest.mark.parametrize(
    ("kind", "config", "said"),
    [
        ("htttp", "", "Did you mean 'http'?"),
        ("http", "", "'url' is missing"),
        ("http", "url: api.example/x", "a web address"),
        ("http", "url: 'https://a.example/{idd}'", "'{idd}' is not one of this action's inputs"),
        ("http", f"url: '{URL}', method: POST, body: {{a: ['{{b}}']}}", "'b: string'"),
        ("http", f"url: '{URL}', body: {{a: 1}}", "method: POST"),
        ("http", f"url: '{URL}', headers: {{X Key: a}}", "cannot name a header"),
        ("http", f"url: '{URL}', headers: {{X: '{{{{secrets.key}}}}'}}", "sent as it stands"),
        ("lookup", "key: id", "either a 'table' or a 'file'"),
        ("lookup", "key: code, table: {a: b}", "Use one of: id."),
        ("lookup", "file: ./gone.csv", "does not exist"),
        ("lookup", "file: ./tool.yaml", "CSV or Excel"),
        ("fixed", "value: {note: Hello, world}", "text that holds a comma"),
        ("email", "to: finance, subject: S, body: B", "an email address"),
    ],
)
def test_a_mistake_in_the_config(home, kind, config, said):
    assert said in home.refusal(home.tool, f"{HEAD}type: {kind}\nconfig: {{{config}}}")


def test_a_tool_must_do_one_thing(home):
    assert "does not say what it does" in home.refusal(home.tool, HEAD)
    home.write("tools/x/handler.py", HANDLE)
    assert "has no 'type'" in home.refusal(home.tool, PYTHON + "type: http")


def test_a_handler_is_pinned_with_its_modules_and_never_run(home):
    ran = home.root / "ran"
    home.write("tools/x/handler.py", f"open({str(ran)!r}, 'w')\nfrom work import handle\n")
    home.write_all({"tools/x/work.py": HANDLE, "tools/x/.#work.py": "(", "tools/x/a.txt": ""})
    tool = home.tool(PYTHON)
    assert [module.path for module in tool.config.modules] == ["tools/x/work.py"]
    assert not ran.exists()
    assert not tool.read_only


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("import os\n\ndef handle(args, ctx)\n    pass\n", "handler.py:3: Python cannot read"),
        (HANDLE + "return 2\n", "handler.py:2: Python cannot read"),
        ("def run(args, ctx): pass", "no function called 'handle'"),
        ("class A:\n    def handle(args, ctx): pass", "no function called 'handle'"),
        ("\nasync def handle(args): pass", "handler.py:2: 'handle' must take two arguments"),
        pytest.param("x = " + "(" * 100_000, "Python cannot read", id="brackets"),
        pytest.param("x = " + "-" * 100_000 + "1", "too deeply nested", id="signs"),
        pytest.param("x = 1" + "+1" * 100_000, "too deeply nested", id="sums"),
        (b"\0\0\1\2", "not text"),
    ],
)
def test_a_handler_that_could_not_run(home, code, said):
    home.write("tools/x/handler.py", code)
    assert said in home.refusal(home.tool, PYTHON)


def test_a_broken_module_stops_only_a_handler_that_imports_it(home):
    home.write_all({"tools/x/handler.py": HANDLE, "tools/x/draft.py": "def ("})
    home.tool(PYTHON)
    assert [(p.file, p.warning) for p in home.catalogue.check()] == [("tools/x/draft.py", True)]
    home.write("tools/x/handler.py", "import draft\n" + HANDLE)
    assert home.refusal(home.tool, PYTHON).startswith("tools/x/draft.py:1:")
