import json
from dataclasses import dataclass, field

import anyio
import pytest

from dropstone import App, ConfigError, Options, Setting, hookimpl


@dataclass
class Shape:
    colour: str = "red"
    sizes: dict[str, int] = field(default_factory=dict)


SHAPE = Setting("shape", Shape, Shape(), "A shape.")


class Declares:
    @hookimpl
    def register_settings(self):
        return [SHAPE]


def load(project, user=None, directory=".", trust=True):
    if user is not None:
        project[project.config_dir / "dropstone.jsonc"] = user

    async def entered():
        async with App() as app:
            app.hooks.register(Declares(), "declares")
            await app.enter(Options(project.path / directory, trust=trust))
            app.config.check(await app.settings())
            return app

    return anyio.run(entered)


def test_later_layers_win_and_objects_merge(project, monkeypatch):
    places = [
        project.config_dir / "dropstone.json",
        project.home / "named.json",
        "dropstone.json",
        ".dropstone/dropstone.jsonc",
        "sub/dropstone.json",
        project.home.parent / "etc/dropstone.json",
    ]
    for rank, place in enumerate(places):
        project[place] = json.dumps({"shape": {"sizes": {f"k{later}": rank for later in range(rank, len(places))}}})
    monkeypatch.setenv("DROPSTONE_CONFIG", str(places[1]))
    project.commit()
    assert load(project, directory="sub").config[SHAPE].sizes == {f"k{rank}": rank for rank in range(len(places))}


def test_a_file_as_people_save_it(project):
    text = '\ufeff// mine\r\n{"$schema": "x", /* é */ "shape": {"colour": "écru // blanc",},}\r\n'
    app = load(project, text)
    assert app.config[SHAPE].colour == "écru // blanc" and not app.warnings


@pytest.mark.parametrize("text", ["", " \n", "// nothing yet\n"])
def test_an_empty_file_sets_nothing(project, text):
    assert load(project, text).config[SHAPE] == Shape()


def test_values_expand_after_parsing(project, monkeypatch):
    monkeypatch.setenv("TINT", 'a"b{file:x}')
    project[project.config_dir / "x"] = "\ufefffrom file\r\n"
    assert load(project, '{"shape": {"colour": "{env:TINT}/{file:x}"}}').config[SHAPE].colour == 'a"b{file:x}/from file'


def test_an_untrusted_file_is_neither_expanded_nor_merged(project):
    project["dropstone.json"] = '{"shape": {"colour": "{file:missing}"}}'
    assert load(project, trust=False).config[SHAPE].colour == "red"


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('{"shape": {"sizes": {"a": "big"}}}', "shape.sizes.a: Input should be a valid integer"),
        ('{"shape": 3}', "shape: Input should be"),
        ('{\n"shape": {}\n"ui": 1}', "line 3"),
        ("[]", "one JSON object"),
        ('{"shape": {"colour": "{file:missing}"}}', "shape.colour: cannot read"),
        ('{"a": "é"}'.encode("latin-1"), "not UTF-8"),
        ("[" * 100_000, "not valid JSON"),
        (" " * 11_000_000, "10 MiB"),
    ],
    ids=range(8),
)
def test_a_wrong_file_is_named_with_the_cause(project, text, complaint):
    project["dropstone.json"] = '{"storage": "sqlite"}'
    with pytest.raises(ConfigError, match=r"\.config/dropstone/dropstone.jsonc") as caught:
        load(project, text)
    assert complaint in str(caught.value)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [('{"a": ', "Unclosed object starting on line 1"), ('{\n"a": “b”}', "Expected a value on line 2, found '“'")],
)
def test_a_broken_file_stops_everything_but_help(project, text, complaint):
    project[project.config_dir / "dropstone.jsonc"] = text
    project.add_plugin("maybe_disabled", "open('loaded', 'w')")
    for words, status in ((["--help"], 0), (["run", "-h"], 0), (["--version"], 0), (["run", "Go."], 2), ([], 2)):
        done = project.cli(*words)
        assert (done.returncode, bool(done.stdout), done.stderr.count(complaint)) == (status, not status, 1)
    assert project["loaded"] is None


def test_a_broken_link_is_not_taken_for_no_settings(project):
    (project.config_dir / "dropstone.json").symlink_to("moved")
    with pytest.raises(ConfigError, match=r"Cannot read .*dropstone\.json"):
        load(project)


def test_an_unknown_key_suggests_the_nearest(project):
    warnings = "\n".join(load(project, '{"shap": 1, "shape": {"color": "blue"}}').warnings)
    assert 'unknown key "shap". Did you mean "shape"?' in warnings
    assert 'unknown key "shape.color". Did you mean "colour"?' in warnings


def test_home_is_never_a_project(project):
    (project.home / ".git").mkdir()
    (project.home / "notes").mkdir()
    assert load(project, directory=project.home).root is None
    assert load(project, directory="/").root is None
    assert load(project, directory=project.home / "notes").root == project.home / "notes"
