"""Chat messages and replies, on made-up observations."""

import json
from base64 import b64decode
from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from pixelide.dialects import parse
from pixelide.models.agents import AgentSettings, Brief
from pixelide.models.errors import ActionError, ProviderError, UsageError
from pixelide.models.options import Options
from pixelide.models.results import Observation, Output
from pixelide.prompting import conversation
from tests.support import act, bash, key, typed

DIALECTS = ["tools", "json", "xdotool", "pyautogui", "ui-tars", "qwen-vl"]
FINISH = act("finish")
SCREEN = np.zeros((800, 1280, 3), np.uint8)


def seen(screen=SCREEN, **fields):
    return Observation(instruction="Do it.", screenshot=screen, show_screenshot=True, **fields)


def talk(dialect, coordinates="pixels", options=(), first=None, **settings):
    settings = AgentSettings(agent="litellm", model="m", dialect=dialect, coordinates=coordinates, **settings)
    chat = conversation(Brief(settings=settings, options=Options(**dict(options))))
    chat.see(first or seen(SCREEN[:8, :8]))
    return chat


def response(text, calls=None, **choice):
    return {"choices": [{"message": {"content": text, "tool_calls": calls}, **choice}]}


def function(name, /, **fields):
    return {"id": "a", "function": {"name": name, "arguments": json.dumps(fields)}}


def played(dialect, reply, coordinates="pixels"):
    reply = response(reply) if isinstance(reply, str) else response(None, [reply])
    items = talk(dialect, coordinates).hear(reply).actions
    return [{"type": a.type, **a.model_dump(exclude_defaults=True)} for item in items for a in parse(item)]


def qwen(name="computer_use", **arguments):
    return f"<tool_call>\n{json.dumps({'name': name, 'arguments': arguments})}\n</tool_call>"


def fenced(code, language=""):
    return f"```{language}\n{code if isinstance(code, str) else json.dumps(code)}\n```"


def click_in(dialect, x, y):
    return {
        "tools": function("click", x=x, y=y),
        "json": f"The tab.\n{fenced(act('click', x=x, y=y), 'json')}",
        "xdotool": f"The tab.\n{fenced(f'xdotool mousemove {x} {y} click 1', 'bash')}",
        "pyautogui": f"The tab.\n{fenced(f'pyautogui.click(x={x}, y={y})', 'python')}",
        "ui-tars": f"Thought: The tab.\nAction: click(point='<point>{x} {y}</point>')",
        "qwen-vl": f"Action: Click the tab.\n{qwen(action='left_click', coordinate=[x, y])}",
    }[dialect]


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_coordinate_space_lands_on_the_same_pixel(dialect):
    points = {"pixels": (320, 600), "0-1": (0.25, 0.75), "0-1000": (250, 750), "qwen2.5": (322, 609)}
    for coordinates, point in points.items():
        assert played(dialect, click_in(dialect, *point), coordinates) == [act("click", x=320, y=600)]
    assert played(dialect, click_in(dialect, 1, 1), "0-1") == [act("click", x=1279, y=799)]


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_point_in_the_wrong_space_is_refused_in_the_models_own_terms(dialect):
    with pytest.raises(ActionError, match="fraction"):
        played(dialect, click_in(dialect, 0.25, 0.75), "0-1000")
    with pytest.raises(ActionError, match=r"\(320, 600\) is off the screen"):
        played(dialect, click_in(dialect, 320, 600), "0-1")


def test_a_qwen_model_gets_the_size_that_it_answers_in():
    (part,) = talk("qwen-vl", "qwen2.5", first=seen()).request()["messages"][1]["content"][1:]
    assert Image.open(BytesIO(b64decode(part["image_url"]["url"].partition(",")[2]))).size == (1288, 812)


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("pyautogui.moveRel(-0.1, 0.05)", act("move", x=-128, y=40, relative=True)),
        (
            "pyautogui.dragTo(from_coord=[0.1, 0.1], to_coord=[0.5, 0.5])",
            act("drag", x=128, y=80, to_x=640, to_y=400),
        ),
        ("pyautogui.scroll(page=-0.1)", act("scroll", direction="down", amount=2)),
        ("computer.triple_click(x=0.5, y=0.5)", act("click", x=640, y=400, count=3)),
        ("pyautogui.write(message='a')", typed("a")),
        ("computer.terminate(status='success')", FINISH),
    ],
)
def test_the_forms_of_agentnet_and_aguvis(code, expected):
    assert played("pyautogui", f"## Code:\n{fenced(code, 'python')}", "0-1") == [expected]


THINK = "<think>\nMaybe {}\n</think>\n"
CODE = "s = '<think>```'\n```\n</tool_call>\nAction: x\n"


@pytest.mark.parametrize(
    ("dialect", "reply", "expected"),
    [
        ("json", json.dumps([key("a"), bash("ls")]), [key("a"), bash("ls")]),
        ("json", fenced(f"{json.dumps(key('a'))}\n{json.dumps(key('b'))}"), [key("a"), key("b")]),
        ("json", fenced(typed(CODE), "json"), [typed(CODE)]),
        ("json", json.dumps(typed(CODE)), [typed(CODE)]),
        ("json", THINK.format(fenced(key("a"))) + fenced(key("b")), [key("b")]),
        ("json", f"Maybe {fenced(key('a'))}\n</think>\n{fenced(key('b'))}", [key("b")]),
        (
            "xdotool",
            f"It has\n{fenced('return n')}\nSo:\n{fenced('xdotool key a b')}\nOK.",
            [key("a"), key("b")],
        ),
        (
            "xdotool",
            f"{fenced('xdotool key a')}\n{fenced(bash('ls'))}".replace("\n", "\r\n"),
            [key("a"), bash("ls")],
        ),
        ("xdotool", f'````bash\nxdotool type "{CODE}"\n````', [typed(CODE)]),
        ("xdotool", "xdotool key a", [key("a")]),
        ("xdotool", fenced(act("click", mark=3)), [act("click", mark=3)]),
        (
            "pyautogui",
            "1. Save:\n   ```python\n   import time\n   time.sleep(2)\n   ```",
            [act("wait", seconds=2)],
        ),
        ("pyautogui", f"{fenced('def f(): pass', 'python')}\nIt is done. ```DONE```", [FINISH]),
        ("pyautogui", "In ```f(n)``` it is mended, so ```DONE``` it is.", [FINISH]),
        ("ui-tars", "Action: type(content='s = '' + t')", [typed("s = '' + t")]),
        ("pyautogui", "WAIT", [act("wait")]),
        (
            "ui-tars",
            "Action: left_double(start_box='<|box_start|>(1,2)<|box_end|>')",
            [act("click", x=1, y=2, count=2)],
        ),
        (
            "ui-tars",
            "Action: right_single(start_box='[10,20,30,40]')",
            [act("click", x=20, y=30, button="right")],
        ),
        (
            "ui-tars",
            "Action: drag(start_box='(1,2)', end_box='(3,4)')",
            [act("drag", x=1, y=2, to_x=3, to_y=4)],
        ),
        ("ui-tars", "Action: hotkey(key='ctrl s')\n\nwait()", [key("ctrl+s"), act("wait", seconds=5)]),
        ("ui-tars", "Action: scroll(direction='up')", [act("scroll", direction="up", amount=5)]),
        (
            "ui-tars",
            "Action: type(content='  print('a')\n  f(\\'b\\')\\n')",
            [typed("  print('a')\n  f('b')\n")],
        ),
        ("ui-tars", f"Thought: Type.\nAction: type(content={CODE!r})", [typed(CODE)]),
        (
            "ui-tars",
            THINK.format("\nAction: wait()") + "Action: finished(content='4')",
            [act("finish", answer="4")],
        ),
        ("ui-tars", "Action: click(mark=3)\nbash(command='ls')", [act("click", mark=3), bash("ls")]),
        (
            "qwen-vl",
            qwen(action="key", keys=["ctrl", "s"]) + qwen("bash", command="ls"),
            [key("ctrl+s"), bash("ls")],
        ),
        ("qwen-vl", qwen(action="type", text=CODE), [typed(CODE)]),
        ("qwen-vl", qwen(action="scroll", pixels=-5), [act("scroll", direction="down", amount=5)]),
        ("qwen-vl", qwen(action="left_click_drag", coordinate=[3, 4]), [act("drag", to_x=3, to_y=4)]),
        ("qwen-vl", qwen(action="mouse_move", mark=3), [act("move", mark=3)]),
        ("qwen-vl", qwen(action="wait", time=2), [act("wait", seconds=2)]),
        ("qwen-vl", THINK.format(qwen(action="wait")) + qwen(action="terminate", status="success"), [FINISH]),
        ("qwen-vl", function("computer_use", action="answer", text="4"), [act("finish", answer="4")]),
        ("tools", THINK.format("5") + "It is 4.", [act("finish", answer="It is 4.")]),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_reply_plays_its_actions_and_nothing_else(dialect, reply, expected):
    assert played(dialect, reply) == expected


@pytest.mark.parametrize(
    ("dialect", "reply", "named"),
    [
        *[(dialect, "I am done.", "no action") for dialect in DIALECTS[1:]],
        ("tools", "", "no action"),
        ("tools", qwen("bash", command="ls"), "no action"),
        ("json", f"<think>{fenced(FINISH)}", "no action"),
        ("json", fenced('{"type": "key", '), "not valid JSON"),
        ("pyautogui", fenced("for _ in range(3):\n    pyautogui.press('a')"), "literal"),
        ("xdotool", f"{fenced('cd src && xdotool key a')}\n{fenced(FINISH)}", "not 'cd'"),
        ("ui-tars", "Action: clik(point='1 2')", "Did you mean 'click'"),
        ("ui-tars", "Action: click(point='the tab')", "two numbers"),
        ("ui-tars", "Action: type(content=open('f').read())", "Cannot read"),
        ("qwen-vl", qwen(action="left_click", coordinate=3), "two numbers"),
        ("qwen-vl", qwen(action=["key"]), "Unknown action"),
        ("qwen-vl", qwen(action="scroll"), "pixels"),
        ("qwen-vl", "<tool_call>{}</tool_call>", '"name"'),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_reply_without_a_sound_action_is_a_mistake_and_no_finish(dialect, reply, named):
    with pytest.raises(ActionError, match=named):
        played(dialect, reply)


@pytest.mark.parametrize("reason", ["error", "ERROR", "abort", "insufficient_system_resource"])
def test_a_reply_that_the_provider_broke_off_is_not_the_models_answer(reason):
    through_litellm = {"finish_reason": "stop", "provider_specific_fields": {"native_finish_reason": reason}}
    for choice in (through_litellm, {"finish_reason": reason}):
        with pytest.raises(ProviderError, match="broke off"):
            talk("tools").hear(response("I will", **choice))


@pytest.mark.parametrize("dialect", DIALECTS)
def test_the_prompt_offers_what_the_episode_has_and_no_more(dialect):
    def offered(**options):
        request = talk(dialect, "0-1", options).request()
        return request["messages"][0]["content"] + json.dumps(request.get("tools"))

    assert "mark" not in offered() and "mark" in offered(marks=True)
    assert '"bash"' not in offered() and '"bash"' in offered(mode="file-bash")
    assert "scroll" in offered() and offered(tools=["-scroll"]).count("scroll") < offered().count("scroll")
    assert "creenshot pixels" not in offered(mode="assisted")


def test_functions_take_fractions_where_the_model_speaks_in_them():
    tools = talk("tools", "0-1", {"mode": "assisted"}).request()["tools"]
    fields = {tool["function"]["name"]: tool["function"]["parameters"]["properties"] for tool in tools}
    assert fields["drag"]["to_x"]["type"] == fields["zoom"]["region"]["items"]["type"] == "number"


def test_each_action_is_answered_and_the_pointer_is_in_the_models_coordinates():
    chat = talk("xdotool", "0-1000")
    chat.hear(response("xdotool getmouselocation click 1 click 1"))
    chat.see(seen(outputs=(Output(text="x:640 y:200"), Output()), error="No."))
    lines = chat.request()["messages"][-1]["content"][0]["text"].splitlines()
    assert lines[:2] == ["Action 1: x:500 y:250", "Action 2: Error: No."] and "Not done" in lines[2]


def test_combinations_that_cannot_work_are_refused():
    with pytest.raises(UsageError, match="needs `coordinates`"):
        talk("ui-tars", None)
    with pytest.raises(UsageError, match="needs a screen"):
        talk("xdotool", options={"mode": "text"})


def test_250_steps_stay_bounded_and_mostly_keep_the_cached_prefix():
    small, goal = SCREEN[:64, :64], np.full((5, 7, 3), 200, np.uint8)
    options = {"screenshot_size": (64, 64)}
    chat = talk("tools", options=options, first=seen(small, images=(goal,)), context_characters=50_000)
    before = chat.request()["messages"]
    opening, changes = before[1]["content"][:2], 0
    for _ in range(250):
        chat.hear(response("Next.", [function("key", keys="a")]))
        chat.see(seen(small, text="x" * 1000))
        messages = chat.request()["messages"]
        changes, before = changes + (messages[: len(before)] != before), messages
        sent = json.dumps(messages)
        assert len(sent) < 70_000 and 2 <= sent.count("data:image/png") <= 13
        assert messages[1]["content"][:2] == opening
    assert changes < 40 and "left out" in json.dumps(messages[1])


@pytest.mark.parametrize("dialect", DIALECTS)
def test_the_model_is_told_of_a_command_that_still_runs(dialect):
    chat, click = talk(dialect), click_in(dialect, 5, 6)
    chat.hear(response(click) if isinstance(click, str) else response(None, [click]))
    chat.see(seen(SCREEN[:8, :8], running=("make test",)))
    assert "Still running in the terminal: make test" in json.dumps(chat.request()["messages"][-1])
