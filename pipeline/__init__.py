"""Rational Speech Acts models on real referring expressions."""

from pipeline.errors import PipelineError
from pipeline.experiments.sensitivity import sensitivity
from pipeline.experiments.two_word import Settings, two_word_experiment
from pipeline.games.ambiguity import AmbiguityGame
from pipeline.games.files import load_game
from pipeline.games.game import Game
from pipeline.games.grammar_game import GrammarGame
from pipeline.games.inputs import UndefinedWarning
from pipeline.trials.reading import read_corpus
from pipeline.trials.sample import sample_corpus
from pipeline.version import __version__
