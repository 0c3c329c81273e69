"""Finding a frame that does not give away where a person is about to click.

Their pointer lights a control up before they press it. An agent's never does, so a model must not learn that.
"""

from pixelide.ide.settle import View
from pixelide.models.state import EditorState, Element, Point

# Enough for two highlighted rows, a scroll bar and a tool bar. A preview that has redrawn is more.
_MOST_CHANGED = 0.03
# A tab, a row or a pane shows such controls only while the pointer is in it.
_SHOWN_BY_POINTING = {"button", "checkbox"}


def controls_at(view: View, point: Point) -> set[Element]:
    x, y = point
    return {e for e in view.elements if e.box[0] <= x < e.box[2] and e.box[1] <= y < e.box[3]}


def differs_only_by_pointing(earlier: View, later: View) -> bool:
    if earlier.waiting_for or _steady(earlier.editor) != _steady(later.editor):
        return False
    if any(e.role not in _SHOWN_BY_POINTING for e in set(earlier.elements) ^ set(later.elements)):
        return False
    changed = earlier.frame != later.frame
    return bool((changed[..., 0] | changed[..., 1] | changed[..., 2]).mean() <= _MOST_CHANGED)


def _steady(editor: EditorState) -> EditorState:
    """A menu's focus follows the pointer."""
    in_menu = editor.focus and editor.focus.role.startswith("menu")
    return editor.model_copy(update={"focus": None}) if in_menu else editor
