from datetime import UTC, datetime

import pytest
from genai_prices import Usage, calc_price
from hypothesis import given
from hypothesis import strategies as st

from backstory import Graph, ModelCall, list_price
from backstory._graph.builder import unwrap
from support.claude import ClaudeLog
from support.command import json_of

AT = datetime(2026, 3, 2, tzinfo=UTC)
LATER = datetime(2026, 12, 1, tzinfo=UTC)
tokens = st.integers(0, 150_000)


@given(st.sampled_from(["claude-sonnet-4-5", "gpt-5-codex", "gemini-2.5-pro", "deepseek-chat"]), *[tokens] * 5)
def test_the_price_is_the_tables_own_for_any_tier_and_cache_rate(model, fresh, output, read, short, long):
    counts = {"output_tokens": output, "cache_read_tokens": read, "cache_write_tokens": short + long}
    counts["cache_write_1h_tokens"] = long
    expected = calc_price(Usage(input_tokens=fresh + read + short + long, **counts), model, genai_request_timestamp=AT)
    assert list_price(ModelCall(model=model, input_tokens=fresh, started_at=AT, **counts)) == pytest.approx(
        float(expected.total_price)
    )


@pytest.mark.parametrize("at", [AT, LATER])
@pytest.mark.parametrize("size", [1_000, 300_000])
@pytest.mark.parametrize(
    ("model", "facts", "told"),
    [
        ("claude-opus-5", {"speed": "fast"}, {"price_context": {"speed": "fast"}}),
        ("gpt-5.4", {"service_tier": "priority"}, {"price_context": {"service_tier": "priority"}}),
        ("gpt-5.4", {"service_tier": "default"}, {"price_context": {"service_tier": "default"}}),
        (
            "gpt-5.4",
            {"service_tier": "priority", "provider": "azure"},
            {"price_context": {"service_tier": "priority"}, "provider_id": "azure"},
        ),
        ("gpt-5.4", {"provider": "our-own-proxy"}, {}),
        ("codex-mini-latest", {}, {"provider_id": "openai"}),
        ("us.anthropic.claude-sonnet-4-5-20250929-v1:0", {}, {"provider_id": "aws"}),
        ("eu.anthropic.claude-opus-5", {"provider": "amazon-bedrock"}, {"provider_id": "aws"}),
        ("deepseek/deepseek-chat", {}, {"provider_id": "openrouter"}),
        ("deepseek/deepseek-r1:free", {}, {"provider_id": "openrouter"}),
        ("sonar", {"provider": "perplexity"}, {"provider_id": "perplexity"}),
    ],
)
def test_the_price_is_the_tables_own_when_it_is_told_the_same_facts(model, facts, told, size, at):
    counts = {"input_tokens": size, "output_tokens": 500, "web_searches": 3}
    expected = calc_price(Usage(**counts), model, genai_request_timestamp=at, **told).total_price
    assert list_price(ModelCall(model=model, started_at=at, **counts, **facts)) == pytest.approx(float(expected))


def test_a_provider_before_the_name_is_heeded():
    def price(model):
        return list_price(ModelCall(model=model, input_tokens=10**5, started_at=AT))

    assert price("openrouter/deepseek/deepseek-chat") == price("deepseek/deepseek-chat") != price("deepseek-chat")
    assert price("bedrock/us.anthropic.claude-sonnet-4-5-20250929-v1:0") == pytest.approx(0.33)


@pytest.mark.parametrize(
    ("model", "facts", "dollars", "is_floor"),
    [
        ("claude-opus-5", {"speed": "standard", "service_tier": "standard"}, 0.5, False),
        ("claude-opus-5", {"speed": "fast"}, 1, False),
        ("claude-opus-5", {"service_tier": "batch"}, 0.25, False),
        ("claude-opus-5", {"server_tool_use": {"web_search_requests": 5}}, 0.55, False),
        ("claude-opus-5", {"speed": "ludicrous"}, 0.5, True),
        ("eu.anthropic.claude-opus-5", {"server_tool_use": {"web_search_requests": 5}}, 0.55, True),
    ],
)
def test_a_surcharge_is_priced_or_makes_a_floor(home, model, facts, dollars, is_floor):
    log = ClaudeLog(home, start=LATER)
    log.prompt("go")
    log.say("ok", model=model, usage={"input_tokens": 100_000, **facts})
    session = json_of("show", log.path, "--cost")["session"]
    assert (session["cost_usd"], session["cost_is_floor"]) == (dollars, is_floor)


@pytest.mark.parametrize("model", ["anthropic/claude-sonnet-4.5", "global.anthropic.claude-sonnet-4-5-20250929-v1:0"])
def test_a_gateways_name_and_a_sum_of_many_requests(model):
    assert list_price(ModelCall(model=model, input_tokens=10**6, bulk=True, started_at=AT)) == 3


def test_a_program_can_state_what_decides_a_price():
    facts = {"provider": "anthropic", "speed": "fast", "service_tier": "standard", "web_searches": 5}
    (graph := Graph()).add_session().add_model_call("claude-opus-5", input_tokens=10**5, at=LATER, **facts)
    assert list_price(unwrap(graph).root.turn.usage[0]) == 1.05


def test_what_has_no_price():
    assert list_price(ModelCall(model="anthropic/claude-sonnet-4.5:free", input_tokens=1)) is None
    assert list_price(ModelCall(model="claude-sonnet-4-5", input_tokens=1, service_tier="flex")) is None
    assert list_price(ModelCall(model="home-made", input_tokens=1)) is None
    assert list_price(ModelCall(model="gpt-5", unclassified_tokens=1)) is None
    assert list_price(ModelCall(model="gpt-5", input_tokens=1, estimated=True)) is None


def test_one_hour_writes_cost_more_and_an_unknown_model_makes_a_floor(home):
    log = ClaudeLog(home)
    for hour_long in (0, 100_000):
        log.prompt("go")
        log.say(
            "ok",
            usage={"cache_creation_input_tokens": 100_000, "cache_creation": {"ephemeral_1h_input_tokens": hour_long}},
        )
    log.say("ok", model="home-made")
    prompts = json_of("show", log.path, "--cost")["session"]["prompts"]
    assert [(prompt["cost_usd"], prompt["cost_is_floor"]) for prompt in prompts] == [(0.375, False), (0.6, True)]
    assert [(session["cost_usd"], session["cost_is_floor"]) for session in json_of("list", "--cost")] == [(0.975, True)]


def test_a_time_at_the_edge_of_the_calendar_is_priced_as_today():
    call = ModelCall(model="claude-sonnet-4-6", input_tokens=10**3)
    price = list_price(call)
    call.started_at = datetime.fromisoformat("0001-01-01T00:00:00+23:00")
    assert list_price(call) == price > 0
