"""A scorer that is ready for new texts, with its threshold."""

import logging
from collections.abc import Iterable, Sequence
from functools import cached_property
from types import MappingProxyType
from typing import Any, cast

import numpy as np

from harness.api.calibration import Calibration
from harness.api.components import Floats
from harness.api.examples import Pair, Row
from harness.api.systems import shipped_calibration
from harness.engine.deployed import UNREADABLE, WARNING, Deployed
from harness.kinds.similarity.calibration import Tuning, best_calibration, cluster_threshold
from harness.kinds.similarity.corpora.ukp import read_sample
from harness.kinds.similarity.pairs import texts_of
from harness.kinds.similarity.scorers import CorpusScorer, is_supervised, score_pairs
from harness.kinds.similarity.tasks.binary import SimilarityTask

log = logging.getLogger(__name__)

FIELDS = ("score", "similar")

_FOR_OTHER_LANGUAGES = (
    "For other languages, use --system sbert --set sbert.model=paraphrase-multilingual-MiniLM-L12-v2"
)
CALLED_UNLIKE = f"{UNREADABLE} It is called similar to none. {_FOR_OTHER_LANGUAGES}"


class DeployedScorer(Deployed):
    if_unreadable = MappingProxyType({"score": None, "similar": False, WARNING: CALLED_UNLIKE})
    _has_warned = False

    def scores(self, pairs: Sequence[Pair], statistics: object = None) -> Floats:
        return np.asarray(score_pairs(self.built, pairs, statistics)[1][0])

    def embed(self, texts: Sequence[str]) -> Floats:
        return np.asarray(self.call(self.built.embed, texts), dtype=np.float32)

    def embed_with_warning(self, texts: Sequence[str]) -> Floats:
        """OpenAI's response has no place for a warning, so the server's log gets one, the first time."""
        vectors = self.embed(texts)
        if not (self._has_warned or all(map(self.can_read, texts))):
            self._has_warned = True
            log.warning("%s %s has just embedded one. %s", UNREADABLE, self.name, _FOR_OTHER_LANGUAGES)
        return vectors

    def statistics(self, pairs: Iterable[Pair]) -> object:
        """What the scorer wants to know of all the texts before it scores any. For most, that is nothing."""
        if not isinstance(self.built, CorpusScorer):
            return None
        return self.built.corpus_statistics(text for pair in pairs for text in texts_of(pair) if text)

    def score(
        self, pairs: Sequence[Pair], threshold: float | None = None, statistics: object = None
    ) -> list[Row]:
        """`statistics` are the whole file's, if the pairs are a batch of one."""

        def decide(full: Sequence[Pair]) -> list[Row]:
            scores = self.scores(full, self.statistics(pairs) if statistics is None else statistics)
            similar = self.calibrated().decide(full, scores) if threshold is None else scores > threshold
            return [
                {"score": round(float(a), 6), "similar": bool(b)}
                for a, b in zip(scores, similar, strict=True)
            ]

        return self.screened(pairs, texts_of, decide, FIELDS)

    def calibrated(self) -> Calibration:
        self.calibration = self.calibration or best_calibration(
            self.built, self._rough_tuning("these settings")
        )
        return self.calibration

    def merging_threshold(self, topic: str | None) -> float:
        """The mean score above which two clusters merge."""
        return self._off_topic_threshold if topic and self.embeds else self.calibrated().threshold_for(topic)

    @cached_property
    def _off_topic_threshold(self) -> float:
        found = self.calibration and self.calibration.cluster_threshold
        if found is None:
            found = cluster_threshold(self.built, self._rough_tuning("clustering on a topic"))
        return cast(float, found)

    def _ready(self) -> Any:
        self.built = self._build({})
        if is_supervised(self.built):
            raise self._untrained()
        self.is_batch_independent = not isinstance(self.built, CorpusScorer)
        self.calibration = getattr(self.built, "calibration", None) or shipped_calibration(self.choice.system)
        has_choice = len(getattr(self.built, "grid", ())) > 1
        return self._build({"alpha": self.calibrated().alpha}) if has_choice else self.built

    def _rough_tuning(self, purpose: str) -> Tuning:
        log.warning(
            "%s ships no threshold for %s, so a rough one is fitted on the model-labelled sample. "
            "For a better one, see `harness export --calibrate`.",
            self.name,
            purpose,
        )
        return Tuning.from_task(SimilarityTask("sample", read_sample()))
