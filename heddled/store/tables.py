"""The schema. Invariants live in unique indexes; a test holds the migrations to this file.

The indexes of words differ by database, so `search*.py` and `knowledge*.py` describe their own.
"""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    text,
)

metadata = MetaData()

# SQLite counts up only in a column that is spelt INTEGER.
_COUNTER = BigInteger().with_variant(Integer, "sqlite")

# Which rows the partial indexes hold.
_UNSURE = text("unsure > 0")
_REFUSED = text("refused > 0")
_IS_CHILD = text("root IS NOT NULL")
_IS_BRANCH = text("source IS NOT NULL")
_HAS_KEY = text("idempotency_key IS NOT NULL")


# ── The home

# Facts about this home that are set once, such as who claimed it.
facts = Table(
    "facts",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", Text, nullable=False),
)

settings = Table(
    "settings",
    metadata,
    Column("kind", Text, primary_key=True),  # setting, secret or token
    Column("name", Text, primary_key=True),
    Column("value", Text),
    Column("sealed", LargeBinary),
    Column("updated_at", BigInteger, nullable=False),
    Column("hosts", Text),  # for a secret: the only hosts it may be sent to, with spaces between
)

# Who changed which file, rule, setting or account.
audit = Table(
    "audit",
    metadata,
    Column("id", _COUNTER, primary_key=True),
    Column("at", BigInteger, nullable=False),
    Column("by", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("subject", Text, nullable=False),
    Column("what", Text, nullable=False),
    Index("audit_by_kind", "kind", "id"),
)


# ── People and keys

# People and integration keys share one set of names, because a rule names either as a caller.
accounts = Table(
    "accounts",
    metadata,
    Column("name", Text, primary_key=True),
    Column("role", Text, nullable=False),  # admin, member, viewer or key
    Column("credential", Text, nullable=False),  # the hash of the password, key or sign-on
    Column("env", Text),
    Column("suspended", Boolean, nullable=False),
    Column("created_at", BigInteger, nullable=False),
    Column("email", Text),
    Index("accounts_by_credential", "credential", unique=True),
)

# What an account that is a key has besides.
keys = Table(
    "keys",
    metadata,
    Column("name", Text, primary_key=True),
    Column("limited", Boolean, nullable=False),  # to its rows in `key_agents`, if there are any
    Column("rate", Integer),
    Column("per", Text, nullable=False),
    Column("signature", Text),
    Column("signature_header", Text),
    Column("callback", Text),
    Column("used_at", BigInteger),
    Column("sealed", LargeBinary),
)

key_agents = Table(
    "key_agents",
    metadata,
    Column("key", Text, primary_key=True),
    Column("agent", Text, primary_key=True),
)

# The recent messages of keys that have a rate.
key_marks = Table(
    "key_marks",
    metadata,
    Column("key", Text, primary_key=True),
    Column("number", BigInteger, primary_key=True, autoincrement=False),
    Column("at", BigInteger, nullable=False),
    Index("key_marks_by_time", "key", "at"),
)

# A browser that is signed in.
sign_ins = Table(
    "sign_ins",
    metadata,
    Column("token_hash", Text, primary_key=True),
    Column("account", Text, nullable=False),
    Column("expires_at", BigInteger, nullable=False),
)

# One-time links with which a person chooses a password.
invitations = Table(
    "invitations",
    metadata,
    Column("token_hash", Text, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("role", Text),  # None: the account exists, and this resets its password
    Column("email", Text),
    Column("by", Text, nullable=False),
    Column("expires_at", BigInteger, nullable=False),
)


# ── Agents and their versions

# Not in the agent's file, because a pause must also stop versions that were stored before it.
pauses = Table(
    "pauses",
    metadata,
    Column("agent", Text, primary_key=True),
    Column("by", Text, nullable=False),
    Column("at", BigInteger, nullable=False),
)

# An agent with all that it mounts, as it was at one time.
versions = Table(
    "versions",
    metadata,
    Column("id", Text, primary_key=True),
    Column("agent", Text, nullable=False),
    Column("files", Text, nullable=False),  # JSON: each path with the digest of its content
    Column("created_at", BigInteger, nullable=False),
    Column("last_rename", BigInteger, nullable=False),  # the number of the newest by then
)

# The files of versions, and what MCP servers listed. Each is kept once.
contents = Table(
    "contents",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("fingerprint", Text, primary_key=True),  # of the key that sealed it
    Column("sealed", LargeBinary, nullable=False),
)

# Each time that an agent's files became another version.
changes = Table(
    "changes",
    metadata,
    Column("agent", Text, nullable=False),
    Column("version", Text, nullable=False),
    Column("by", Text),
    Column("at", BigInteger, nullable=False),
    Column("number", _COUNTER, primary_key=True),
    Index("changes_by_agent", "agent", "number"),
)

# What runs in staging and prod.
publications = Table(
    "publications",
    metadata,
    Column("agent", Text, primary_key=True),
    Column("env", Text, primary_key=True),
    Column("version", Text, nullable=False),
)

# Each time that that changed.
releases = Table(
    "releases",
    metadata,
    Column("agent", Text, nullable=False),
    Column("env", Text, nullable=False),
    Column("version", Text),
    Column("how", Text, nullable=False),
    Column("reason", Text),
    Column("by", Text, nullable=False),
    Column("at", BigInteger, nullable=False),
    Column("number", _COUNTER, primary_key=True),
    Index("releases_by_agent", "agent", "number"),
)

# A stored version knows things by the names that they had then.
renames = Table(
    "renames",
    metadata,
    Column("number", _COUNTER, primary_key=True),
    Column("kind", Text, nullable=False),  # agent or tool
    Column("old", Text, nullable=False),
    Column("new", Text, nullable=False),
)


# ── Saved tests

saved_tests = Table(
    "saved_tests",
    metadata,
    Column("id", Text, primary_key=True),
    Column("agent", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("script", Text, nullable=False),  # JSON, with markers for what is hidden
    Column("digest", Text, nullable=False),
    Column("by", Text, nullable=False),
    Column("at", BigInteger, nullable=False),
    Column("session_id", Text),
    Column("report", Text),
    Index("saved_tests_by_agent", "agent"),
)

# Runs of an agent's saved tests.
replays = Table(
    "replays",
    metadata,
    Column("id", Text, nullable=False, unique=True),
    Column("agent", Text, nullable=False),
    Column("version", Text, nullable=False),
    Column("by", Text, nullable=False),
    Column("at", BigInteger, nullable=False),
    Column("model", Text),
    Column("comparison", Text),
    Column("ended_at", BigInteger),
    Column("number", _COUNTER, primary_key=True),
    Index("replays_by_agent", "agent", "number"),
)

replay_results = Table(
    "replay_results",
    metadata,
    Column("replay_id", Text, primary_key=True),
    Column("test_id", Text, primary_key=True),
    Column("attempt", Integer, primary_key=True, autoincrement=False),
    Column("digest", Text),
    Column("passed", Boolean),
    Column("cost", BigInteger, nullable=False),
    Column("duration_ms", BigInteger, nullable=False),
    Column("summary", Text, nullable=False),
    Column("unpriced", Integer, nullable=False),
    Column("verdict", Text),
    Index("replay_results_by_test", "test_id"),
)


# ── Conversations

sessions = Table(
    "sessions",
    metadata,
    Column("id", Text, nullable=False, unique=True),
    Column("agent", Text, nullable=False),
    Column("channel", Text, nullable=False),
    Column("caller", Text),
    Column("env", Text, nullable=False),
    Column("title", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("last_seq", Integer, nullable=False),
    Column("cost", BigInteger, nullable=False),
    Column("tokens", BigInteger, nullable=False),
    Column("created_at", BigInteger, nullable=False),
    Column("updated_at", BigInteger, nullable=False),
    Column("hiding", Text),  # JSON: what is kept out of its record. It only ever grows.
    Column("practice", Boolean, nullable=False),
    Column("unsure", Integer, nullable=False),  # unknown outcomes that nobody has settled
    Column("refused", Integer, nullable=False),  # calls that a rule did not let run
    Column("private", Boolean, nullable=False),  # a chat, or a branch of one
    Column("parent", Text),  # the session whose agent asked this one
    Column("root", Text),  # the session at the top of that chain
    Column("version", Text),  # for a child: the version that its parent's pins
    Column("calls_back", Boolean, nullable=False),  # so that other turns end without a look-up
    Column("source", Text),  # the session that this one is a branch of
    Column("link", LargeBinary),  # the end of its chain of events
    Column("pruned_to", Integer, nullable=False),  # the last seq that retention has been through
    Column("number", _COUNTER, primary_key=True),  # in order of beginning; `search` is keyed by it
    Index("sessions_by_agent", "agent"),
    Index("sessions_by_caller", "caller", "agent"),
    Index("sessions_by_status", "status"),
    Index("sessions_by_time", "created_at"),
    Index("sessions_by_root", "root", sqlite_where=_IS_CHILD, postgresql_where=_IS_CHILD),
    Index("sessions_unsure", "unsure", sqlite_where=_UNSURE, postgresql_where=_UNSURE),
    Index("sessions_refused", "number", sqlite_where=_REFUSED, postgresql_where=_REFUSED),
    Index("sessions_by_source", "source", sqlite_where=_IS_BRANCH, postgresql_where=_IS_BRANCH),
)

turns = Table(
    "turns",
    metadata,
    Column("id", Text, primary_key=True),
    Column("session_id", Text, nullable=False),
    Column("first_seq", Integer, nullable=False),
    Column("status", Text, nullable=False),
    Column("version", Text),
    Column("idempotency_key", Text),
    Column("request_hash", Text),
    Column("awaited", Boolean, nullable=False),  # its sender stays on the line for the answer
    Index("turns_in_order", "session_id", "first_seq"),
    Index(
        "one_turn_per_key",
        "idempotency_key",
        unique=True,
        sqlite_where=_HAS_KEY,
        postgresql_where=_HAS_KEY,
    ),
)

events = Table(
    "events",
    metadata,
    Column("session_id", Text, primary_key=True),
    Column("seq", Integer, primary_key=True, autoincrement=False),
    Column("turn_id", Text, nullable=False),
    Column("type", Text, nullable=False),
    Column("ts", BigInteger, nullable=False),
    Column("payload", Text, nullable=False),
    Column("proof", LargeBinary, nullable=False),  # see record/chain.py
)

# What the markers in a session's events stand for, by the event that brought them.
originals = Table(
    "originals",
    metadata,
    Column("session_id", Text, primary_key=True),
    Column("seq", Integer, primary_key=True, autoincrement=False),
    Column("sealed", LargeBinary, nullable=False),
)

# Requests to /v1, whose callers name no conversation. `asked` and `history` are keyed hashes.
completions = Table(
    "completions",
    metadata,
    Column("id", Text, primary_key=True),
    Column("asked", Text, nullable=False),
    Column("asked_at", BigInteger, nullable=False),
    Column("follows", Text),  # the request before it in its conversation
    Column("session_id", Text),
    Column("turn_id", Text),
    Column("delivery", Text, nullable=False),
    Column("history", Text),  # what its caller will send back to carry on from here
    Index("completions_by_request", "asked"),
    Index("completions_by_history", "history"),
    Index("one_follower", "follows", unique=True),
)

# What is left of an erased session. With these, the numbers of sessions have no gaps.
erasures = Table(
    "erasures",
    metadata,
    Column("number", _COUNTER, primary_key=True, autoincrement=False),
    Column("session_id", Text, nullable=False, unique=True),
    Column("at", BigInteger, nullable=False),
    Column("by", Text, nullable=False),
    Column("proof", LargeBinary, nullable=False),
)


# ── Caps and spending

# What caps and `once_per` count. `policies/claims.py` makes the names.
totals = Table(
    "totals",
    metadata,
    Column("agent", Text, primary_key=True),
    Column("tool", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("used", BigInteger, nullable=False),
)

# The recent calls of tools that have a rate limit.
rate_marks = Table(
    "rate_marks",
    metadata,
    Column("id", _COUNTER, primary_key=True),
    Column("agent", Text, nullable=False),
    Column("tool", Text, nullable=False),
    Column("at", BigInteger, nullable=False),
    Index("rate_marks_in_order", "agent", "tool", "at"),
)

# What was spent and moved, by the owner's day. Caps are held by `totals`; this is for reading.
spending = Table(
    "spending",
    metadata,
    Column("day", Text, primary_key=True),
    Column("agent", Text, primary_key=True),
    Column("kind", Text, primary_key=True),  # model, tool or testing
    Column("name", Text, primary_key=True),
    Column("calls", BigInteger, nullable=False),
    Column("cost", BigInteger, nullable=False),
    Column("moved", BigInteger, nullable=False),
    Column("tokens", BigInteger, nullable=False),
    Column("unpriced", BigInteger, nullable=False),  # calls whose cost is not known
)


# ── Approvals, and what is sent out

# To find the requests that wait. What they say is in the log.
approvals = Table(
    "approvals",
    metadata,
    Column("id", Text, primary_key=True),
    Column("session_id", Text, nullable=False),
    Column("turn_id", Text, nullable=False),
    Column("seq", Integer, nullable=False),
    Column("waiting", Boolean, nullable=False),
    Column("revision", Integer, nullable=False),  # raised whenever its page would change
    Column("practice", Boolean, nullable=False),
    Index("approvals_waiting", "waiting", "id"),
    Index("approvals_by_session", "session_id"),
)

# Requests for approval on their way to approvers.
outbox = Table(
    "outbox",
    metadata,
    Column("id", Text, primary_key=True),
    Column("approval_id", Text, nullable=False),
    Column("adapter", Text, nullable=False),
    Column("recipient", Text, nullable=False),
    Column("is_account", Boolean, nullable=False),  # whether `recipient` is a username
    Column("address", Text),
    Column("link_hash", Text),
    Column("reminder", Boolean, nullable=False),
    Column("status", Text, nullable=False),
    Column("attempts", Integer, nullable=False),
    Column("error", Text),
    Index("outbox_by_approval", "approval_id"),
    Index("outbox_by_link", "link_hash", unique=True),
)

# Where a conversation's answers go. Sealed, as an address may be hidden or hold a token.
routes = Table(
    "routes",
    metadata,
    Column("session_id", Text, primary_key=True),
    Column("trigger_id", Text),
    Column("sealed", LargeBinary, nullable=False),
)

# Answers and alerts on their way out. A row goes once it is through, or given up.
dispatches = Table(
    "dispatches",
    metadata,
    Column("id", Text, primary_key=True),
    Column("attempts", Integer, nullable=False),
    Column("sealed", LargeBinary, nullable=False),
    Column("line", Text),  # those for one chat go in order of `position`
    Column("position", BigInteger),
    Index("dispatches_in_line", "line", "position"),
)


# ── Chat apps

chat_bots = Table(
    "chat_bots",
    metadata,
    Column("id", Text, primary_key=True),
    Column("app", Text, nullable=False),
    Column("agent", Text, nullable=False),
    Column("remote_id", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("url", Text, nullable=False),
    Column("options", Text, nullable=False),
    Column("revision", Integer, nullable=False),
    Column("cursor", Text),
    Column("heard_at", BigInteger),
    Column("listen_error", Text),
    Column("send_error", Text),
    Index("one_bot_per_app", "agent", "app", unique=True),
)

# Which account a person in a chat app is.
chat_links = Table(
    "chat_links",
    metadata,
    Column("app", Text, primary_key=True),
    Column("person", Text, primary_key=True),
    Column("account", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("bots", Text, nullable=False),
    Column("linked_at", BigInteger, nullable=False),
)

# One-time codes with which a person proves that.
chat_codes = Table(
    "chat_codes",
    metadata,
    Column("account", Text, primary_key=True),
    Column("code_hash", Text, nullable=False),
    Column("expires_at", BigInteger, nullable=False),
)

# The conversation that one person is having in one chat or thread.
chat_seats = Table(
    "chat_seats",
    metadata,
    Column("id", Text, primary_key=True),
    Column("session_id", Text, nullable=False),
)

# What a chat app has delivered, so that delivering it again does nothing.
chat_arrivals = Table(
    "chat_arrivals",
    metadata,
    Column("id", Text, primary_key=True),
    Column("at", BigInteger, nullable=False),
    Column("guesser", Text),  # who sent it, if it was a wrong code
    Index("chat_arrivals_by_guesser", "guesser"),
)


# ── Triggers

triggers = Table(
    "triggers",
    metadata,
    Column("id", Text, primary_key=True),
    Column("agent", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("place", Text, nullable=False),
    Column("digest", Text, nullable=False),
    Column("cursor", BigInteger, nullable=False),
    Column("state", Text),
    Column("paused_by", Text),
    Column("removed_at", BigInteger),
    Column("checked_at", BigInteger),
    Column("found", Integer, nullable=False),
    Column("next_at", BigInteger),
    Column("session_id", Text),
    Index("one_row_per_trigger", "agent", "digest", unique=True),
)

# One firing per tick, and one session per watched item.
trigger_items = Table(
    "trigger_items",
    metadata,
    Column("trigger_id", Text, primary_key=True),
    Column("item", Text, primary_key=True),
)

trigger_runs = Table(
    "trigger_runs",
    metadata,
    Column("trigger_id", Text, nullable=False),
    Column("at", BigInteger, nullable=False),
    Column("outcome", Text, nullable=False),
    Column("note", Text, nullable=False),
    Column("session_id", Text),
    Column("number", _COUNTER, primary_key=True),
    Index("trigger_runs_by_trigger", "trigger_id", "number"),
)

# What is failing now.
alarms = Table(
    "alarms",
    metadata,
    Column("trigger_id", Text, primary_key=True),
    Column("part", Text, primary_key=True),
    Column("target", Text, primary_key=True),
    Column("error", Text, nullable=False),
    Column("since", BigInteger, nullable=False),
    Column("told_at", BigInteger, nullable=False),
    Column("relapsed", Boolean, nullable=False),
    Column("well_since", BigInteger),
)


# ── Jarvis

# Which of Jarvis's conversations made each thing.
jarvis_made = Table(
    "jarvis_made",
    metadata,
    Column("kind", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("session_id", Text, nullable=False),
)

# The transcript of Jarvis's terminal.
terminal_commands = Table(
    "terminal_commands",
    metadata,
    Column("number", _COUNTER, primary_key=True),
    Column("id", Text, nullable=False),
    Column("by", Text, nullable=False),
    Column("command", Text, nullable=False),
    Column("cwd", Text, nullable=False),
    Column("next_cwd", Text, nullable=False),  # the newest row's is where the terminal stands
    Column("status", Integer),
    Column("stop_asked", Boolean),
    Column("at", BigInteger, nullable=False),
    Column("changed_at", BigInteger, nullable=False),
    Column("output", Text, nullable=False),
    Index("terminal_commands_by_id", "id", unique=True),
)


# ── Work

jobs = Table(
    "jobs",
    metadata,
    Column("id", Text, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("ref", Text, nullable=False),
    Column("run_at", BigInteger, nullable=False),
    Column("worker", Text),
    Column("generation", Integer, nullable=False),
    Column("crowd", Text),  # for a turn that no person sits waiting for: its agent
    Index("jobs_by_crowd", "crowd", "run_at"),
    Index("one_job_per_thing", "kind", "ref", unique=True),
    Index("jobs_by_time", "run_at"),
)

workers = Table(
    "workers",
    metadata,
    Column("id", Text, primary_key=True),
    Column("alive_until", BigInteger, nullable=False),
)
