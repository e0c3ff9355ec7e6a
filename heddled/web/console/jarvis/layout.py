"""What shows of the screen: all that its reader has not folded, at the tab in the address."""

from dataclasses import dataclass

from heddled.record.errors import BadInput
from heddled.record.sealing import hash_token
from heddled.web.rendering import Page
from heddled.web.visit import Visit

_PARTS = ("resources", "workbench", "conversations", "agents", "tools", "knowledge", "jobs")
_TABS = ("files", "terminal", "browser")
_A_YEAR_S = 365 * 24 * 3600


@dataclass(frozen=True)
class Layout:
    cookie: str
    folded: frozenset[str]
    view: str  # the one column that a narrow screen shows
    tab: str  # of the workbench

    @classmethod
    def of(cls, request: Visit, tab: str = "") -> "Layout":
        # One cookie for each person, since two may share a browser.
        cookie = f"heddled_jarvis_{hash_token(request.who.name)[:8]}"
        folded = frozenset(_PARTS).intersection(request.cookies.get(cookie, "").split("."))
        tab, view = tab or request.query_params.get("tab", ""), request.query_params.get("view")
        if tab in _TABS:
            return cls(cookie, folded - {"workbench"}, "workbench", tab)
        return cls(cookie, folded, view if view in _PARTS[:2] else "conversation", _TABS[0])

    def toggle(self, part: str, response: Page) -> None:
        if part not in _PARTS:
            raise BadInput("The screen has no such part.")
        # Not HttpOnly: the page's script writes it too.
        response.set_cookie(self.cookie, ".".join(sorted(self.folded ^ {part})), max_age=_A_YEAR_S)
