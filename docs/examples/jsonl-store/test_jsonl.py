from dropstone.testing.contracts import StoreContract


class TestJsonlStore(StoreContract):
    storage = "jsonl"

    def test_sqlite_is_not_needed(self, project):
        project.config["plugins"] = {"disable": ["sqlite"]}
        project.run(prompt="first-words")
        assert "first-words" in project.run(resume=True).sent()
        assert not list(project.home.rglob("sessions.db"))
