from copy import deepcopy

import pytest
from anthropic.tools.computer import BetaAbstractComputerToolset20260801
from anthropic.types.beta import BetaToolUseBlock
from pydantic import create_model

from pixelide import dialects
from pixelide.dialects.anthropic import MEMBERS
from pixelide.models.actions import Action, CustomAction
from pixelide.models.errors import ActionError, ProviderError, UsageError
from pixelide.models.results import Output
from pixelide.prompting.claude import Claude, Extra
from tests.anthropic_provider import (
    MODELS,
    THINKING,
    TOOLSET,
    AnthropicProvider,
    Stopped,
    blocks_of,
    member,
    size_of,
    use,
)
from tests.support import act, bash, key, typed
from tests.vendors import Talk, picture

NEW, SINGLE, OLD = "claude-opus-5-6", "claude-sonnet-4-6", "claude-haiku-4-5-20251001"
CLICK = member("left_click", coordinate=[5, 6])
POINT = {"x": 5, "y": 6}
USES = [
    (
        member("left_click", coordinate=[5, 6], text="ctrl+shift"),
        act("click", **POINT, modifiers=["ctrl+shift"]),
    ),
    (member("right_click"), act("click", button="right")),
    (member("middle_click", coordinate=None), act("click", button="middle")),
    (member("double_click", coordinate=[5, 6]), act("click", **POINT, count=2)),
    (member("triple_click"), act("click", count=3)),
    (
        member("left_click_drag", start_coordinate=[5, 6], coordinate=[7, 8]),
        act("drag", **POINT, to_x=7, to_y=8),
    ),
    (member("mouse_move", coordinate=[5, 6]), act("move", **POINT)),
    (member("left_mouse_down"), act("mouse_down")),
    (member("left_mouse_up"), act("mouse_up")),
    (member("cursor_position"), act("cursor_position")),
    (member("screenshot"), act("screenshot")),
    (member("scroll", scroll_direction="up", scroll_amount=2), act("scroll", direction="up", amount=2)),
    (member("key", text="Page_Down", repeat=2), act("key", keys="Page_Down", repeat=2)),
    (
        member("hold_key", text="a", duration=2),
        [act("key_down", keys="a"), act("wait", seconds=2), act("key_up", keys="a")],
    ),
    (member("wait", duration=3), act("wait", seconds=3)),
    (member("type", text="é"), typed("é")),
    (member("zoom", region=[0, 0, 9, 9]), act("zoom", region=[0, 0, 9, 9])),
]


@pytest.fixture
def talk():
    with AnthropicProvider() as server:
        yield lambda model=NEW, **settings: Talk(server, model, **settings)


def edit(command, **given):
    return use("str_replace_based_edit_tool", command=command, path="a", **given)


def kinds(message):
    return [block["type"] for block in blocks_of(message)]


def oracle(answer, **settings):
    """The SDK's own toolset, in which `answer` does each member's work."""
    members = dict.fromkeys(MEMBERS, lambda self, context, given: answer(given))
    return type("Desk", (BetaAbstractComputerToolset20260801,), members)(confirm=lambda _: True, **settings)


@pytest.mark.parametrize("model", [NEW, SINGLE])
def test_each_member_becomes_its_actions(talk, model):
    uses, expected = zip(*USES, strict=True)
    assert {each["name"] for each in uses} == set(MEMBERS)
    actions = talk(model).hear(list(uses)).actions
    assert actions == list(expected)
    assert all(map(dialects.parse, actions))


def test_the_sdk_takes_the_same_members_and_declares_the_same_toolset(talk):
    reached = []
    for block, _ in USES:
        oracle(reached.append).tool_result(BetaToolUseBlock(id="a", **block))
    assert len(reached) == len(USES)
    off = {name: {"enabled": False} for name in ("left_click_drag", "zoom")}
    assert talk(options={"tools": ["-drag"]}).request["tools"][0] == oracle(print, configs=off).to_dict()
    assert talk(options={"mode": "assisted"}).request["tools"][0] == oracle(print).to_dict()


def test_an_error_has_the_shape_that_the_sdk_gives_it(talk):
    talking = talk()
    talking.hear([CLICK, CLICK, member("key", text="a"), use("finish")])
    said, answer = talking.see("", "", error="It broke.")["messages"][-2:]
    done, broke, skipped, other, screen = answer["content"]
    theirs = oracle(lambda _: 1 / 0).tool_result(BetaToolUseBlock(**said["content"][1]))
    assert broke == theirs | {"content": [{"type": "text", "text": "It broke."}]}
    assert "is_error" not in done and skipped["is_error"] and other["is_error"]
    assert skipped["content"][0]["text"] == "Not executed: an earlier computer action in this turn failed."
    assert screen["type"] == "image"


def test_the_editor_bash_and_functions_become_actions(talk):
    uses = [
        edit("view", view_range=[2, -1]),
        edit("create", file_text=""),
        edit("str_replace", old_str="x"),
        edit("insert", insert_line=0, insert_text="y"),
        use("bash", restart=True),
        use("outline", path="a"),
        member("left_click", key="alt"),
    ]
    assert talk(options={"mode": "assisted"}).hear(uses).actions == [
        act("read", path="a", start=2, end=-1),
        act("write", path="a", text=""),
        act("replace", path="a", old="x", new=""),
        act("insert", path="a", line=0, text="y"),
        bash("", restart=True),
        act("outline", path="a"),
        act("click", modifiers=["alt"]),
    ]


@pytest.mark.parametrize(
    ("block", "cause"),
    [
        (member("left_click", coordinate="5,6"), "list of two numbers"),
        (member("left_click", coordinate=[5, None]), "both x and y"),
        (member("left_clik"), "Did you mean 'left_click'"),
        (member("type"), "needs `text`"),
        (use("computer"), "Unknown computer action"),
        (edit("create"), "needs `file_text`"),
        (edit("insert", insert_line=1), "needs `insert_text`"),
        (edit("undo_edit"), "Unknown editor command"),
        (use("bash"), "needs `command`"),
        (use("fly"), "Unknown action type"),
    ],
)
def test_a_malformed_call_is_the_models_mistake(talk, block, cause):
    with pytest.raises(ActionError, match=cause):
        dialects.parse(*talk().hear(block).actions)


@pytest.mark.parametrize(
    ("model", "options", "expected"),
    [
        (NEW, {}, [TOOLSET, "finish"]),
        (NEW, {"mode": "file-bash"}, [TOOLSET, "text_editor_20250728", "bash_20250124", "finish"]),
        (NEW, {"mode": "text"}, ["text_editor_20250728", "bash_20250124", "wait", "finish"]),
        (
            NEW,
            {"mode": "text", "tools": ["-write", "-bash", "-wait"]},
            ["finish", "read", "replace", "insert"],
        ),
        (SINGLE, {"tools": ["+zoom", "+rename"]}, ["computer_20251124", "finish", "rename"]),
        (OLD, {"tools": ["+zoom"]}, ["computer_20250124", "finish", "zoom"]),
    ],
)
def test_the_tools_are_the_actions_that_are_on(talk, model, options, expected):
    assert [
        tool.get("type") or tool["name"] for tool in talk(model, options=options).request["tools"]
    ] == expected


def test_a_users_tool_is_a_function_unless_claude_has_one_of_its_name(talk, monkeypatch):
    monkeypatch.setattr(Action, "registry", dict(Action.registry))
    for name in ("lint", "computer"):
        create_model(name, __base__=CustomAction, type=(str, name))
    talking = talk(options={"tools": ["+lint"]})
    assert talking.request["tools"][-1]["name"] == "lint"
    assert talking.hear(use("lint")).actions == [act("lint")]
    with pytest.raises(UsageError, match="Rename yours"):
        talk(options={"tools": ["+computer"]})


def test_the_single_tool_says_what_is_off(talk):
    request = talk(
        "claude-opus-4-8", options={"tools": ["-drag"]}, extra={"computer": "computer_20251124"}
    ).request
    assert request["tools"][0]["enable_zoom"] is False
    assert "switched off: left_click_drag." in request["system"][0]["text"]


@pytest.mark.parametrize(
    ("model", "computer", "high_resolution"),
    [
        ("claude-fable-5-2", TOOLSET, False),
        ("claude-sonnet-5", TOOLSET, True),
        ("claude-opus-4-7", "computer_20251124", True),
        ("claude-opus-4-5-20251101", "computer_20251124", False),
        ("claude-sonnet-4-5", "computer_20250124", False),
        ("claude-opus-4-20250514", "computer_20250124", False),
        ("claude-3-7-sonnet-latest", "computer_20250124", False),
        ("an-alias", TOOLSET, False),
    ],
)
def test_the_name_of_a_model_picks_its_tool(model, computer, high_resolution):
    found = Claude.named(model, Extra())
    assert (found.computer, found.high_resolution) == (computer, high_resolution)


@pytest.mark.parametrize("model", MODELS)
def test_a_large_screen_is_shrunk_and_places_are_mapped_both_ways(talk, model):
    talking = talk(model, options={"size": (1920, 1080)})
    width, height = size_of(talking.request["messages"][0]["content"][-1])
    assert (width, height) == ((1920, 1080) if "opus" in model else (1456, 819))
    assert talking.request["tools"][0].get("display_width_px", width) == width
    uses = [member("mouse_move", coordinate=[width // 4, height // 3]), member("cursor_position")]
    assert talking.hear(uses).actions[0] == act("move", x=480, y=360)
    position = talking.see("", "x:480 y:360")["messages"][-1]["content"][1]
    assert position["content"][0]["text"] == f"X={width // 4},Y={height // 3}"


@pytest.mark.parametrize(
    ("uses", "expected"),
    [
        ([CLICK], "tool_result text image"),
        ([CLICK, member("screenshot")], "tool_result text tool_result image"),
        ([member("screenshot"), CLICK], "tool_result text tool_result text image"),
        ([member("screenshot"), member("cursor_position")], "tool_result image tool_result text"),
    ],
)
def test_the_screen_answers_a_screenshot_only_if_nothing_changed_it_since(talk, uses, expected):
    talking = talk()
    talking.hear(uses)
    assert kinds(talking.see(*[""] * len(uses))["messages"][-1]) == expected.split()


def test_pictures_of_the_task_and_of_tools_are_shown_even_beside_an_error(talk):
    small = picture((80, 60))
    talking = talk(options={"mode": "assisted"}, images=[small])
    assert kinds(talking.request["messages"][0]) == ["text", "image", "text", "image"]
    talking.hear([member("zoom", region=[0, 0, 9, 9]), use("preview", path="a.py")])
    outputs = [Output(text="Enlarged.", images=1), Output(images=1)]
    answer = talking.see(*outputs, images=[small, small], error="No.")["messages"][-1]
    assert kinds(answer) == ["tool_result", "image", "tool_result", "text", "image", "image"]
    talking.hear(use("bash", command="ls"))
    assert kinds(talking.see(text="\n", show=False)["messages"][-1]) == ["tool_result", "text"]


@pytest.mark.parametrize(
    "reply",
    [
        Stopped("max_tokens", [edit("create", file_text="half")]),
        Stopped("max_tokens", [THINKING | {"signature": ""}]),
        Stopped("model_context_window_exceeded", [THINKING]),
        Stopped("end_turn"),
        Stopped("end_turn", [" "]),
        Stopped("pause_turn", ["So far."]),
    ],
)
def test_a_cut_off_or_empty_reply_does_nothing_and_the_episode_goes_on(talk, reply):
    talking = talk()
    (item,) = talking.hear(reply).actions
    assert item["mistake"] in str(talking.see(error=item["mistake"])["messages"][-1])


def test_a_refusal_does_none_of_its_calls_and_a_plain_reply_is_the_answer(talk):
    refused = talk().hear(Stopped("refusal", [member("key", text="a")]))
    assert (refused.actions, refused.fault) == ([act("finish")], "refusal")
    answered = talk().hear([THINKING, "42"])
    assert (answered.actions, answered.reasoning) == ([act("finish", answer="42")], "Let me see.\n\n42")


def test_a_reply_that_the_service_gave_up_on_can_be_asked_for_again(talk):
    talking = talk()
    with pytest.raises(ProviderError, match="server_timeout"):
        talking.hear(Stopped("server_timeout", [CLICK]))
    assert talking.hear(member("key", text="a")).actions == [key("a")]


def test_the_cache_is_read_after_a_turn_of_many_calls(talk):
    talking = talk()
    first = talking.hear([CLICK] * 20).usage
    talking.see(*[""] * 20)
    assert talking.hear(CLICK).usage.cache_read_tokens == first.cache_write_tokens > 0


def test_thinking_and_betas_can_be_set(talk):
    request = talk(
        request={"thinking": {"type": "adaptive", "display": "summarized"}, "betas": ["x"]}
    ).request
    assert request["thinking"].keys() == {"type", "display", "block_binding"}
    assert request["betas"] == ["thinking-binding-controls-2026-08-01", "x"]
    assert talk(request={"thinking": {"type": "disabled"}}).request["thinking"] == {"type": "disabled"}
    assert "system" not in talk(system_prompt="").request
    with pytest.raises(UsageError, match="takes no temperature"):
        talk(temperature=0)


def _results(request):
    return request["messages"][-1]["content"]


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda r: r.update(temperature=0), "unknown key temperature"),
        (lambda r: r["tools"][0].update(display_number=1), "unknown key display_number"),
        (lambda r: r["tools"][0]["configs"].update(fly={}), "unknown key fly"),
        (lambda r: _results(r)[-1]["source"].pop("media_type"), "lacks media_type"),
        (lambda r: r.update(model=SINGLE), "does not take"),
        (lambda r: r.update(model="claude-haiku-5-5"), "oversized"),
        (lambda r: _results(r)[0].pop("toolset_name"), "toolset_name too"),
        (lambda r: _results(r).pop(0), "must match calls"),
        (lambda r: _results(r).reverse(), "come first"),
        (lambda r: _results(r)[0].update(is_error=True, content=[]), "text alone"),
        (lambda r: _results(r)[0].update(is_error=True, content=_results(r)[1:]), "text alone"),
        (lambda r: _results(r)[0]["content"][0].update(text=""), "Blank"),
        (lambda r: [tool.update(cache_control={"type": "ephemeral"}) for tool in r["tools"]], "breakpoints"),
        (lambda r: r.pop("betas"), "needs its beta"),
        (lambda r: (r.pop("thinking"), r["messages"][0]["content"].pop()), "history before"),
    ],
)
def test_the_server_refuses_a_bad_request(talk, damage, cause):
    talking = talk(options={"size": (1440, 900)})
    talking.hear([THINKING, CLICK])
    damage(request := deepcopy(talking.see()))
    with pytest.raises(AssertionError, match=cause):
        talking.check(request)


def test_the_model_is_told_of_a_command_that_still_runs(talk):
    chat = talk()
    chat.hear([CLICK])
    assert "Still running in the terminal: make" in str(chat.see(running=("make",))["messages"][-1])
