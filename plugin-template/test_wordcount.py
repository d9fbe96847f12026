from dropstone.testing import Call


def test_the_tool_runs_unasked(dropstone_project):
    dropstone_project["notes.txt"] = "one two three"
    run = dropstone_project.run(Call("wordcount", path="notes.txt"), auto=False)
    assert run.outputs == ["3 words"]


def test_a_long_file_is_blocked(dropstone_project):
    dropstone_project.config["wordcount"] = {"limit": 2}
    run = dropstone_project.run(Call("write", filePath="a.md", content="one two three"))
    assert "at most 2 words" in run.outputs[0]
    assert dropstone_project["a.md"] is None


def test_the_model_hears_the_new_length(dropstone_project):
    run = dropstone_project.run(Call("write", filePath="a.md", content="one two"))
    assert "a.md now has 2 words" in run.sent()
