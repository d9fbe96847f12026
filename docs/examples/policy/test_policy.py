from dropstone.testing import Call


def test_migrations_are_added_but_not_edited(dropstone_project):
    dropstone_project["migrations/1.sql"] = "old"
    run = dropstone_project.run(*(Call("write", filePath=f"migrations/{n}.sql", content="new") for n in (1, 2)))
    assert "Add a new migration" in run.outputs[0]
    assert (dropstone_project["migrations/1.sql"], dropstone_project["migrations/2.sql"]) == (b"old", b"new")


def test_publishing_asks_though_bash_is_allowed(dropstone_project):
    dropstone_project.config["permission"] = {"bash": "allow"}
    run = dropstone_project.run(Call("bash", command="echo build"), Call("bash", command="echo publish"), auto=False)
    assert [approval.title for approval in run.asked] == ["echo publish"]
