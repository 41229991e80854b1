"""An evaluation harness for argument mining. The names below are its whole public interface."""

from harness.components import Compressor, Encoder, Floats, Pooler, StructurePredictor, Tokens
from harness.context import Context
from harness.corpora.catalogue import list_corpora
from harness.errors import HarnessError, LoadError, UsageError
from harness.graphs import ArgumentGraph, Link, Proposition
from harness.hooks import hookimpl
from harness.registry import list_plugins
from harness.reporting import progress
from harness.results.leaderboard import read_leaderboard
from harness.results.schema import Published, Scores
from harness.runner import rescore, run
from harness.runtime.batching import equal_length_batches, text_chunks
from harness.runtime.export import Exporter, TorchModel
from harness.runtime.session import Graph, open_session
from harness.runtime.target import Target
from harness.runtime.text import encode_texts
from harness.runtime.windows import windows
from harness.spans import Span, kept_spans, kept_text
from harness.statistics.comparison import compare
from harness.systems import Compression, LabelledPair, Pair, System
from harness.tasks.base import Predictions, Task, TaskInfo, TrainingData
from harness.tasks.compression import word_f1
from harness.tasks.graph_metrics import graph_f1
from harness.trained import model_revision
from harness.training import build, train

__all__ = [
    "ArgumentGraph",
    "Compression",
    "Compressor",
    "Context",
    "Encoder",
    "Exporter",
    "Floats",
    "Graph",
    "HarnessError",
    "LabelledPair",
    "Link",
    "LoadError",
    "Pair",
    "Pooler",
    "Predictions",
    "Proposition",
    "Published",
    "Scores",
    "Span",
    "StructurePredictor",
    "System",
    "Target",
    "Task",
    "TaskInfo",
    "Tokens",
    "TorchModel",
    "TrainingData",
    "UsageError",
    "build",
    "compare",
    "encode_texts",
    "equal_length_batches",
    "graph_f1",
    "hookimpl",
    "kept_spans",
    "kept_text",
    "list_corpora",
    "list_plugins",
    "model_revision",
    "open_session",
    "progress",
    "read_leaderboard",
    "rescore",
    "run",
    "text_chunks",
    "train",
    "windows",
    "word_f1",
]
