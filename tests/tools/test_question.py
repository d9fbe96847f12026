from dropstone import Question
from dropstone.testing import Call

ASKED = {"header": "Store", "question": "Which?", "options": [{"label": "A", "description": "first"}, {"label": "B"}]}


def test_the_model_reads_each_answer(project):
    run = project.run(Call("question", questions=[ASKED | {"multiple": True}, ASKED]), answers=[[["A", "mine"], []]])
    assert run.asked[0][0] == Question("Store", "Which?", {"A": "first", "B": ""}, True)
    assert run.outputs == ["Which?\nAnswer: A, mine\nWhich?\nAnswer: (no answer)"]


def test_dismissed_and_empty_questions(project):
    run = project.run(Call("question", questions=[ASKED]), Call("question", questions=[]), answers=[[]], agent="plan")
    assert "dismissed" in run.outputs[0] and run.results[1].error


def test_in_run_nobody_can_answer(project):
    done = project.cli("run", "Go.", steps=[Call("question", questions=[ASKED])])
    assert done.returncode == 0 and "Nobody can answer" in project.model.requests[-1]["messages"][-1]["content"]
