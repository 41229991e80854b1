"""The built-ins, announced as any plugin's are."""

from collections.abc import Callable

from harness import Compressor, Encoder, Pooler, System, hookimpl
from harness_plugins.aspect.systems import Aspect, AspectTuned
from harness_plugins.bart.compressor import Bart
from harness_plugins.bart.system import BartSystem
from harness_plugins.baselines import Random, Tfidf
from harness_plugins.cross.system import BertCross
from harness_plugins.encoders.sentence import SentenceEncoder
from harness_plugins.encoders.static import StaticEncoder
from harness_plugins.encoders.transformer import TransformerEncoder
from harness_plugins.poolers import MeanPooler
from harness_plugins.similarity import (
    CompressedOnly,
    CompressedOnlyBart,
    Pooled,
    Reweighted,
    ReweightedBart,
    Sbert,
)
from harness_plugins.tagger.compressor import Tagger
from harness_plugins.tagger.system import TaggerSystem
from harness_plugins.word_vectors import WordVectors


@hookimpl
def register_systems(register: Callable[[str, System], None]) -> None:
    register("bert_mean", Pooled())
    register("reweighted", Reweighted())
    register("compressed_only", CompressedOnly())
    register("reweighted_bart", ReweightedBart())
    register("compressed_only_bart", CompressedOnlyBart())
    register("sbert", Sbert())
    register("aspect", Aspect())
    register("aspect_tuned", AspectTuned())
    register("bert_cross", BertCross())
    register("word_vectors", WordVectors())
    register("tfidf", Tfidf())
    register("random", Random())
    register("tagger", TaggerSystem())
    register("bart", BartSystem())


@hookimpl
def register_encoders(register: Callable[[str, Callable[..., Encoder]], None]) -> None:
    register("transformer", TransformerEncoder)
    register("sentence_transformer", SentenceEncoder)
    register("static", StaticEncoder)


@hookimpl
def register_compressors(register: Callable[[str, Callable[..., Compressor]], None]) -> None:
    register("tagger", Tagger)
    register("bart", Bart)


@hookimpl
def register_poolers(register: Callable[[str, Callable[..., Pooler]], None]) -> None:
    register("mean", MeanPooler)
