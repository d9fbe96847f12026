"""What the permission engine and the sandbox know of each other."""


class Confinement:
    """In `session.root.state`. While it is `active`, the system enforces the guards on commands: they need not ask."""

    def __init__(self) -> None:
        self.active = False
        self.named_secrets: set[str] = set()  # that commands mention, for the sandbox to hide wherever they are
