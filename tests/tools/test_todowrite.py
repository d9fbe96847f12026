import pytest

from dropstone import Compaction, UserMessage
from dropstone.testing import Call


def todo(content, status="pending"):
    return Call("todowrite", todos=[{"content": content, "status": status, "priority": "high"}])


@pytest.mark.anyio
async def test_the_latest_list_is_repeated_once_after_compaction_and_resume(project):
    async with project.open(todo("stale-item"), todo("live-item", "in_progress"), auto=False) as (session, run):
        await session.prompt("Go.")
        assert "Your todo list" not in run.sent()
        await session.append(Compaction([UserMessage("A summary.")]))
    async with project.open(resume=True) as (session, run):
        await session.prompt("Go on.")
        await session.prompt("And on.")
    assert run.sent().count("[in_progress] live-item") == 1 and "stale-item" not in run.sent()


def test_a_wrong_status_names_the_right_ones(project):
    result = project.run(todo("x", "doing")).results[0]
    assert result.error and "in_progress" in result.output
