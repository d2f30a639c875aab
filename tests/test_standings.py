"""Tables of scores, against values worked on paper."""

import numpy as np
import pandas as pd
import pytest

from pipeline import PipelineError, read_corpus
from pipeline.scoring.agreement import with_other_people
from pipeline.scoring.scores import SCORES
from pipeline.scoring.standings import Scored, check_names, likelihood_standings, paired

# Four trials. The second model cannot produce the first, and the third gives no probabilities.
LIKELIHOODS = np.array([[-9, -1, -2, -3], [-np.inf, -2, -2, -8], [np.nan] * 4]).T


def test_likelihoods_are_averaged_over_the_trials_that_all_can_produce():
    table = likelihood_standings(LIKELIHOODS, np.arange(4), seed=0)
    found = table[["log_likelihood", "likelihood_trials", "cannot_produce"]]
    expected = [[-2, 3, 0], [-4, 3, 1], [np.nan] * 3]
    np.testing.assert_allclose(found.to_numpy(), expected)


def test_a_pair_is_compared_on_its_own_shared_trials():
    table = paired(LIKELIHOODS, [*"abc"], [(0, 1), (0, 2), (1, 0)], np.arange(4), seed=0)
    assert table.drop(columns=["low", "high"]).to_numpy().tolist() == [
        ["a", "b", 3, 2.0],
        ["b", "a", 3, -2.0],
    ]


def test_the_seed_alone_decides_every_interval():
    rng, rows = np.random.default_rng(0), np.arange(30)
    numbers = rng.random((30, 2, len(SCORES))), -rng.random((30, 2))
    first, again, other = (Scored([*"ab"], [False] * 2, *numbers, rows, n) for n in (1, 1, 2))
    for table in (Scored.standings, Scored.comparisons):
        pd.testing.assert_frame_equal(table(first, rows), table(again, rows))
        assert not table(first, rows).equals(table(other, rows))
        assert set(table(first, rows)["trials"]) == {30}


def test_two_models_may_not_share_a_name():
    check_names(["GP", "IP"])
    with pytest.raises(PipelineError, match="two rows of the results would be gp"):
        check_names(["GP", "IP", "gp"])


def test_people_agree_on_an_attribute_only_where_each_gave_the_targets_value():
    table = {
        "trial": range(6),
        "speaker": [*"ababab"],
        "scene": ["moved", "moved", "slip", "slip", "", ""],
        "target": 1,
        "row": ["top", "bottom", *["top"] * 4],
        "description": ["row", "row", "row:top", "row:bottom", "row", "row"],
    }
    dice = with_other_people(read_corpus(pd.DataFrame(table)))[:, 0]
    np.testing.assert_array_equal(dice, [1, 1, 0, 0, np.nan, np.nan])
