"""Writes the table that `aspect_static` ships with. It takes about 20 minutes on two cores."""

import random
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import normalize
from torch.nn.utils.rnn import pad_sequence

from harness.storage.downloads import data_folder
from harness_plugins.aspect.look_up import save_table
from harness_plugins.aspect.table import TABLE, TOKENIZER
from student import Student
from teacher import Teacher, texts_by_topic

EPOCHS, TEXTS_A_STEP = 6, 32
CLOSEST_SHARE = 0.2
"""Of a topic's pairs. Most of the others have nothing in common, and their order does not matter."""


class Topic(NamedTuple):
    ids: Tensor
    """Of its name and then of its texts, padded with zeros."""
    scores: Tensor
    """The teacher's, for each two of its texts."""


def all_scores(vectors: Tensor, ids: Tensor) -> Tensor:
    """`aspect`'s matching for each two texts but the first, which is their topic."""
    topic = normalize(vectors[0, ids[0] > 0].sum(dim=0), dim=0)
    # All but the first token of a text and the last, which are special.
    is_word = (ids[1:] > 0)[:, 2:]
    words = vectors[1:, 1:-1] - (vectors[1:, 1:-1] @ topic)[..., None] * topic
    squares, words = words.square().sum(dim=-1) * is_word, normalize(words, dim=-1)
    cosines = (words[is_word] @ words.flatten(0, 1).T).unflatten(1, is_word.shape) - 3 * ~is_word
    covered = cosines.max(dim=-1).values * (squares / squares.sum(dim=1, keepdim=True))[is_word, None]
    coverage = torch.zeros(len(words), len(words)).index_add(0, is_word.nonzero()[:, 0], covered)
    return (coverage + coverage.T) / 2


def scored_topics(teacher: Teacher, grouped: Mapping[str, Sequence[str]]) -> Iterator[Topic]:
    texts = [text for topic, own in grouped.items() for text in (topic, *own)]
    ids = [torch.tensor(encoding.ids) for encoding in teacher.tokenizer.encode_batch(texts)]
    encoders = [torch.tensor(vectors).split([*map(len, ids)]) for vectors in teacher.in_context(texts)]
    by_text = zip(ids, *encoders, strict=True)
    for own in grouped.values():
        parts = zip(*islice(by_text, 1 + len(own)), strict=True)
        padded, *vectors = (pad_sequence(list(part), batch_first=True) for part in parts)
        yield Topic(padded, torch.stack([all_scores(each.float(), padded) for each in vectors]).mean(dim=0))


def loss(student: Student, topic: Topic) -> Tensor:
    """One less the correlation with the teacher, on the pairs that either of the two finds closest."""
    chosen = torch.randperm(len(topic.scores))[:TEXTS_A_STEP]
    ids = torch.cat([topic.ids[:1], topic.ids[1 + chosen]])
    ids = ids[:, ids.any(dim=0)]
    scores = torch.stack([all_scores(student(ids), ids), topic.scores[chosen][:, chosen]])
    scores = scores[:, ~torch.eye(len(chosen), dtype=torch.bool)]
    closeness = ((scores - scores.mean(1, keepdim=True)) / scores.std(1, keepdim=True)).amax(dim=0).detach()
    return 1 - torch.corrcoef(scores[:, closeness >= closeness.quantile(1 - CLOSEST_SHARE)])[0, 1]


def train(student: Student, topics: Sequence[Topic]) -> None:
    steps = [topic for topic in topics for _ in range(max(1, round(len(topic.scores) / TEXTS_A_STEP)))]
    rates = {3e-4: [student.projection], 1e-3: student.correction.parameters(), 1e-2: [student.shares]}
    optimiser = torch.optim.AdamW([{"params": part, "lr": rate} for rate, part in rates.items()], fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0.01, EPOCHS * len(steps))
    generator = random.Random(0)
    for epoch in range(EPOCHS):
        total = 0.0
        for topic in generator.sample(steps, len(steps)):
            optimiser.zero_grad()
            (value := loss(student, topic)).backward()
            optimiser.step()
            schedule.step()
            total += value.item()
        print(f"Epoch {epoch + 1} of {EPOCHS}: loss {total / len(steps):.3f}", flush=True)


def main() -> None:
    torch.manual_seed(0)
    teacher = Teacher()
    topics = [*scored_topics(teacher, texts_by_topic(data_folder(None)))]
    ids = torch.cat([topic.ids[topic.ids > 0] for topic in topics])
    counts = torch.bincount(ids, minlength=len(teacher.pieces)).float()
    student = Student([torch.tensor(vectors).float() for vectors in teacher.alone()], teacher.pieces, counts)
    train(student, topics)
    with torch.no_grad():
        save_table(TABLE, student.eval().rows(torch.arange(len(counts))), student.shares.data)
    teacher.tokenizer.save(str(TOKENIZER), pretty=False)


if __name__ == "__main__":
    main()
