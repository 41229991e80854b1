"""A learned structure predictor. A method supplies its inputs, network and learner; the rest is shared."""

import logging
import random
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import astuple
from functools import cached_property, partial
from pathlib import Path
from statistics import fmean
from typing import Any, Generic, TypeVar

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from harness import (
    ArgumentGraph,
    Context,
    Floats,
    HarnessError,
    UsageError,
    graph_f1,
    model_revision,
    progress,
    trained_on,
)
from harness.parsing import Rules, Scheme, check_graph, climb
from harness_plugins.structure.learning.examples import Example, Inputs, Labels
from harness_plugins.structure.learning.learners import Learner
from harness_plugins.structure.learning.network import Network
from harness_plugins.structure.learning.saved import WEIGHTS, ParserConfig
from harness_plugins.structure.learning.trainer import Progress, Validation, train_network
from harness_plugins.structure.settings import Learned
from harness_plugins.tuning.hardware import Hardware

log = logging.getLogger("harness.structure")

S = TypeVar("S", bound=Learned)
Scored = Sequence[tuple[ArgumentGraph, dict[str, Floats]]]

THRESHOLDS = (0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5)


class Parser(ABC, Generic[S]):
    ensemble = False
    """Whether the folds' networks are averaged. If not, only the best one is kept."""
    stored_as = torch.float32
    has_probabilities = True
    predicts_in_torch = True

    labels: Labels

    def __init__(self, context: Context, settings: S, revisions: dict[str, str] | None = None) -> None:
        """`revisions` are those of a trained folder, which is about to be restored."""
        self.context = context
        self.settings = settings
        # To export needs no GPU, so torch need not be built for one.
        device = context.device if revisions is None or self.predicts_in_torch else "cpu"
        self.hardware = Hardware.choose(device, autocast=getattr(settings, "autocast", False))
        self.revisions = dict(revisions or {})
        self.vocabulary: dict[str, Any] = {}
        self.provenance: dict[str, str] = {}
        self.tuned: dict[str, float] = {}
        self.notes = {"torch": str(self.hardware)}
        self.shortened = settings.shortened()
        # These are set if it was loaded from a trained folder.
        self._folder: Path | None = None
        self._revision: str | None = None
        self._saved_networks, self._saved_weights = 0, dict[str, Tensor]()
        self.prepare()

    @abstractmethod
    def prepare(self) -> None:
        """Name the encoders, pinned to `revisions` where it has them, but load nothing yet."""

    def learn_vocabulary(self, graphs: Sequence[ArgumentGraph]) -> dict[str, Any]:
        """Whatever `inputs` and `network` need to know of the training comments, as JSON values."""
        return {}

    def variations(self, graphs: Sequence[ArgumentGraph]) -> list[ArgumentGraph]:
        """More comments to train on, each with the id of the one that it was made from."""
        return []

    def adapt(self, graphs: Sequence[ArgumentGraph], checkpoints: Path) -> None:
        """Train whatever `inputs` depends on."""

    @abstractmethod
    def inputs(self, graphs: Sequence[ArgumentGraph]) -> list[Inputs]:
        """The tensors of each comment. It has at least one proposition, and no labels."""

    @abstractmethod
    def network(self) -> Network: ...

    @abstractmethod
    def learner(self, network: Network, examples: int) -> Learner: ...

    @property
    def thresholds(self) -> Sequence[float]:
        """A link's score must exceed one of these, chosen on held-out comments."""
        return THRESHOLDS if getattr(self.settings, "tune_threshold", False) else (0.5,)

    @property
    def rules(self) -> Rules:
        return Rules()

    @property
    def is_trained(self) -> bool:
        return bool(self.tuned)

    def check_trained(self) -> None:
        if not self.is_trained:
            raise HarnessError("The parser is not trained. Call `fit`, or give it a trained model.")

    def fit(self, train: Sequence[ArgumentGraph], dev: Sequence[ArgumentGraph]) -> None:
        if self._folder:
            return
        for graph in (*train, *dev):
            check_graph(graph, labelled=True)
        train, dev = ([graph for graph in part if graph.propositions] for part in (train, dev))
        graphs, folds = [*train, *dev], self.settings.folds
        if not train or not dev or len(graphs) < folds:
            raise UsageError(
                f"Training needs train and dev comments with propositions, and {folds} or more in all."
            )
        self.labels = Labels.of(graphs)
        learnt = train if folds == 1 else graphs
        self.vocabulary, varied = self.learn_vocabulary(learnt), self.variations(learnt)
        key = (
            self.settings.model_dump(),
            self.revisions,
            str(self.hardware),
            len(train),
            list(map(astuple, graphs)),
        )
        with self.context.checkpoints(key) as folder:
            self.adapt([*learnt, *varied], folder)
            examples, more = self._examples(graphs), self._examples(varied)
            given = [(examples[: len(train)], examples[len(train) :])]
            splits = [
                _with_variations(*split, more) for split in (given if folds == 1 else self._folds(examples))
            ]
            trained = [
                (*self._train(number, *split, folder), split[1]) for number, split in enumerate(splits)
            ]
        if not self.ensemble:
            trained = [max(trained, key=lambda fold: fold[1].best_score)]
        self._networks = nn.ModuleList(network for network, _, _ in trained)
        threshold, found = self._validate(
            [row for net, _, held in trained for row in self._scored(net, held)]
        )
        self.tuned = {"threshold": threshold, "epoch": fmean(done.best_epoch for _, done, _ in trained)}
        self.notes["held_out"] = f"link F1 {found.link_f1:.2f}, type F1 {found.type_f1:.2f}"
        log.info("Held out: %s, at the threshold %.2f", self.notes["held_out"], threshold)

    def fit_boundaries(self, graphs: Sequence[ArgumentGraph]) -> None:
        """Learn to find the propositions of raw text, if the method can."""

    def fit_raw(self, train: Sequence[ArgumentGraph], dev: Sequence[ArgumentGraph]) -> None:
        """As `fit`, for a parser that will be given raw text."""
        if not self._folder:
            self.fit(train, dev)
            self.fit_boundaries([*train, *dev])

    def predict(self, graphs: Sequence[ArgumentGraph]) -> list[ArgumentGraph]:
        """In torch, for the methods that have no ONNX graph."""
        self.check_trained()
        for graph in graphs:
            check_graph(graph, labelled=False)
        parsed = []
        for graph, inputs in progress(self._with_inputs([g for g in graphs if g.propositions]), "Parsing"):
            votes = [self._scores(network, inputs) for network in self._networks]
            scores = {name: np.mean([vote[name] for vote in votes], axis=0) for name in votes[0]}
            parsed.append(self._scheme(self.tuned["threshold"]).graph(graph, scores))
        in_order = iter(parsed)
        return [next(in_order) if graph.propositions else graph.unlabelled() for graph in graphs]

    def save(self, folder: Path) -> None:
        config = ParserConfig(
            system=self.settings.name,
            settings=self.settings.model_dump() | self.absolute_paths(),
            revisions=self.revisions,
            labels=self.labels,
            vocabulary=self.vocabulary,
            networks=len(self._networks),
            tuned=self.tuned,
        )
        weights = {
            name: value.to(
                "cpu", self.stored_as if value.is_floating_point() else None, copy=True
            ).contiguous()
            for name, value in self._networks.state_dict().items()
        }
        save_file(weights, folder / WEIGHTS)
        config.write(folder)

    def absolute_paths(self) -> dict[str, str]:
        """Settings that name local files, as they must be saved to work from any folder."""
        named = {key: getattr(self.settings, key, None) for key in ("encoder_model", "vectors")}
        paths = {key: Path(value).expanduser() for key, value in named.items() if value and value != "glove"}
        return {key: str(path.resolve()) for key, path in paths.items() if path.exists()}

    def restore(self, config: ParserConfig, folder: Path) -> None:
        self.labels, self.vocabulary, self.tuned = config.labels, config.vocabulary, config.tuned
        self._folder, self._revision, self.trained_on = folder, model_revision(folder), trained_on(folder)
        self.provenance["trained_revision"] = self._revision
        self._saved_networks, self._saved_weights = config.networks, load_file(folder / WEIGHTS)

    @cached_property
    def _networks(self) -> nn.ModuleList:
        """`fit` sets them. Saved ones are built on first use, which never comes if their export is cached."""
        networks = nn.ModuleList(self.network() for _ in range(self._saved_networks))
        networks.load_state_dict(self._saved_weights)
        return networks.to(self.hardware.device)

    def _examples(self, graphs: Sequence[ArgumentGraph]) -> list[Example]:
        with_inputs = self._with_inputs(graphs) if graphs else []
        return [self.labels.example(*comment, self.hardware.device) for comment in with_inputs]

    def _with_inputs(self, graphs: Sequence[ArgumentGraph]) -> list[tuple[ArgumentGraph, Inputs]]:
        found = []
        for graph, inputs in zip(graphs, self.inputs([graph.unlabelled() for graph in graphs]), strict=True):
            masked = inputs | {"proposition_mask": torch.ones(len(graph.propositions), dtype=torch.bool)}
            found.append((graph, {name: tensor.to(self.hardware.device) for name, tensor in masked.items()}))
        return found

    def _folds(self, examples: Sequence[Example]) -> list[tuple[list[Example], list[Example]]]:
        order, folds = random.Random(self.context.seed).sample(examples, len(examples)), self.settings.folds
        return [([e for i, e in enumerate(order) if i % folds != k], order[k::folds]) for k in range(folds)]

    def _train(
        self, number: int, train: Sequence[Example], held_out: Sequence[Example], folder: Path
    ) -> tuple[Network, Progress]:
        log.info(
            "Training network %d of %d on %d comments (%s)",
            number + 1,
            self.settings.folds,
            len(train),
            self.hardware,
        )
        seed = f"{self.context.seed} {number}"
        torch.manual_seed(random.Random(seed).getrandbits(63))
        network = self.network().to(self.hardware.device)
        learner = self.learner(network, len(train))
        validate = partial(self._validation, network, held_out)
        done = train_network(
            network, learner, train, validate, self.settings, seed, folder / f"{number}.safetensors"
        )
        # Rounded now, so that the saved model predicts what this one does.
        return network.to(self.stored_as).float(), done

    def _scores(self, network: Any, inputs: Inputs) -> dict[str, Floats]:
        """One comment at a time, so that no result depends on a batch."""
        network.eval()
        with torch.no_grad():
            return {name: value.float().cpu().numpy() for name, value in network.scores(inputs).items()}

    def _scored(self, network: Network, examples: Sequence[Example]) -> Scored:
        return [(example.graph, self._scores(network, example.inputs)) for example in examples]

    def _validation(self, network: Network, held_out: Sequence[Example]) -> Validation:
        return self._validate(self._scored(network, held_out))[1]

    def _validate(self, scored: Scored) -> tuple[float, Validation]:
        """The best threshold and its scores, with greedy decoding."""
        gold = [graph for graph, _ in scored]
        pairs = sum(len(graph.propositions) * (len(graph.propositions) - 1) for graph in gold)
        results = []
        for threshold in self.thresholds:
            parsed = [self._scheme(threshold).graph(graph, scores, climb) for graph, scores in scored]
            links, types = graph_f1(parsed, gold)
            rate = 100 * sum(len(graph.links) for graph in parsed) / max(pairs, 1)
            results.append(Validation(link_f1=links, type_f1=types, link_rate=rate))
        # F1 on few links is jagged, so each threshold is judged together with its neighbours.
        smooth = np.convolve(np.pad([result.link_f1 for result in results], 1, "edge"), [1, 2, 1], "valid")
        return self.thresholds[best := int(smooth.argmax())], results[best]

    def _scheme(self, threshold: float) -> Scheme:
        return Scheme(
            types=self.labels.types,
            link_types=self.labels.link_types,
            rules=self.rules,
            threshold=threshold,
            has_probabilities=self.has_probabilities,
            link_type_by_ends=self.labels.link_type_by_ends,
        )


def _with_variations(
    train: list[Example], held_out: list[Example], variations: Sequence[Example]
) -> tuple[list[Example], list[Example]]:
    ids = {example.graph.id for example in held_out}
    return [*train, *(example for example in variations if example.graph.id not in ids)], held_out
