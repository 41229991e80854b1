"""An evaluation harness for argument mining. The names below are its whole public interface."""

from harness.apply.commands import cluster, compress, parse, score
from harness.apply.results import Results
from harness.bundles.blueprint import Blueprint
from harness.bundles.exporting import export
from harness.bundles.loading import load
from harness.bundles.manifest import Calibration
from harness.bundles.runners.matcher import match_tokens
from harness.checking.checks import assert_plugin, check_plugin
from harness.components import Compressor, Encoder, Floats, Pooler, StructurePredictor, Tokens
from harness.context import Context
from harness.corpora.catalogue import list_corpora
from harness.doctor import diagnose
from harness.errors import ExportError, HarnessError, LoadError, UsageError
from harness.external import write_inputs
from harness.graphs import ArgumentGraph, Link, Proposition
from harness.hooks import hookimpl
from harness.page.sections import report
from harness.registry import list_plugins
from harness.reporting import progress
from harness.reproduction import reproduce
from harness.results.editing import merge_results, remove_entries
from harness.results.formats import format_leaderboard
from harness.results.leaderboard import read_leaderboard
from harness.results.schema import Published, Scores
from harness.runner import rescore, run
from harness.runtime.batching import equal_length_batches, text_chunks
from harness.runtime.export import Exporter, TorchModel
from harness.runtime.session import Graph, open_session
from harness.runtime.target import Target
from harness.runtime.text import encode_texts
from harness.runtime.windows import windows
from harness.serving.server import serve
from harness.spans import Span, kept_spans, kept_text
from harness.statistics.comparison import compare
from harness.systems import Compression, LabelledPair, Pair, System
from harness.tasks.base import Predictions, Task, TaskInfo, TrainingData
from harness.tasks.compression import word_f1
from harness.tasks.graph_metrics import graph_f1
from harness.trained import model_revision, trained_on
from harness.training import build, train
from harness.words import align, kept_words

__all__ = [
    "ArgumentGraph",
    "Blueprint",
    "Calibration",
    "Compression",
    "Compressor",
    "Context",
    "Encoder",
    "ExportError",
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
    "Results",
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
    "align",
    "assert_plugin",
    "build",
    "check_plugin",
    "cluster",
    "compare",
    "compress",
    "diagnose",
    "encode_texts",
    "equal_length_batches",
    "export",
    "format_leaderboard",
    "graph_f1",
    "hookimpl",
    "kept_spans",
    "kept_text",
    "kept_words",
    "list_corpora",
    "list_plugins",
    "load",
    "match_tokens",
    "merge_results",
    "model_revision",
    "open_session",
    "parse",
    "progress",
    "read_leaderboard",
    "remove_entries",
    "report",
    "reproduce",
    "rescore",
    "run",
    "score",
    "serve",
    "text_chunks",
    "train",
    "trained_on",
    "windows",
    "word_f1",
    "write_inputs",
]
