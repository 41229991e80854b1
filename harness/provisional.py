"""What the built-in systems are made of. A plugin may import it, but any release may change or remove a name.

A name that `harness` has too is released there, and keeps working there.
"""

from harness.kinds.compression.runners import Tagger
from harness.kinds.keypoints.passages import passages
from harness.kinds.keypoints.runners.comment_matcher import CommentMatcher
from harness.kinds.keypoints.runners.point_matcher import PointMatcher
from harness.kinds.similarity.runners.embedder import Embedder
from harness.kinds.similarity.runners.matcher import Matcher, match_tokens
from harness.kinds.similarity.runners.sided import SidedMatcher
from harness.kinds.similarity.runners.tuned_matcher import TunedMatcher
from harness.kinds.similarity.runners.word_vectors import encode_words
from harness.kinds.stance.runner import StanceClassifier

__all__ = [
    "CommentMatcher",
    "Embedder",
    "Matcher",
    "PointMatcher",
    "SidedMatcher",
    "StanceClassifier",
    "Tagger",
    "TunedMatcher",
    "encode_words",
    "match_tokens",
    "passages",
]
