"""Small documents made on the spot, and what an assistant gets from them."""

import io
import zipfile

from heddled.workspace.reading import read_part

RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def text_of(content, name):
    part = read_part(content.encode() if isinstance(content, str) else content, name)
    assert part.next_offset is None
    return part.text


def saved(document):
    document.save(file := io.BytesIO())
    return file.getvalue()


def zipped(files):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as z:
        for name, content in files.items():
            z.writestr(name, content)
    return file.getvalue()


def office_file(folder, main, **parts):
    """Each part is related to the main one, with its name as its id and its kind."""

    def relations(*links):
        listed = "".join(
            f'<Relationship Id="{name}" Type="{RELATIONS}/{name.rstrip("0123456789")}" '
            f'Target="{target}"/>'
            for name, target in links
        )
        return f"<Relationships>{listed}</Relationships>"

    return zipped(
        {
            "_rels/.rels": relations(("officeDocument", f"/{folder}/main.xml")),
            f"{folder}/main.xml": main,
            f"{folder}/_rels/main.xml.rels": relations(*((n, f"{n}.xml") for n in parts)),
            **{f"{folder}/{name}.xml": xml for name, xml in parts.items()},
        }
    )
