"""Rational Speech Acts models on real referring expressions."""

from pipeline.errors import PipelineError
from pipeline.experiments.leaderboard import run_leaderboard
from pipeline.experiments.model_fits import fit_models
from pipeline.experiments.sensitivity import sensitivity
from pipeline.experiments.speaker_fits import fit_speakers
from pipeline.experiments.two_word import Settings, two_word_experiment
from pipeline.games.ambiguity import AmbiguityGame
from pipeline.games.files import load_game
from pipeline.games.game import Game
from pipeline.games.grammar_game import GrammarGame
from pipeline.games.inputs import UndefinedWarning
from pipeline.models.model import Model
from pipeline.reporting.folder import open_results
from pipeline.reporting.model_files import load_model, save_model
from pipeline.speakers.learned import LearnedSpeaker
from pipeline.speakers.protocol import Speaker
from pipeline.speakers.rational import FittedSpeaker, RationalSpeaker
from pipeline.trials.corpus import Corpus
from pipeline.trials.exporting import trial_table
from pipeline.trials.reading import read_corpus
from pipeline.trials.sample import sample_corpus
from pipeline.trials.trial import Trial
from pipeline.version import __version__

__all__ = [
    "AmbiguityGame",
    "Corpus",
    "FittedSpeaker",
    "Game",
    "GrammarGame",
    "LearnedSpeaker",
    "Model",
    "PipelineError",
    "RationalSpeaker",
    "Settings",
    "Speaker",
    "Trial",
    "UndefinedWarning",
    "__version__",
    "fit_models",
    "fit_speakers",
    "load_game",
    "load_model",
    "open_results",
    "read_corpus",
    "run_leaderboard",
    "sample_corpus",
    "save_model",
    "sensitivity",
    "trial_table",
    "two_word_experiment",
]
