from copy import deepcopy

import pytest

from pixelide import dialects
from pixelide.dialects.openai import parse_actions
from pixelide.models.errors import ActionError, ProviderError, UsageError
from pixelide.models.results import Output
from tests.responses_provider import (
    MODELS,
    REASONING,
    ResponsesProvider,
    computer,
    failed,
    function,
    incomplete,
    message,
    sizes_of,
)
from tests.support import act, key, typed
from tests.vendors import Talk, picture

POINT = {"x": 5, "y": 6}
CLICK = act("click", **POINT, button="left")
SCREEN, STAND_IN, SMALL = (640, 480), (64, 64), (80, 60)
CHECK = {"id": "check", "code": "malicious_instructions", "message": "Look first."}


@pytest.fixture
def talk():
    with ResponsesProvider() as server:
        yield lambda model="gpt-5.5", **settings: Talk(server, model, **settings)


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        (
            CLICK | {"button": "wheel", "keys": ["CTRL"]},
            [CLICK | {"button": "middle", "modifiers": ["ctrl"]}],
        ),
        (act("double_click", **POINT, keys=None), [act("click", **POINT, count=2)]),
        (act("move", **POINT), [act("move", **POINT)]),
        (act("drag", path=[POINT, POINT, {"x": 7, "y": 8}]), [act("drag", **POINT, to_x=7, to_y=8)]),
        (
            act("scroll", **POINT, scroll_x=0, scroll_y=-290),
            [act("scroll", **POINT, direction="up", amount=3)],
        ),
        (
            act("scroll", **POINT, scroll_x=1, scroll_y=1),
            [act("scroll", **POINT, direction=way, amount=1) for way in ("down", "right")],
        ),
        (act("keypress", keys=["A"]), [key("a")]),
        (act("keypress", keys=["CTRL", "+"]), [key("ctrl++")]),
        (act("keypress", keys=["CMD", "OPTION", "ARROWUP"]), [key("cmd+option+arrowup")]),
        (typed("A"), [typed("A")]),
        (act("wait"), [act("wait")]),
        (act("screenshot"), [act("screenshot")]),
    ],
)
def test_each_computer_action_becomes_ours(theirs, ours):
    assert parse_actions([theirs]) == ours
    assert dialects.parse(ours)


@pytest.mark.parametrize(
    ("actions", "cause"),
    [
        (None, "no action"),
        ([CLICK, act("fly")], "Unknown computer action"),
        ([CLICK | {"button": "back"}], "Unknown mouse button"),
        ([act("click", x=1)], "lacks 'y'"),
        ([act("drag", path=[POINT])], "wrong kind"),
        ([act("scroll", **POINT, scroll_y="far")], "wrong kind"),
        (["click"], "wrong kind"),
    ],
)
def test_a_malformed_action_is_the_models_mistake(actions, cause):
    with pytest.raises(ActionError, match=cause):
        parse_actions(actions)


def test_a_batch_is_held_to_the_limit_on_actions(talk):
    (batch,) = talk(options={"max_actions": 2}).hear([computer(CLICK, CLICK)]).actions
    assert len(dialects.parse(batch)) == 2
    (batch,) = talk(options={"max_actions": 2}).hear([computer(CLICK, CLICK, CLICK)]).actions
    with pytest.raises(ActionError, match="1 to 2 actions, not 3"):
        dialects.parse(batch)


def test_the_tools_are_the_actions_that_are_on(talk):
    def tools(*model, **options):
        return [tool.get("name") or tool["type"] for tool in talk(*model, options=options).request["tools"]]

    assert tools(mode="text", tools=["-insert"]) == ["wait", "finish", "read", "write", "replace", "bash"]
    assert tools() == [
        "computer",
        "finish",
        "key_down",
        "key_up",
        "mouse_down",
        "mouse_up",
        "cursor_position",
    ]
    assert {"computer_use_preview", "rename", "zoom"} < set(tools("computer-use-preview", mode="assisted"))
    assert "off: double_click, click." in talk(options={"tools": ["-click"]}).request["instructions"]
    with pytest.raises(UsageError, match="no computer tool"):
        talk("gpt-5.2")


@pytest.mark.parametrize("model", MODELS)
def test_the_screen_goes_with_the_last_call_and_errors_in_a_message(talk, model):
    talking = talk(model, options={"mode": "assisted"}, images=[picture(SMALL)] * 2)
    assert sorted(sizes_of(*talking.request["input"])) == [SMALL, SMALL, SCREEN]

    talking.hear([REASONING, computer(CLICK), function("preview", path="a.py")])
    *_, reasoning, _, _, clicked, previewed = talking.see("", Output(images=1), images=[picture(SMALL)])[
        "input"
    ]
    assert reasoning["encrypted_content"]
    assert (sizes_of(clicked), sizes_of(previewed)) == ([STAND_IN], [SMALL, SCREEN])

    talking.hear([function("read", path="a"), computer(CLICK)])
    *_, read, skipped, remark = talking.see("", error="No file.", show=False)["input"]
    assert (read["output"], sizes_of(skipped)) == ("Error: No file.", [SCREEN])
    assert skipped["output"].get("detail") == ("original" if model == "gpt-5.5" else None)
    assert f"{skipped['call_id']} stopped. Not done" in remark["content"][0]["text"]

    talking.hear(computer(CLICK))
    assert "Error: Missed." in talking.see(error="Missed.")["input"][-1]["content"][0]["text"]


@pytest.mark.parametrize("model", MODELS)
def test_a_safety_check_stops_the_episode_unless_the_settings_acknowledge_it(talk, model):
    stopped = talk(model).hear(computer(CLICK, checks=[CHECK]))
    assert (stopped.actions, stopped.fault) == ([act("finish")], "refusal")
    assert "Look first." in stopped.reasoning
    talking = talk(model, extra={"safety_checks": "acknowledge"})
    assert talking.hear(computer(CLICK, checks=[CHECK])).actions == [CLICK]
    assert talking.see()["input"][-1]["acknowledged_safety_checks"] == [CHECK]


@pytest.mark.parametrize(
    "reply",
    [
        incomplete("max_output_tokens", REASONING),
        incomplete("max_output_tokens", REASONING, function("write", '{"path": "a", "te')),
        incomplete("max_output_tokens", computer(CLICK)),
        message("I will look first.", phase="commentary"),
        [],
    ],
)
def test_a_cut_off_or_empty_reply_does_nothing_and_the_episode_goes_on(talk, reply):
    talking = talk()
    (item,) = talking.hear(reply).actions
    assert item["mistake"] in str(talking.see(error=item["mistake"])["input"][-1])


@pytest.mark.parametrize(
    "reply",
    [message({"type": "refusal", "refusal": "No."}), incomplete("content_filter"), failed("bio_policy")],
)
def test_a_refusal_ends_the_episode(talk, reply):
    refused = talk().hear(reply)
    assert (refused.actions, refused.fault) == ([act("finish")], "refusal")


def test_a_failed_response_can_be_asked_for_again(talk):
    talking = talk(temperature=0.5, request={"reasoning": {"effort": "low"}})
    assert (talking.request["temperature"], talking.request["reasoning"]) == (0.5, {"effort": "low"})
    with pytest.raises(ProviderError, match="server_error"):
        talking.hear(failed("server_error"))
    answered = talking.hear([REASONING, "42"])
    assert (answered.actions, answered.reasoning) == ([act("finish", answer="42")], "Let me see.\n\n42")


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda r: r.update(max_tokens=1), "unknown key max_tokens"),
        (lambda r: r["tools"][0].update(display_width=1), "unknown key display_width"),
        (lambda r: r["tools"][1].pop("strict"), "lacks strict"),
        (lambda r: r.update(model="computer-use-preview"), "does not take"),
        (lambda r: r["input"].append(r["input"][0]), "second input_image"),
        (lambda r: r["input"][1].pop("encrypted_content"), "not stored"),
        (lambda r: r["input"].append(r["input"][1]), "following item"),
        (lambda r: r["input"][2].update(pending_safety_checks=[]), "was replayed"),
        (lambda r: r["input"][3].update(acknowledged_safety_checks=[]), "only those"),
        (lambda r: r["input"][3].update(error="Missed."), "unknown key error"),
        (lambda r: r["input"][3]["output"].pop("image_url"), "needs a picture"),
        (lambda r: r["input"].pop(), "no output"),
    ],
)
def test_the_server_refuses_a_bad_request(talk, damage, cause):
    talking = talk()
    talking.hear([REASONING, computer(CLICK)])
    damage(request := deepcopy(talking.see()))
    with pytest.raises(AssertionError, match=cause):
        talking.check(request)


def test_the_model_is_told_of_a_command_that_still_runs(talk):
    chat = talk()
    chat.hear([computer(CLICK)])
    assert "Still running in the terminal: make" in str(chat.see(running=("make",))["input"][-1])
