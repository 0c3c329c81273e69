import genai_prices
import pytest

from pixelide import AgentSettings, Usage, UsageError
from pixelide.agents import agent_for
from pixelide.agents.prices import priced
from pixelide.calling.credentials import api_key

USED = Usage(
    input_tokens=1_000_000, cache_read_tokens=600_000, cache_write_tokens=100_000, output_tokens=1000
)


def settings(**given):
    return AgentSettings.checked({"agent": "litellm", "model": "mine", **given})


@pytest.mark.parametrize(
    "given",
    [
        {"base_url": "https://me:hunter2-secret@example.invalid/v1"},
        {"base_url": "https://example.invalid/v1?key=hunter2-secret"},
        {"api_key_env": "sk-hunter2-secret"},
        {"request": {"api_key": "hunter2-secret"}},
        {"request": {"extra_headers": {"Authorization": "Bearer hunter2-secret"}}},
        {"request": {"extra_headers": {"Ocp-Apim-Subscription-Key": "hunter2-secret"}}},
        {"request": {"extra_headers": {"Helicone-Auth": "hunter2-secret"}}},
        {"request": {"extra_headers": {"Cookie": "hunter2-secret"}}},
        {"request": {"extra_query": {"key": "hunter2-secret"}}},
        {"extra": {"openai_key": "hunter2-secret"}},
        {"extra": {"servers": [{"hf_token": "hunter2-secret"}]}},
    ],
)
def test_a_credential_in_the_settings_is_refused_without_being_repeated(given):
    with pytest.raises(UsageError, match="api_key_env") as refusal:
        settings(**given)
    assert "hunter2" not in str(refusal.value)


def test_settings_about_tokens_are_not_taken_for_credentials():
    request = {"max_completion_tokens": 5, "extra_body": {"eos_token": "</s>", "stop_token_ids": [2]}}
    request |= {"prompt_cache_key": "mine"}
    assert settings(request=request).request == request


def test_the_vendors_key_goes_to_another_server_only_when_named(monkeypatch):
    monkeypatch.setenv("VENDOR_KEY", "the-key")
    elsewhere = {"base_url": "http://localhost:1/v1"}
    assert api_key(settings(), "VENDOR_KEY") == "the-key"
    assert api_key(settings(**elsewhere), "VENDOR_KEY") != "the-key"
    assert api_key(settings(**elsewhere, api_key_env="VENDOR_KEY")) == "the-key"


def test_cached_tokens_are_priced_once_at_their_own_rate():
    price = {"input": 3, "output": 15, "cache_read": 0.3, "cache_write": 3.75}
    by_hand = 0.3 * 3 + 0.6 * 0.3 + 0.1 * 3.75 + 0.001 * 15
    assert priced(USED, settings(price=price)).cost == pytest.approx(by_hand)
    assert priced(USED, settings(price={"input": 3, "output": 15})).cost == pytest.approx(3.015)


def test_a_listed_model_has_a_cost_and_an_unknown_one_makes_the_sum_unknown():
    listed = priced(USED, settings(model="claude-haiku-4-5"))
    assert listed.cost > 0
    assert priced(USED, settings(model="anthropic/claude-haiku-4-5")).cost == listed.cost
    assert (listed + priced(USED, settings())).cost is None


def test_a_hosted_model_costs_what_its_host_asks():
    used = Usage(input_tokens=1_000_000)
    listed = genai_prices.calc_price(
        genai_prices.Usage(input_tokens=1_000_000), "openai/gpt-oss-120b", provider_id="groq"
    )
    assert priced(used, settings(model="groq/openai/gpt-oss-120b")).cost == float(listed.total_price)


def test_a_models_name_picks_the_agent():
    names = ["claude-opus-5-5", "gpt-5.4", "gpt-6", "computer-use-preview", "gpt-5", "gpt-4o", "gemini/x"]
    assert list(map(agent_for, names)) == ["anthropic", *["openai"] * 3, *["litellm"] * 3]
