from .errors import PipelineError
from .experiments.annotating import fill_descriptions, score_annotator
from .experiments.leaderboard import run_leaderboard
from .experiments.listening import score_listeners
from .experiments.model_fits import fit_models
from .experiments.saying import score_speakers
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
from .words.annotator import Annotator
from .words.hugging_face import HuggingFaceModel
from .words.learned import TextModel
from .words.plugged import LanguageModel
from .words.text_game import TextGame

__all__ = [
    "AmbiguityGame",
    "Annotator",
    "Corpus",
    "FittedSpeaker",
    "Game",
    "GrammarGame",
    "HuggingFaceModel",
    "LanguageModel",
    "LearnedSpeaker",
    "Model",
    "PipelineError",
    "RationalSpeaker",
    "Settings",
    "Speaker",
    "TextGame",
    "TextModel",
    "Trial",
    "UndefinedWarning",
    "__version__",
    "fill_descriptions",
    "fit_models",
    "fit_speakers",
    "load_game",
    "load_model",
    "open_results",
    "read_corpus",
    "run_leaderboard",
    "sample_corpus",
    "save_model",
    "score_annotator",
    "score_listeners",
    "score_speakers",
    "sensitivity",
    "trial_table",
    "two_word_experiment",
]
