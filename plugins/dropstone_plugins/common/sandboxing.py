"""Whether the user asked for the sandbox. Other plugins act on it even if the sandbox's own is missing."""

from dropstone import App, Setting

SANDBOX = Setting("sandbox", bool, False, "Confine commands to the project, with no network, and run them unasked.")


def wants_sandbox(app: App) -> bool:
    return app.options.sandbox or app.config[SANDBOX]
