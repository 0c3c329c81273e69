"""What holds for both vendors' formats."""

import json
import pickle

import pytest

from pixelide.models.errors import UsageError
from tests.anthropic_provider import THINKING, AnthropicProvider, member
from tests.responses_provider import REASONING, ResponsesProvider, computer
from tests.support import typed
from tests.vendors import Talk

VENDORS = {
    "claude-opus-5-6": (AnthropicProvider, lambda text: [THINKING, member("type", text=text)]),
    "gpt-5.5": (ResponsesProvider, lambda text: [REASONING, computer(typed(text))]),
}


def history(request):
    text = json.dumps(request.get("messages") or request["input"])
    return text.replace(', "cache_control": {"type": "ephemeral"}', "").removesuffix("]")


@pytest.mark.parametrize("model", VENDORS)
def test_250_steps_stay_bounded_and_the_prefix_changes_only_in_batches(model):
    kind, reply = VENDORS[model]
    sizes, held, changed, missed = [], [], [], []
    with kind() as server:
        talk = Talk(
            server, model, {"screenshot_size": (128, 96), "max_steps": 250}, context_characters=40_000
        )
        kept = talk.conversation.history
        for step in range(250):
            before, trimmed = (
                history(talk.request),
                (kept.dropped, sum(each.pruned for each in kept.exchanges)),
            )
            usage = talk.hear(reply(f"{step:03}" * 150)).usage
            missed.append(usage.input_tokens - usage.cache_read_tokens)
            after = history(talk.see(shade=step, check=step % 25 == 12))
            is_trim = trimmed != (kept.dropped, sum(each.pruned for each in kept.exchanges))
            assert after.startswith(before) != is_trim
            assert sum(each.pictures for each in [kept.opening, *kept.exchanges]) in range(2, 13)
            changed += [step] * is_trim
            sizes.append(len(after))
            held.append(len(pickle.dumps(kept)))
    assert kept.dropped > 150 and "turns are left out" in after
    assert len(changed) <= 25 + 8  # A prune every 10 steps, and a drop for each 20,000 characters.
    for measured in (sizes, held):
        assert max(measured[125:]) < 1.05 * max(measured[:125])
    assert all(tokens < 600 for step, tokens in enumerate(missed) if step and step - 1 not in changed)


@pytest.mark.parametrize("model", VENDORS)
@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"options": {"marks": True}}, "take no marks"),
        ({"dialect": "xdotool"}, "have no dialect"),
        ({"coordinates": "0-1000"}, "point in pixels"),
        ({"extra": {"computor": "x"}}, "Did you mean 'computer'"),
        ({"extra": {"computer": "x"}}, "Input should be 'computer"),
        ({"request": {"tools": [], "stream": True}}, "decides stream, tools"),
        ({"request": {"betas": "x", "include": "x"}}, "list of names"),
    ],
)
def test_a_setting_that_could_have_no_effect_is_refused(model, settings, cause):
    with pytest.raises(UsageError, match=cause):
        Talk(None, model, **settings)
