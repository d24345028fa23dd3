"""Models, counting, embeddings and keys."""

import anthropic
import openai
import pytest
from clients import user


def test_both_sdks_list_the_same_models(assay, model):
    listed = [entry.id for entry in assay.openai.models.list()]
    assert [entry.id for entry in assay.anthropic.models.list(limit=2)] == listed
    assert assay.openai.models.retrieve(model("echo")).id == model("echo")
    assert assay.anthropic.models.retrieve(model("echo")).display_name == model("echo")


def test_a_longer_request_counts_more_tokens(assay, model):
    def counts(text):
        by_anthropic = assay.anthropic.messages.count_tokens(model=model("echo"), messages=user(text))
        by_openai = assay.openai.responses.input_tokens.count(model=model("echo"), input=text)
        return by_anthropic.input_tokens, by_openai.input_tokens

    assert min(counts("word " * 200)) > max(counts("word")) > 0


@pytest.mark.simulated
def test_embeddings_decode_from_the_sdks_default_base64(assay, model):
    answer = assay.openai.embeddings.create(model=model("echo"), input=["one", "two"], dimensions=8)
    assert [sum(x * x for x in entry.embedding) for entry in answer.data] == pytest.approx([1, 1])


def test_a_wrong_key_and_an_unknown_model_are_the_sdks_own_errors(assay):
    with pytest.raises(openai.AuthenticationError):
        assay.openai.with_options(api_key="wrong").models.list()
    with pytest.raises(anthropic.AuthenticationError):
        assay.anthropic.with_options(api_key="wrong").models.list()
    with pytest.raises(openai.NotFoundError, match="PROVIDER:MODEL"):
        assay.openai.responses.create(model="absent", input="Hi")
    with pytest.raises(anthropic.NotFoundError) as raised:
        assay.anthropic.messages.create(model="absent", max_tokens=5, messages=user("Hi"))
    assay.catch_up()
    assert assay.run("traffic", "show", raised.value.request_id)["status"] == 404
