from dropstone.testing.contracts import UIContract


class TestTerminal(UIContract):
    ui, ready, asking = "terminal", "Build", "Allow"
    approve = "y"
