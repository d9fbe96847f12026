import time

from dropstone.testing import Call


def bash(command, **more):
    return Call("bash", command=command, **more)


def read(path, **more):
    return Call("read", filePath=str(path), **more)


def write(path, content):
    return Call("write", filePath=str(path), content=content)


def edit(path, old, new, **more):
    return Call("edit", filePath=str(path), oldString=old, newString=new, **more)


def patch(*lines):
    return Call("apply_patch", patchText="\n".join(["*** Begin Patch", *lines, "*** End Patch"]))


def result_of(project, call, **options):
    [result] = project.run(call, **options).results
    return result


def then(action, step):
    """A step that the model gives once `action` has run, as if the user had done that meanwhile."""

    def answer(_):
        action()
        return step

    return answer


def tree(folder):
    """Each path under a folder, with the content of files."""
    paths = (it for it in folder.rglob("*") if ".git" not in it.parts)
    return {str(it.relative_to(folder)): it.read_bytes() if it.is_file() else None for it in paths}


def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.01)
