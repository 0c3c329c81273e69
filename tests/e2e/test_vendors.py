"""The vendors' real SDKs, against strict local servers."""

import pytest

from pixelide import prompting
from pixelide.agents.providers.anthropic import Anthropic
from pixelide.agents.providers.openai import OpenAI
from pixelide.models.agents import Usage
from pixelide.models.errors import ProviderError, UsageError
from tests.anthropic_provider import THINKING, AnthropicProvider, Stopped, member, use
from tests.providers import Silence, Status
from tests.responses_provider import REASONING, ResponsesProvider, computer, failed, function, message
from tests.support import FIXED, act, played, typed, write_double_task
from tests.vendors import Talk, on_the_wire

KEY = "sk-made-up-for-this-test"
PRICE = {"input": 3, "cache_read": 0.3, "cache_write": 3.75, "output": 15}
VENDORS = {
    "anthropic": (AnthropicProvider, "claude-opus-5-6", use, Stopped("refusal")),
    "openai": (ResponsesProvider, "gpt-5.5", function, message({"type": "refusal", "refusal": "No."})),
}
FULL_HD = {"size": (1920, 1080)}
# The word `return` in line 2 of main.py, on a screen of that size.
RETURN = (476, 120)


@pytest.fixture
def play(tmp_path, monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)
    task = write_double_task(tmp_path / "task")

    async def play(server, model, options=(("mode", "text"),), **settings):
        agent = "anthropic" if model.startswith("claude") else "openai"
        usual = {"base_url": server.base_url, "api_key_env": "MY_KEY", "price": PRICE}
        with server:
            return await played(
                task, tmp_path / "traces", options, agent=agent, model=model, **usual | settings
            )

    yield play
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()]


def check_usage(trace, server):
    usage = sum((Usage(**step.annotations["usage"]) for step in trace.steps()), Usage(cost=0))
    total, read, written, output = server.totals()
    assert (
        usage.input_tokens,
        usage.cache_read_tokens,
        usage.cache_write_tokens,
        usage.output_tokens,
    ) == server.totals()
    dollars = ((total - read - written) * 3 + read * 0.3 + written * 3.75 + output * 15) / 1e6
    assert usage.cost == pytest.approx(dollars)


def check_solved(trace, server):
    assert (trace.episode.grade.score, trace.episode.ending, server.rejected) == (1, "finished", [])
    sent = [
        each
        for each, following in zip(server.requests, [*server.requests[1:], None], strict=True)
        if each != following
    ]
    assert [on_the_wire(request) for request, _ in prompting.requests(trace)] == sent
    assert all(KEY in str(headers) for headers in server.headers)
    check_usage(trace, server)


def errors(trace):
    return [step.after.error for step in trace.steps()]


async def test_claude_solves_a_task_on_a_screen_that_it_sees_shrunk(play):
    place = [round(each * 1456 / 1920) for each in RETURN]
    server = AnthropicProvider(
        Status(429),
        [THINKING, member("left_click", coordinate="there"), member("type", text="never typed")],
        Silence(),
        [
            THINKING,
            "I will replace the word.",
            member("double_click", coordinate=place),
            member("cursor_position"),
        ],
        Status(529),
        [THINKING, member("type", text="return 2 *"), member("screenshot")],
        [member("key", text="ctrl+s"), member("zoom", region=[0, 0, 1456, 819])],
        "Done.",
    )
    options = FULL_HD | {"tools": ["+zoom"]}
    trace = await play(server, "claude-haiku-5-5", options, timeout=3, keep_images=1, prune_every=2)
    check_solved(trace, server)
    assert list(map(bool, errors(trace))) == [True, False, False, False, False]
    assert "X={},Y={}".format(*place) in str(server.requests[-1])


async def test_gpt_solves_a_task_on_the_screen(play):
    x, y = RETURN
    server = ResponsesProvider(
        Status(429),
        [REASONING, computer(act("click", x=x, y=y, button="back"), typed("never typed"))],
        Silence(),
        [REASONING, computer(act("double_click", x=x, y=y, keys=None), typed("return 2 *"))],
        Status(500),
        [computer(act("keypress", keys=["CTRL", "S"])), function("cursor_position")],
        function("finish", "{broken"),
        function("finish"),
    )
    trace = await play(server, "gpt-5.5", FULL_HD, timeout=3, keep_images=1, prune_every=2)
    check_solved(trace, server)
    assert list(map(bool, errors(trace))) == [True, False, False, True, False]
    assert f"x:{x} y:{y}" in str(server.requests[-1])


@pytest.mark.parametrize("vendor", VENDORS)
async def test_a_text_episode_is_solved_and_its_sandbox_has_no_key(play, monkeypatch, vendor):
    kind, model, call, _ = VENDORS[vendor]
    monkeypatch.setenv(f"{vendor.upper()}_API_KEY", KEY)
    edit = function("write", path="main.py", text=FIXED)
    if vendor == "anthropic":
        edit = use(
            "str_replace_based_edit_tool", command="create", path="/workspace/main.py", file_text=FIXED
        )
    server = kind([call("bash", command="env; cat /proc/[0-9]*/environ"), edit], "Done.")
    trace = await play(server, model)
    check_solved(trace, server)
    assert "PATH=" in str(server.requests[-1]) and KEY not in str(server.requests)


@pytest.mark.parametrize("vendor", VENDORS)
async def test_a_refusal_is_graded_and_a_providers_failure_is_not(play, vendor):
    kind, model, _, refusal = VENDORS[vendor]
    trace = await play(kind(refusal), model)
    assert [step.annotations["fault"] for step in trace.steps()] == ["refusal"]
    assert trace.episode.grade.score == 0

    with pytest.raises(ProviderError, match="429"):
        await play(busy := kind(then=Status(429)), model, retries=2)
    assert len(busy.requests) == 3

    with pytest.raises(UsageError, match="Check the API key") as raised:
        await play(kind(Status(401, f"{KEY} is wrong.")), model)
    assert KEY not in str(raised.value)


@pytest.mark.parametrize("vendor", VENDORS)
async def test_no_address_or_argument_is_taken_silently(play, monkeypatch, vendor):
    kind, model, *_ = VENDORS[vendor]
    with pytest.raises(UsageError, match="Check the `request` setting"):
        await play(kind(), model, request={"colour": "red"})
    server = kind()
    monkeypatch.setenv(f"{vendor.upper()}_BASE_URL", server.base_url)
    with pytest.raises(UsageError, match="no trace records"):
        await play(server, model, base_url=None)


async def test_a_paused_reply_is_resumed_within_its_step_and_paid_for(play):
    server = AnthropicProvider(Stopped("pause_turn", ["So far."]), use("bash", command="true"), "Done.")
    trace = await play(server, "claude-opus-5-6")
    assert errors(trace) == ["", ""]
    assert [block["type"] for block in server.requests[-1]["messages"][1]["content"]] == ["text", "tool_use"]
    check_usage(trace, server)


async def test_a_failed_response_is_asked_for_again(play):
    trace = await play(ResponsesProvider(failed("server_error"), "Done."), "gpt-5.5")
    assert errors(trace) == [""]


@pytest.mark.parametrize(
    ("model", "kind", "connect", "reply"),
    [
        ("claude-sonnet-4-6", AnthropicProvider, Anthropic, member("type", text="a")),
        ("claude-haiku-4-5-20251001", AnthropicProvider, Anthropic, member("type", text="a")),
        ("computer-use-preview", ResponsesProvider, OpenAI, [REASONING, computer(typed("a"))]),
    ],
)
async def test_the_older_tools_go_through_the_sdks(model, kind, connect, reply):
    with kind(then=reply) as server:
        talk = Talk(server, model, base_url=server.base_url)
        provider = connect(talk.conversation.settings)
        for _ in range(2):
            assert talk.conversation.hear(await provider.send(talk.request)).actions == [typed("a")]
            talk.see()
        await provider.close()
