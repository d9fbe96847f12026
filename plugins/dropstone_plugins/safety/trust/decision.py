"""Look the project up in the record of trust, and ask if it is not there."""

from dropstone import App, ConfigError, DropstoneError
from dropstone_plugins.safety.shared.records import read_record, write_record
from dropstone_plugins.safety.trust.contents import project_contents

TRUST = "trust"
NOTICE = "Its settings, plugins, tools, agents and commands are not loaded; only its ask and deny rules apply."


class Review:
    """The project as it is now, against what the user last trusted."""

    def __init__(self, app: App) -> None:
        self.app, self.contents = app, project_contents(app)
        self.fingerprints = {str(it.folder): it.fingerprint() for it in self.contents}
        self.record = read_record(app, TRUST)

    @property
    def trusted(self) -> bool:
        record = self.record
        return record is not None and all(record.get(folder, "") == it for folder, it in self.fingerprints.items())

    def wishes(self) -> list[str]:
        from dropstone_plugins.safety.trust.summary import wishes

        return wishes(self.app, self.contents)

    def accept(self) -> None:
        write_record(self.app, TRUST, (self.record or {}) | self.fingerprints)


async def decide(app: App) -> bool:
    try:
        review = Review(app)
    except ConfigError as error:
        app.warnings.append(f"{error} {NOTICE}")
        return False
    if review.trusted:
        return True
    if not (wishes := review.wishes()):
        return False
    state = "is not trusted" if review.record is None else "has changed since you trusted it"
    if app.options.interactive and await _ask(f"The project {app.root} {state}.", wishes):
        try:
            review.accept()
        except DropstoneError as error:
            app.warnings.append(f"{error} The project is trusted for this run only.")
        return True
    app.warnings.append(f"This project {state}. {NOTICE} Run `dropstone trust`, or pass --trust for one run.")
    return False


async def _ask(heading: str, wishes: list[str]) -> bool:
    from dropstone_plugins.common.console import ask_line, say
    from dropstone_plugins.common.text import visible

    say(f"{visible(heading)} If you trust it:\n")
    say("".join(f"  - {wish}\n" for wish in wishes))
    return (await ask_line("Trust this project? [y/N] ")).lower() in ("y", "yes")
