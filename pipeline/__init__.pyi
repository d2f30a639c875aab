from .errors import PipelineError
from .experiments.leaderboard import run_leaderboard
from .experiments.model_fits import fit_models
from .experiments.sensitivity import sensitivity
from .experiments.speaker_fits import fit_speakers
from .experiments.two_word import Settings, two_word_experiment
from .games.ambiguity import AmbiguityGame
from .games.files import load_game
from .games.game import Game
from .games.grammar_game import GrammarGame
from .games.inputs import UndefinedWarning
from .models.model import Model
from .reporting.folder import open_results
from .reporting.model_files import load_model, save_model
from .speakers.learned import LearnedSpeaker
from .speakers.protocol import Speaker
from .speakers.rational import FittedSpeaker, RationalSpeaker
from .trials.corpus import Corpus
from .trials.exporting import trial_table
from .trials.reading import read_corpus
from .trials.sample import sample_corpus
from .trials.trial import Trial
from .version import __version__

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
