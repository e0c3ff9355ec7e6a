import asyncio

import pytest

from heddled.record.errors import BadInput, TooLarge
from heddled.workspace.reading import MAX_FILE_BYTES, kind_of, read_part, read_parts
from heddled.workspace.reading.apart import read_apart
from tests.support.documents import text_of, zipped

OLD_OFFICE = b"\xd0\xcf\x11\xe0" + bytes(600)
TABLE = "| id | name | amount |\n| --- | --- | --- |\n| 007 | Jörg Lind | 1.234,50 |\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-le"])
@pytest.mark.parametrize("separator", [";", "\t", "|"])
def test_csv_in_any_encoding_with_any_separator(encoding, separator):
    text = "id;name;amount\r\n007;Jörg Lind;1.234,50\r\n".replace(";", separator)
    assert text_of(text.encode(encoding), "a.csv") == TABLE


def test_values_padded_with_zero_bytes():
    assert text_of("id;name;amount\n007;Jörg Lind\0\0;1.234,50\n", "a.csv") == TABLE


def test_a_cell_cannot_break_its_row():
    assert text_of('a,b\n"x|y","1\n2"\n', "a.csv").endswith("| x\\|y | 1<br>2 |\n")


def test_a_stray_quotation_mark_loses_no_row():
    part = read_part(content := b'id,n\n1,"Jo\n2,Al\n3,"Bo"\n', "a.csv")
    assert part.text == content.decode()
    assert "line 2" in part.notes[0]


def test_json_keeps_its_numbers_and_shows_its_letters():
    assert text_of(r'{"a": 2.50, "b": "J\u00f6rg \\u00f6 \u0022 \ud83d"}', "a.json") == (
        r'{"a": 2.50, "b": "Jörg \\u00f6 \u0022 \ud83d"}'
    )
    assert read_part(b'{\n"a": ', "a.json").notes == ("a.json is not valid JSON at line 2.",)


@pytest.mark.parametrize("length", [1, 7, 40, 1000])
@pytest.mark.parametrize("name", ["a.txt", "a.csv"])
def test_the_parts_make_up_the_whole(name, length):
    content = "".join(f"row {n},é{'x' * n}\n" for n in range(12)).encode()
    parts = [read_part(content, name, 0, length)]
    while parts[-1].next_offset is not None:
        parts.append(read_part(content, name, parts[-1].next_offset, length))
    assert "".join(part.text for part in parts) == text_of(content, name)
    assert all(0 < len(part.text) <= length for part in parts)
    assert length < 40 or all(part.text.endswith("\n") for part in parts)
    assert list(read_parts(content, name, 0, length)) == parts


def test_a_later_part_repeats_the_headings():
    content = b"id,sum\n" + b"1,2\n" * 50
    assert read_part(content, "a.csv", 0, 100).notes == ()
    assert "| id | sum |" in read_part(content, "a.csv", 100, 100).notes[0]


def test_nothing_to_read():
    assert read_part(b"", "a.txt").notes == ("a.txt has no text in it.",)
    with pytest.raises(BadInput, match="ends at offset 3"):
        read_part(b"abc", "a.txt", 4)
    with pytest.raises(BadInput, match="negative"):
        read_part(b"abc", "a.txt", -1)


@pytest.mark.parametrize(
    ("content", "what"),
    [
        (OLD_OFFICE + "WordDocument".encode("utf-16-le"), "Word's old format"),
        (OLD_OFFICE + "Workbook".encode("utf-16-le"), "Excel's old format"),
        (OLD_OFFICE + "EncryptedPackage".encode("utf-16-le"), "locked with a password"),
        (zipped({"a.txt": "a"}), "a zip archive"),
        (zipped({"ppt/presentation.xml": ""}), "PowerPoint"),
        (b"\xff\xd8\xff\xe0JFIF", "a picture"),
        (b"{\\rtf1 Hello}", "Rich Text"),
        (bytes(range(256)), "not text"),
        (bytes(5000), "not text"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_says_what_it_is(content, what):
    assert kind_of(content[:4096], "file") is None
    with pytest.raises(BadInput, match=what):
        read_part(content, "file")


def test_content_counts_for_more_than_the_name():
    assert kind_of(b"<html><table>", "export.xls") == "HTML"
    assert kind_of(b"<html><table>", "notes.txt") == "text"
    assert kind_of(b"%PDF-1.7", "a.docx") == "PDF"
    assert kind_of(("a" * 2046 + "😀").encode("utf-16")[:4096], "a") == "text"


def test_limits():
    with pytest.raises(TooLarge, match="50 MB"):
        read_part(bytes(MAX_FILE_BYTES + 1), "a.txt")
    with pytest.raises(TooLarge, match="100 MB"):
        read_part(zipped({"word/document.xml": bytes(101_000_000)}), "a.docx")


@pytest.mark.anyio
async def test_a_child_process_gives_the_same_part_or_refusal():
    page = b"<h1>Hi</h1><p>one<p>two"
    part, damaged, slow = await asyncio.gather(
        read_apart(page, "a.html", 2, 9),
        read_apart(b"%PDF-1.4 and no more", "a.pdf"),
        read_apart(page, "a.html", seconds=0),
        return_exceptions=True,
    )
    assert part == read_part(page, "a.html", 2, 9)
    assert (type(damaged), type(slow)) == (BadInput, TooLarge)
    assert "damaged" in str(damaged)
    assert "0 seconds" in str(slow)


def test_the_command(command):
    file = command.root / "long.txt"
    file.write_text(text := "A line of text.\n" * 1500)
    first = command("read", str(file))
    assert "--offset 16000" in first.stderr
    assert first.stdout + command("read", str(file), "--offset", "16000").stdout == text
    assert command("read", str(file), "--all").stdout == text
    assert "cannot be opened" in command("read", str(command.root), fails=True).stderr
