"""Training `point_match`: the encoder, then the cross-encoder, and then their blend on the dev topics."""

import logging
import random
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from torch import Tensor, nn

from harness import Context, Floats, LabelledMatch, LabelledStance, UsageError, model_revision, progress
from harness.provisional import PointMatcher
from harness_plugins.encoders.pretrained import Pretrained, resolve
from harness_plugins.encoders.samples import pair_batch
from harness_plugins.entailment.network import PairNetwork
from harness_plugins.entailment.training import RANK, even_batches, tune_entailment
from harness_plugins.keypoints.coverage import Coverage, coverages
from harness_plugins.keypoints.saved import ENCODER_ADAPTERS, MatchConfig
from harness_plugins.tuning.adapters import FURTHER, add_adapters, load_adapters, save_adapters
from harness_plugins.tuning.batches import bucketed_batches, in_groups
from harness_plugins.tuning.fine_tuning import fine_tune

log = logging.getLogger("harness.training")

_UNDECIDED = -1
_BATCH, _RATE, _SHARPNESS = 24, 1e-3, 15
_LEAST_COVERAGE = 0.25
_WITHOUT_TOPIC, _OPPOSED, _ARGUMENT_AS_POINT = 0.2, 0.5, 0.25
"""Shares of the batches, of the arguments, and of the pairs."""
_SHORT_ARGUMENT = 90
"""In characters."""


@dataclass(frozen=True)
class _Topic:
    claim: str
    arguments: Sequence[LabelledStance]
    points: Sequence[LabelledStance]
    labels: NDArray[np.integer]
    """(arguments, points): 1 for a match, 0 for none, or `_UNDECIDED`."""

    @cached_property
    def is_opposed(self) -> NDArray[np.bool_]:
        return np.array([[a.stance != point.stance for point in self.points] for a in self.arguments])


def train_matcher(
    context: Context,
    encoder: Pretrained,
    base: Pretrained,
    train: Sequence[LabelledMatch],
    dev: Sequence[LabelledMatch],
    epochs: int,
    folder: Path,
) -> None:
    if len({example.matches for example in dev}) < 2:
        raise UsageError("point_match needs dev pairs that match, and some that do not.")
    coverage, reader = _tune_both(context, encoder, base, train, epochs, folder)
    blend = _blend(coverage, reader, _by_topic(dev))
    MatchConfig(
        encoder=encoder.name,
        encoder_revision=encoder.revision,
        model=base.name,
        revision=base.revision,
        least_coverage=_LEAST_COVERAGE,
        weights=blend.coef_[0].tolist(),
        bias=float(blend.intercept_[0]),
    ).write(folder)


def train_further(
    context: Context, start: Path, train: Sequence[LabelledMatch], epochs: int, folder: Path
) -> None:
    """From a trained folder. Its blend stays, so the dev data is left to tell whether training helped."""
    config = MatchConfig.read(start)
    encoder, base = resolve(config.encoder, config.encoder_revision), resolve(config.model, config.revision)
    _tune_both(context, encoder, base, train, epochs, folder, start)
    config.write(folder)


def _tune_both(
    context: Context,
    encoder: Pretrained,
    base: Pretrained,
    train: Sequence[LabelledMatch],
    epochs: int,
    folder: Path,
    start: Path | None = None,
) -> tuple[Coverage, PairNetwork]:
    topics, generator = _by_topic(train), random.Random(context.seed)
    key = (encoder.revision, start and model_revision(start), epochs, [*map(astuple, train)])
    # The encoder's checkpoint stays until the cross-encoder has finished too.
    with context.checkpoints(*key) as checkpoints:
        coverage = _tune_encoder(context, encoder, topics, epochs, checkpoints / ENCODER_ADAPTERS, start)
        (folder / ENCODER_ADAPTERS).write_bytes(save_adapters(coverage.network))
        pairs = [
            pair
            for topic in progress(topics, "Finding hard pairs")
            for pair in _pairs(topic, _coverages(coverage, topic)[..., 0], generator)
        ]
        return coverage, tune_entailment(
            context, base, even_batches([pairs], context.seed), folder, start=start
        )


def _by_topic(examples: Sequence[LabelledMatch]) -> list[_Topic]:
    topics = []
    for claim in dict.fromkeys(example.argument.topic for example in examples):
        known = {(e.argument, e.point): e.matches for e in examples if e.argument.topic == claim}
        arguments, points = (list(dict.fromkeys(side)) for side in zip(*known, strict=True))
        labels = [[known.get((argument, point), _UNDECIDED) for point in points] for argument in arguments]
        topics.append(_Topic(claim, arguments, points, np.array(labels, dtype=int)))
    return topics


def _tune_encoder(
    context: Context,
    model: Pretrained,
    topics: Sequence[_Topic],
    epochs: int,
    checkpoint: Path,
    start: Path | None,
) -> Coverage:
    """A batch is some of a topic's arguments, and all of its points."""
    coverage, shuffler = Coverage(context, model), random.Random(context.seed)
    torch.manual_seed(context.seed)
    add_adapters(coverage.network, RANK)
    if start:
        load_adapters(coverage.network, (start / ENCODER_ADAPTERS).read_bytes())
    coverage.to(coverage.hardware.device)
    batches = []
    for _ in range(epochs):
        epoch = [
            (topic, [row for row, _ in batch], shuffler.random() > _WITHOUT_TOPIC)
            for topic in topics
            for batch in bucketed_batches(
                [*enumerate(topic.arguments)], _BATCH, lambda a: len(a[1].text), shuffler
            )
        ]
        batches += shuffler.sample(epoch, len(epoch))

    def loss(batch: tuple[_Topic, list[int], bool]) -> Tensor:
        topic, rows, shows_topic = batch
        texts = [topic.arguments[row].text for row in rows], [point.text for point in topic.points]
        arguments, points = coverage.read(*texts, topic.claim if shows_topic else None)
        labels = torch.from_numpy(topic.labels[rows]).to(points.means.device)
        covered = coverages(arguments, points) @ points.means.new_tensor([0.75, 0.25])
        return _ranking_loss(arguments.means @ points.means.T, labels) + _ranking_loss(covered, labels)

    log.info("Training the encoder on %d topics (%s)", len(topics), coverage.hardware)
    fine_tune(
        coverage,
        batches,
        loss,
        rate=_RATE * (FURTHER if start else 1),
        seed=context.seed,
        checkpoint=checkpoint,
    )
    return coverage


def _ranking_loss(scores: Tensor, labels: Tensor) -> Tensor:
    """Each match should score above each pair that is none, whichever argument that has."""
    gaps = scores[labels == 0] - scores[labels == 1][:, None]
    return nn.functional.softplus(_SHARPNESS * gaps + 1).sum() / max(gaps.numel(), 1)


@torch.no_grad()
def _coverages(coverage: Coverage, topic: _Topic) -> Floats:
    points = [point.text for point in topic.points]
    batches = in_groups([argument.text for argument in topic.arguments], 2 * _BATCH)
    return (
        torch.cat([coverages(*coverage.read(batch, points, topic.claim)) for batch in batches]).cpu().numpy()
    )


def _pairs(topic: _Topic, covered: Floats, generator: random.Random) -> Iterator[LabelledStance]:
    """Each argument with its points, a near miss, and perhaps the nearest point of the other side."""
    # The points that are found in comments are short arguments, so those stand in at times.
    makes_one = (topic.labels == 1).sum(axis=1) == 1
    stand_ins = [
        [
            a.text
            for a, fits in zip(topic.arguments, makes_one & (column == 1), strict=True)
            if fits and len(a.text) <= _SHORT_ARGUMENT
        ]
        for column in topic.labels.T
    ]
    for row, argument in enumerate(topic.arguments):
        nearest = np.argsort(-covered[row]).tolist()
        misses = [column for column in nearest if topic.labels[row, column] == 0][:2]
        opposed = [column for column in nearest if topic.is_opposed[row, column]][:1]
        chosen = {
            "pro": np.flatnonzero(topic.labels[row] == 1).tolist(),
            "neutral": generator.sample(misses, min(len(misses), 1)),
            "con": opposed if generator.random() < _OPPOSED else [],
        }
        for stance, columns in chosen.items():
            for column in columns:
                swaps = stand_ins[column] and generator.random() < _ARGUMENT_AS_POINT
                claim = generator.choice(stand_ins[column]) if swaps else topic.points[column].text
                yield LabelledStance(argument.text, claim, stance)


@torch.no_grad()
def _blend(coverage: Coverage, reader: PairNetwork, topics: Sequence[_Topic]) -> LogisticRegression:
    features, labels, device = [], [], coverage.hardware.device
    for topic in progress(topics, "Fitting the blend"):
        covered, is_labelled = _coverages(coverage, topic), topic.labels != _UNDECIDED
        probabilities = np.zeros((*is_labelled.shape, 3))
        for batch in in_groups(
            np.argwhere(is_labelled & (covered[..., 0] > _LEAST_COVERAGE)).tolist(), _BATCH
        ):
            pairs = [(topic.arguments[row].text, topic.points[column].text) for row, column in batch]
            inputs = pair_batch(reader.tokenizer.encode_batch(pairs)).values()
            (found,) = reader(*(torch.from_numpy(ids).to(device) for ids in inputs))
            probabilities[*np.transpose(batch)] = found.cpu().numpy()
        features.append(PointMatcher.features(covered, probabilities)[is_labelled])
        labels.append(topic.labels[is_labelled])
    return LogisticRegression(C=100, max_iter=1000).fit(np.concatenate(features), np.concatenate(labels))
