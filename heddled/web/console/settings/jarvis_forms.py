"""The forms of the tab Jarvis."""

from heddled.web.console.settings.fields import Field

BARE = "jarvis_bare"

JARVIS_FORMS = {
    "jarvis_switch": (
        Field(
            "jarvis_enabled",
            "Jarvis",
            "Only admins can use it. While it is off, none of its schedules run.",
            options=(("no", "Off"), ("yes", "On")),
        ),
        Field(
            "jarvis_model",
            "Model",
            "Building takes a strong one. Its key goes under Models.",
            "Choose one, or type service/model",
        ),
    ),
    "jarvis_limits": (
        Field(
            "jarvis_steps",
            "Steps for each message",
            "After these it reports back, and carries on if you say so.",
            number=True,
        ),
        Field(
            "jarvis_budget_eur",
            "Budget of a new conversation (€)",
            "It also pays for the assistants that Jarvis tries or asks. You can add more there.",
            number=True,
        ),
        Field(
            "jarvis_daily_budget_eur",
            "Daily budget for its schedules (€)",
            "They all share it. With 0, none ever runs.",
            number=True,
        ),
    ),
    BARE: (
        Field(
            "jarvis_bare_python",
            "Python with no sandbox",
            options=(("no", "Does not run"), ("yes", "Runs anyway: I accept the risk")),
        ),
    ),
    "jarvis_terminal": (
        Field(
            "jarvis_terminal_network",
            "The terminal's network",
            "With a network, a command can send the workbench's files anywhere, and reach "
            "whatever this machine can. This is for bubblewrap only: in Docker, "
            "HEDDLED_JARVIS_NETWORK in .env decides.",
            options=(("no", "None"), ("yes", "This machine's")),
        ),
    ),
}
