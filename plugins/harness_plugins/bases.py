"""A base class for the built-in systems of each kind, by which mypy holds what they build to its Protocol."""

from abc import abstractmethod
from typing import ClassVar

from harness import Classifier, Compressor, Context, KeyPointMatcher, Scorer, StructurePredictor, System


class SimilaritySystem(System):
    @abstractmethod
    def build(self, context: Context) -> Scorer: ...


class CompressionSystem(System):
    kind: ClassVar[str] = "compression"

    @abstractmethod
    def build(self, context: Context) -> Compressor: ...


class StructureSystem(System):
    kind: ClassVar[str] = "structure"

    @abstractmethod
    def build(self, context: Context) -> StructurePredictor: ...


class StanceSystem(System):
    kind: ClassVar[str] = "stance"

    @abstractmethod
    def build(self, context: Context) -> Classifier: ...


class KeyPointSystem(System):
    kind: ClassVar[str] = "keypoints"

    @abstractmethod
    def build(self, context: Context) -> KeyPointMatcher: ...
