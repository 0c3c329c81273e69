"""Marks, checked against Chromium's own accessibility tree and hit testing."""

import re
from dataclasses import dataclass
from itertools import product

from pixelide.models.errors import ChannelError

ROLES = {
    "button",
    "link",
    "tab",
    "menuitem",
    "menuitemcheckbox",
    "menuitemradio",
    "treeitem",
    "option",
    "checkbox",
}
ROLES |= {"radio", "switch", "textbox", "searchbox", "combobox", "slider", "spinbutton"}
SHOWN = "function () { return this.checkVisibility({opacityProperty: true, visibilityProperty: true}) }"
# An editor's or a terminal's node in the tree is its hidden input.
INPUT_BEHIND = """function () {
  const element = this.nodeType === 1 ? this : this.parentElement;
  return element?.closest('.monaco-editor, .xterm')?.querySelector('[role=textbox], textarea')
}"""


@dataclass
class Audit:
    marks: int
    misplaced: list
    controls: int
    missed: list

    @property
    def coverage(self):
        return 1 - len(self.missed) / self.controls


def _words(name):
    return re.sub(r"[\s\ue000-\uf8ff]+", "", name)


class _Page:
    def __init__(self, vscode):
        self.call = vscode.devtools
        self.parents = {}
        self._index(self.call("DOM.getDocument", depth=-1, pierce=True)["root"], None)
        self.nodes = {
            node["backendDOMNodeId"]: (node["role"]["value"].lower(), node.get("name", {}).get("value", ""))
            for frame in self._frames(self.call("Page.getFrameTree")["frameTree"])
            for node in self.call("Accessibility.getFullAXTree", frameId=frame)["nodes"]
            if not node["ignored"] and "backendDOMNodeId" in node
        }

    def _index(self, node, parent):
        self.parents[node["backendNodeId"]] = parent
        children = [*node.get("children", []), *node.get("shadowRoots", []), *node.get("pseudoElements", [])]
        for child in children + ([node["contentDocument"]] if "contentDocument" in node else []):
            self._index(child, node["backendNodeId"])

    def _frames(self, tree):
        return [
            tree["frame"]["id"],
            *(f for child in tree.get("childFrames", []) for f in self._frames(child)),
        ]

    def under(self, x, y):
        """The node that a click here reaches, then its ancestors."""
        try:
            node = self.call("DOM.getNodeForLocation", x=int(x), y=int(y))["backendNodeId"]
        except ChannelError:
            return []
        chain = []
        while node is not None:
            chain.append(node)
            node = self.parents.get(node)
        return chain

    def on(self, node, function):
        target = self.call("DOM.resolveNode", backendNodeId=node)["object"]["objectId"]
        return self.call("Runtime.callFunctionOn", objectId=target, functionDeclaration=function)["result"]

    def input_behind(self, node):
        found = self.on(node, INPUT_BEHIND).get("objectId")
        return [self.call("DOM.describeNode", objectId=found)["node"]["backendNodeId"]] if found else []

    def is_visible(self, node):
        quads = self.call("DOM.getContentQuads", backendNodeId=node)["quads"]
        for left, top, right, _, _, bottom, _, _ in quads:
            spots = product((0.5, 0.15, 0.85), repeat=2)
            if min(right - left, bottom - top) >= 3 and any(
                node in self.under(left + (right - left) * x, top + (bottom - top) * y) for x, y in spots
            ):
                return self.on(node, SHOWN)["value"]
        return False


def audit(vscode):
    page = _Page(vscode)
    named, misplaced = set(), []
    for mark in vscode.obs["marks"]:
        chain = page.under(*mark["point"])
        if mark["role"] == "textbox" and chain:
            chain += page.input_behind(chain[0])
        candidates = [node for node in chain if node in page.nodes]
        matches = [node for node in candidates if _names(page, node, mark)]
        if matches:
            named.update(matches)
        else:
            misplaced.append((mark, [page.nodes[node] for node in candidates[:4]]))
    visible = [node for node, (role, _) in page.nodes.items() if role in ROLES and page.is_visible(node)]
    return Audit(
        len(vscode.obs["marks"]), misplaced, len(visible), [page.nodes[n] for n in visible if n not in named]
    )


def _names(page, node, mark):
    """The same role and, where the tree has a name, that name. A mark may shorten it."""
    role, name = page.nodes[node]
    if role != mark["role"]:
        return False
    return not _words(name) or (bool(mark["name"]) and _words(name).startswith(_words(mark["name"])))
