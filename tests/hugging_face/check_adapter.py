"""The adapter on a real model. This downloads one, so the usual test run does not collect it."""

import numpy as np
import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from pipeline import HuggingFaceModel, PipelineError, TextGame
from pipeline.words.hugging_face import few_shot_prompt

NAME = "HuggingFaceTB/SmolLM2-135M-Instruct"
SCENE = {
    "A": {"colour": "red", "type": "chair"},
    "B": {"colour": "blue", "type": "chair"},
    "C": {"colour": "red", "type": "desk"},
}


@pytest.fixture(scope="module")
def model():
    return HuggingFaceModel(NAME)


def test_it_gives_the_models_own_probabilities(model):
    tokenizer = AutoTokenizer.from_pretrained(NAME)
    plain = AutoModelForCausalLM.from_pretrained(NAME, dtype=torch.float32)
    numbers = tokenizer.encode(few_shot_prompt(SCENE["A"]) + " the red chair")
    with torch.no_grad():
        logs = plain(torch.tensor([numbers])).logits[0].log_softmax(1).numpy()
    said = model.split("the red chair")
    for length in (2, 0, 1):  # in any order, though the prompt is read only once
        answer = model.next_token(SCENE["A"], tuple(said[:length]))
        assert answer[said[length]] == pytest.approx(
            logs[length - 4, numbers[length - 3]], abs=1e-3
        )
        assert np.exp(list(answer.values())).sum() == pytest.approx(1, abs=1e-3)


def test_it_listens_and_speaks(model):
    game = TextGame(SCENE, model)
    beliefs = game.beliefs("the red desk")
    assert beliefs.index.tolist() == ["", "the", "red", "desk", "(end)"]
    assert beliefs.loc["red"].idxmin() == "B"
    assert game.listener("the red desk", "incremental").idxmax() == "C"
    assert {"blue", "chair"} <= set(game.say("B", "incremental").split())


def test_a_folder_without_a_model_is_one_message(tmp_path):
    with pytest.raises(PipelineError, match="cannot be loaded"):
        HuggingFaceModel(str(tmp_path))
