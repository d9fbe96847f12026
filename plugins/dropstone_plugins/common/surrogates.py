"""JSON and YAML write an emoji as two escapes, which may reach us apart."""


def whole_characters(text: str) -> str:
    """With the halves of each pair joined, and a half on its own replaced."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
