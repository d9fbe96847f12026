import os
import subprocess
import sys

import pytest

from dropstone_plugins.common.files import replace_file


def test_modes(tmp_path):
    (tmp_path / "usual").touch()
    replace_file(tmp_path / "d/new", b"x")
    replace_file(tmp_path / "given", b"x", 0o600)
    assert (tmp_path / "d/new").stat().st_mode == (tmp_path / "usual").stat().st_mode
    assert (tmp_path / "given").stat().st_mode & 0o777 == 0o600


def test_without_nameless_files(tmp_path, monkeypatch):
    monkeypatch.delattr(os, "O_TMPFILE", raising=False)
    (tmp_path / "f").touch(0o700)
    replace_file(tmp_path / "f", b"new")
    assert [(it.name, it.read_bytes(), it.stat().st_mode & 0o777) for it in tmp_path.iterdir()] == [
        ("f", b"new", 0o700)
    ]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_the_owner_stays(tmp_path):
    (path := tmp_path / "f").touch()
    os.chown(path, 1234, 5678)
    replace_file(path, b"x")
    assert (path.stat().st_uid, path.stat().st_gid) == (1234, 5678)


@pytest.mark.parametrize("content", [b"", b"s", b"much longer"])
def test_a_hard_link_gets_the_content_too(tmp_path, content):
    (tmp_path / "f").write_bytes(b"old")
    os.link(tmp_path / "f", tmp_path / "twin")
    replace_file(tmp_path / "f", content)
    assert (tmp_path / "twin").read_bytes() == content


@pytest.mark.parametrize("names", [["f"], ["f", "twin"]])
def test_running_out_of_room_keeps_the_old_content(tmp_path, names):
    (tmp_path / "f").write_bytes(b"old")
    for twin in names[1:]:
        os.link(tmp_path / "f", tmp_path / twin)
    script = (
        "import pathlib, resource; from dropstone_plugins.common.files import replace_file\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)); replace_file(pathlib.Path('f'), bytes(5000))"
    )
    done = subprocess.run([sys.executable, "-Bc", script], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert "File too large" in done.stderr
    assert {it.name: it.read_bytes() for it in tmp_path.iterdir()} == dict.fromkeys(names, b"old")


def test_a_pipe_is_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(OSError, match="Not a regular file"):
        replace_file(tmp_path / "pipe", b"x")
