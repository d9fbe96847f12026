"""The few things for which prompt_toolkit has no public name. Nothing else touches its private ones."""

import os
from typing import Any

from prompt_toolkit.application import Application, application
from prompt_toolkit.input.vt100_parser import Vt100Parser
from prompt_toolkit.key_binding import KeyBindingsBase, merge_key_bindings
from prompt_toolkit.key_binding.bindings.basic import load_basic_bindings
from prompt_toolkit.key_binding.bindings.cpr import load_cpr_bindings
from prompt_toolkit.key_binding.bindings.emacs import load_emacs_bindings, load_emacs_search_bindings
from prompt_toolkit.layout import Layout
from prompt_toolkit.styles import BaseStyle, Style


def inside_marked_paste(parser: Vt100Parser) -> bool:
    return parser._in_bracketed_paste


def _editing_keys() -> KeyBindingsBase:
    loaders = (load_basic_bindings, load_emacs_bindings, load_emacs_search_bindings, load_cpr_bindings)
    return merge_key_bindings([load() for load in loaders])


class InlineApplication(Application[Any]):
    def __init__(self, layout: Layout, **options: Any) -> None:
        # There is no option to leave out the vi and mouse bindings, and the first key would wait for hundreds of them.
        usual, vars(application)["load_key_bindings"] = vars(application)["load_key_bindings"], _editing_keys
        try:
            super().__init__(layout, **options)
        finally:
            vars(application)["load_key_bindings"] = usual

    def _create_merged_style(self, include_default_pygments_style: object) -> BaseStyle:
        """The default theme is slow to build, and has colours that are not the terminal's own."""
        return Style([("selected", "reverse"), ("incsearch", "reverse")])

    def draw_now(self) -> None:
        self._redraw()

    def allow_for_reflow(self) -> None:
        """Erase the live area, and the rows it has gained, if the terminal has rewrapped it to a narrower width."""
        drawn, width = self.renderer.last_rendered_screen, self.output.get_size().columns
        if drawn is None or self.renderer._last_size is None or width >= self.renderer._last_size.columns:
            return
        cursor = self.renderer._cursor_pos
        rows = [drawn.data_buffer[y].items() for y in range(cursor.y)]
        ends = [max((x for x, cell in row if cell.char != " "), default=0) for row in rows]
        if "XTERM_VERSION" not in os.environ and os.environ.get("TERM") != "linux":  # These two cut lines instead.
            self.output.cursor_up(sum(end // width for end in (*ends, cursor.x)))
        self.renderer.erase()

    def _on_resize(self) -> None:
        self.allow_for_reflow()
        super()._on_resize()
