"""A mixed script in which every step changes the screen.

A step is its kind and xdotool text, or a mark's role and name to click.
"""

import random
import shlex

WORDS = ["total", "index", "buffer", "result", "window", "record", "cursor", "weight"]
FILES = {
    f"{name}.py": "".join(
        f"def {name}_{number}({WORDS[number % 8]}, {WORDS[(number + 3) % 8]}):\n"
        f'    """Step {number} of {name}."""\n'
        f"    return {WORDS[number % 8]} * {number} + {WORDS[(number + 3) % 8]}\n\n\n"
        for number in range(120)
    )
    for name in ("parse", "render", "store", "utils")
}


def _type(text):
    return f"xdotool type {shlex.quote(text)}"


def _palette(rng):
    command = rng.choice(["toggle minimap", "toggle breadcrumbs"])
    return ["xdotool key ctrl+shift+p", _type(command), "xdotool key Return"]


def _menus(rng):
    menu = rng.choice(["File", "Edit", "Selection", "View", "Go"])
    return [("menuitem", menu), "xdotool key Down", "xdotool key Down", "xdotool mousemove 900 500 click 1"]


def _tabs(rng):
    return ["xdotool key ctrl+Next", ("tab", None), "xdotool key ctrl+Prior"]


def _typing(rng):
    first, second = rng.sample(WORDS, 2)
    lines = [f"{first} = {second}", f" + {rng.randrange(1000)}\n"]
    return [*map(_type, lines), _type(f"# {first}"), "xdotool key BackSpace"]


def _scrolling(rng):
    down = rng.randint(3, 6)
    return [
        f"xdotool mousemove 800 400 click --repeat {down} 5",
        "xdotool click --repeat 2 4",
        "xdotool key Next",
    ]


def _settings(rng):
    query = rng.choice(["font size", "word wrap", "tab size", "minimap", "cursor style"])
    return ["xdotool key ctrl+comma", _type(query), "xdotool key ctrl+w"]


def _search(rng):
    word = rng.choice(WORDS)
    return [
        "xdotool key ctrl+shift+f",
        _type(word),
        _type(f" * {rng.randint(1, 9)}"),
        "xdotool key ctrl+shift+e",
        "xdotool key ctrl+1",
    ]


KINDS = {
    "palette": _palette,
    "menus": _menus,
    "tabs": _tabs,
    "typing": _typing,
    "scrolling": _scrolling,
    "settings": _settings,
    "search": _search,
}


def mixed_script(steps, seed):
    rng = random.Random(seed)
    script = []
    while len(script) < steps:
        for kind in rng.sample(list(KINDS), len(KINDS)):
            script += [(kind, step) for step in KINDS[kind](rng)]
    return script[:steps]
