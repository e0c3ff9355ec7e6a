"""A page's form, sent back as a browser without JavaScript would send it."""

import difflib
from html.parser import HTMLParser


class FilledForm(HTMLParser):
    """The fields of the form that posts to `action`, by default the page's own address."""

    def __init__(self, forms, response, action=None):
        super().__init__()
        self.http, self.action, self.fields = forms.http, action or response.url.path, {}
        self._inside, self._open, self._in_template = False, None, False
        self.feed(response.text)

    def __getitem__(self, name):
        return self.fields[name][0]

    def send(self, upload=None, **typed):
        data = {**self.fields, **typed}
        data = {
            name: [v.replace("\n", "\r\n") for v in ([value] if isinstance(value, str) else value)]
            for name, value in data.items()
        }
        files = {"upload": upload} if upload else None
        return self.http.post(self.action, data=data, files=files, follow_redirects=True)

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        if tag == "form":
            self._inside = attrs["action"].partition("#")[0] == self.action
        self._in_template |= tag == "template"
        if not self._inside or self._in_template:
            return
        unsent = attrs.get("type") == "file" or (
            attrs.get("type") in ("checkbox", "radio") and "checked" not in attrs
        )
        if tag == "input" and not unsent:
            self.fields.setdefault(attrs["name"], []).append(attrs["value"].replace("\n", ""))
        elif tag in ("textarea", "select"):
            self._open = (tag, self.fields.setdefault(attrs["name"], []))
            self._open[1].append(None)
        elif tag == "option" and self._open and ("selected" in attrs or self._open[1][-1] is None):
            self._open[1][-1] = attrs["value"]

    def handle_data(self, data):
        if self._open and self._open[0] == "textarea":
            values = self._open[1]
            values[-1] = data.removeprefix("\n") if values[-1] is None else values[-1] + data

    def handle_endtag(self, tag):
        self._inside &= tag != "form"
        self._in_template &= tag != "template"
        if tag in ("textarea", "select"):
            self._open = None


def changed_lines(before, after):
    """What `diff` would show of two contents of a file, without its context."""
    lines = difflib.ndiff(before.decode().splitlines(True), after.decode().splitlines(True))
    return [line.rstrip("\r\n") for line in lines if line[0] in "+-"]
