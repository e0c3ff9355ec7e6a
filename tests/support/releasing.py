"""Saving and running tests, and publishing, on a running Heddled."""

from heddled.authoring import publishing
from heddled.replay import library, running
from heddled.replay.verdict import stored_verdict
from heddled.store import changes, replays, saved_tests


class Owner:
    def __init__(self, heddled):
        self.heddled = heddled

    def read(self, query, *arguments):
        return self.heddled.run(self.heddled.services.store.read(query, *arguments))

    def do(self, verb, *arguments):
        services = self.heddled.services
        return self.heddled.run(services.store.write(verb, services.engine, *arguments))

    def save(self, answer, name="A test"):
        return self.do(library.save, answer["session_id"], name, "owner")

    def script(self, test):
        return library.script_of(self.read(saved_tests.get, test.id))

    def edit(self, test, script):
        seen = self.read(saved_tests.get, test.id).digest
        self.do(library.change, test.id, test.name, script, "owner", seen)

    def run(self, agent="helper", **wanted):
        """Returns the run's results, once it has ended."""
        replay = self.do(running.start, running.Wanted(agent, **wanted), "owner")
        self.heddled.skip_until(lambda: self.read(replays.get, replay.id).ended_at, 0)
        return self.read(replays.results_of, replay.id)

    def verdict(self, result):
        return self.read(stored_verdict, result.replay_id, result.test_id, result.attempt)

    def failure(self, agent="helper"):
        """The first difference of the only test, or None if it passes."""
        (result,) = self.run(agent)
        assert result.passed == (not result.summary)
        return result.summary or None

    def publish(self, agent="helper", env="prod", reason="No tests yet."):
        version = self.heddled.services.catalogue.version(agent).id
        self.do(publishing.publish, agent, env, version, "owner", reason)
        return version

    def history(self, agent="helper"):
        self.heddled.run(self.heddled.services.engine.versions.notice_changes())
        return self.read(changes.of_agent, agent)[::-1]
