import json
import shutil
import subprocess

import pytest

BUDGETS = {"bash": 750, "bash_job": 330, "read": 420, "edit": 480, "write": 280, "apply_patch": 520}
BUDGETS |= {"grep": 400, "glob": 320}


def offered(project, **options):
    return {it["function"]["name"]: it for it in project.run(**options).requests[0]["tools"]}


def test_definitions_are_short(project):
    sizes = {name: len(json.dumps(it, separators=(",", ":"))) for name, it in offered(project).items()}
    assert {name: sizes[name] for name, budget in BUDGETS.items() if sizes[name] > budget} == {}


def test_unsandboxed_is_offered_only_in_the_sandbox(project):
    assert "unsandboxed" not in offered(project)["bash"]["function"]["parameters"]["properties"]
    if not shutil.which("bwrap") or subprocess.call(["bwrap", "--ro-bind", "/", "/", "true"]):
        pytest.skip("bubblewrap does not work here")
    entry = offered(project, sandbox=True)["bash"]
    assert "unsandboxed" in entry["function"]["parameters"]["properties"]
    assert len(json.dumps(entry, separators=(",", ":"))) <= BUDGETS["bash"]
