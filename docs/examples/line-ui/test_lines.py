from dropstone.testing.contracts import UIContract


class TestLines(UIContract):
    ui = "lines"
