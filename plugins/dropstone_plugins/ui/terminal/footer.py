"""The line under the input: mode, model, effort, branch, context use and cost."""

from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.utils import get_cwidth

from dropstone import Model, Usage
from dropstone_plugins.common.text import printable

CROWDED_PERCENT = 80
SEPARATOR = " · "


def short_count(tokens: int) -> str:
    if tokens < 1000:
        return str(tokens)
    return f"{tokens / 1000:.1f}k" if tokens < 1_000_000 else f"{tokens / 1_000_000:.1f}M"


def short_cost(dollars: float | None) -> str:
    if dollars is None:
        return "cost unknown"
    return "<$0.001" if 0 < dollars < 0.001 else f"${dollars:.{3 if 0 < dollars < 0.1 else 2}f}"


class Footer:
    def __init__(self, mode: str) -> None:
        self.mode, self.branch = mode, ""
        self.model: Model | None = None
        self.usage = Usage(cost=0.0)
        self.context_tokens = 0

    def rows(self, width: int) -> list[StyleAndTextTuples]:
        """One row if it fits, otherwise the settings over the figures."""
        colour = "ansicyan" if self.mode == "build" else "ansimagenta"
        mode = printable(self.mode.capitalize())
        about = [self.model.id, self.model.effort] if self.model else []
        settings = "".join(SEPARATOR + printable(it) for it in (*about, self.branch) if it)
        left: StyleAndTextTuples = [(f"{colour} bold", f"  {mode}"), ("dim", settings)]
        right = self._figures()
        gap = width - 1 - sum(get_cwidth(fragment[1]) for fragment in (*left, *right))
        return [[*left, ("", " " * gap), *right]] if gap >= 2 or not right else [left, [("", "  "), *right]]

    def _figures(self) -> StyleAndTextTuples:
        if not self.model:
            return []
        usage, percent = self.usage, round(100 * self.context_tokens / max(1, self.model.context))
        spent = [f"{short_count(usage.input + usage.output)} tokens"] if usage.input else []
        spent += [f"{round(100 * usage.cache_read / usage.input)}% cached"] if usage.input and usage.cache_read else []
        spent += [short_cost(usage.cost)]
        style = "ansiyellow" if percent >= CROWDED_PERCENT else "dim"
        return [(style, f"{percent}% context"), ("dim", "".join(SEPARATOR + it for it in spent))]
