"""Every client protocol against every provider protocol, streamed and not."""

import pytest
from clients import TOOLS, Chat, Messages, Place, Responses, user

QUESTION = "What is the capital of Norway? Answer in one word. 你好"


@pytest.fixture(params=[Chat, Responses, Messages])
def client(request, assay):
    return request.param(assay)


@pytest.fixture(params=[False, True], ids=["whole", "streamed"])
def streamed(request):
    return request.param


def test_text_arrives_with_its_usage(client, model, streamed):
    answer, deltas = client.send(model("echo"), user(QUESTION), streamed)
    assert client.text(answer).strip()
    assert deltas == (client.text(answer) if streamed else None)
    assert client.output_tokens(answer) > 0


@pytest.mark.simulated
def test_reasoning_stays_out_of_the_text_and_can_be_sent_back(client, model, streamed):
    answer, _ = client.send(model("reasoning"), user(QUESTION), streamed)
    assert client.text(answer) == QUESTION
    earlier = [turn for turn in client.reply(answer, []) if turn != user([])[0]]
    answer, _ = client.send(model("reasoning"), [*user(QUESTION), *earlier, *user("Again")], streamed)
    assert client.text(answer) == "Again"


@pytest.mark.simulated
def test_parallel_tool_calls_and_their_results_make_the_round_trip(client, model, streamed):
    answer, _ = client.send(model("tools"), user(QUESTION), streamed, tools=True)
    calls = client.calls(answer)
    assert [(name, list(arguments)) for _, name, arguments in calls] == [(name, ["city"]) for name in TOOLS]
    assert len({id for id, _, _ in calls}) == 2

    results = client.reply(answer, [(id, f"The {name} is fine") for id, name, _ in calls])
    answer, _ = client.send(model("tools"), [*user(QUESTION), *results], streamed, tools=True)
    assert "The population is fine" in client.text(answer)


def test_structured_output_parses(client, model, streamed):
    assert isinstance(client.parse(model("json"), user("Describe Oslo as JSON."), streamed), Place)


@pytest.mark.simulated
@pytest.mark.parametrize(
    ("behaviour", "error"),
    [
        ("invalid", "BadRequestError"),
        ("broken", "InternalServerError"),
        ("disconnect", "InternalServerError"),
    ],
)
def test_an_error_is_raised_as_its_own_kind_and_is_not_repeated(
    assay, client, model, streamed, behaviour, error
):
    before = assay.calls()
    with pytest.raises(getattr(client.sdk, error)):
        client.send(model(behaviour), user(QUESTION), streamed)
    assert assay.calls() - before == 1


@pytest.mark.simulated
def test_a_rate_limit_is_repeated_by_the_sdk_alone(assay, client, model):
    before = assay.calls()
    with pytest.raises(client.sdk.RateLimitError):
        client.send(model("limited"), user(QUESTION), streamed=False)
    assert assay.calls() - before == 3


@pytest.mark.simulated
@pytest.mark.parametrize("fault", ["cut_stream", "error_in_stream", "malformed"])
def test_a_stream_that_dies_raises(client, model, fault):
    with pytest.raises(client.sdk.APIError) as raised:
        client.send(model(fault), user(QUESTION), streamed=True)
    assert not isinstance(raised.value, client.sdk.APIConnectionError)
