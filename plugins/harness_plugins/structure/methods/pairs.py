"""`deep_basic_pg` and `deep_residual_lg` (Galassi et al. 2018): each ordered pair is judged alone."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from harness import ArgumentGraph
from harness_plugins.structure.learning.examples import Example, Inputs, Labels, token_ranges
from harness_plugins.structure.learning.layers import offsets_between
from harness_plugins.structure.learning.learners import GradientLearner, Learner
from harness_plugins.structure.learning.network import Network
from harness_plugins.structure.learning.parser import Parser
from harness_plugins.structure.learning.sources import WordVectors
from harness_plugins.structure.settings import DeepResidual
from harness_plugins.tuning.recurrent import BiLstm, rows

_UNITS, _POOL, _FAR, _PAIR = 50, 10, 5, 20
_RELATION_WEIGHT, _L2 = 10, 1e-4


class _Normalise(nn.BatchNorm1d):
    def forward(self, rows: Tensor) -> Tensor:
        # One row has no spread to normalise by.
        if len(rows) > 1:
            return super().forward(rows)
        return nn.functional.batch_norm(rows, self.running_mean, self.running_var, self.weight, self.bias)


def _linear(width: int, units: int) -> nn.Linear:
    layer = nn.Linear(width, units)
    nn.init.kaiming_normal_(layer.weight)
    nn.init.zeros_(layer.bias)
    return layer


class _Block(nn.Module):
    def __init__(self, widths: Sequence[int], dropout: float, residual: bool) -> None:
        super().__init__()
        self.residual = residual
        self.units = nn.Sequential()
        for width, units in zip(widths, [*widths[1:], widths[0]], strict=True):
            self.units.extend([_Normalise(width), nn.Dropout(dropout), nn.ReLU(), _linear(width, units)])

    def forward(self, inputs: Tensor) -> Tensor:
        outputs: Tensor = self.units(inputs)
        return inputs + outputs if self.residual else outputs


class PairNetwork(Network):
    """A proposition is encoded once in each role, for all the pairs that it is in."""

    def __init__(self, width: int, labels: Labels, settings: DeepResidual) -> None:
        super().__init__()
        dropout, residual = settings.dropout, settings.residual
        self.link_types = len(labels.link_types)
        self.roles = nn.ModuleList(
            _Block([width, _UNITS, _UNITS, _UNITS], dropout, residual) for _ in range(2)
        )
        self.narrow = nn.Sequential(_Normalise(width), nn.Dropout(dropout), _linear(width, _UNITS), nn.ReLU())
        self.normalise = _Normalise(_UNITS)
        self.recurrent = BiLstm(_UNITS, _UNITS, dropout=dropout)
        joined = 2 * _UNITS + 2 * _FAR
        self.pair = nn.Sequential(
            *(_Normalise(joined), nn.Dropout(dropout), _linear(joined, _PAIR), nn.ReLU()),
            *(_Block([_PAIR, 5], dropout, residual), _Normalise(_PAIR), nn.Dropout(dropout)),
        )
        self.source_type, self.target_type = (
            nn.Linear(_PAIR, len(labels.types)),
            nn.Linear(_PAIR, len(labels.types)),
        )
        # No link; each label; each label the other way round.
        self.relation = nn.Linear(_PAIR, 1 + 2 * self.link_types)

    def loss(self, batch: Sequence[Example]) -> Tensor:
        pairs, sources, targets = self._pairs([example.inputs for example in batch])
        types = torch.cat([example.types for example in batch])
        links = torch.block_diag(*(example.links for example in batch))
        forwards, backwards = links[sources, targets], links[targets, sources]
        relations = torch.where((forwards == 0) & (backwards > 0), backwards + self.link_types, forwards)
        weights = [layer.weight for layer in self.modules() if isinstance(layer, nn.Linear)]
        return (
            cross_entropy(self.source_type(pairs), types[sources])
            + cross_entropy(self.target_type(pairs), types[targets])
            + _RELATION_WEIGHT * cross_entropy(self.relation(pairs), relations)
            + _L2 * torch.stack([weight.square().sum() for weight in weights]).sum()
        )

    def scores(self, inputs: Inputs) -> dict[str, Tensor]:
        pairs, sources, targets = self._pairs([inputs])
        count = len(inputs["lengths"])
        as_source, as_target = self.source_type(pairs).softmax(-1), self.target_type(pairs).softmax(-1)
        types = as_source.new_zeros(count, as_source.shape[1])
        types.index_add_(0, sources, as_source).index_add_(0, targets, as_target)
        labels = pairs.new_zeros(count, count, self.link_types)
        labels[sources, targets] = self.relation(pairs).softmax(-1)[:, 1 : 1 + self.link_types]
        return {"types": types / types.sum(-1, keepdim=True), "links": labels.sum(-1), "labels": labels}

    def _pairs(self, batch: Sequence[Inputs]) -> tuple[Tensor, Tensor, Tensor]:
        """A vector for each pair, and its source and target among all the batch's propositions."""
        as_source, as_target = self._propositions(batch).chunk(2)
        device = as_source.device
        # A comment's only proposition is paired with itself, which gives it a type.
        counts = [len(inputs["lengths"]) for inputs in batch]
        blocks = [(offsets_between(count, device) != 0) | (count == 1) for count in counts]
        sources, targets = torch.block_diag(*blocks).nonzero().unbind(1)
        steps, bits = (targets - sources)[:, None], torch.arange(1, _FAR + 1, device=device)
        distance = torch.cat([-steps >= bits.flip(0), steps >= bits], dim=1)
        ends = [as_source.index_select(0, sources), as_target.index_select(0, targets)]
        return self.pair(torch.cat([*ends, distance], dim=1)), sources, targets

    def _propositions(self, batch: Sequence[Inputs]) -> Tensor:
        """(2 * propositions, units): all as sources, then all as targets."""
        vectors = torch.cat([inputs["vectors"] for inputs in batch])
        lengths = torch.cat([inputs["lengths"] for inputs in batch]).repeat(2)
        tokens = self.narrow(torch.cat([role(vectors) for role in self.roles]))
        steps = (lengths + _POOL - 1) // _POOL
        positions = torch.arange(int(steps.max()) * _POOL, device=lengths.device)
        spread = tokens.new_zeros(len(lengths), len(positions), _UNITS)
        spread[positions < lengths[:, None]] = tokens
        means, mask = spread.unflatten(1, (-1, _POOL)).mean(2), positions[::_POOL] < lengths[:, None]
        pooled = torch.zeros_like(means)
        pooled[mask] = self.normalise(means[mask])
        states = self.recurrent.forward(pooled, mask)
        return rows(states, steps[:, None] - 1)[:, 0, :_UNITS] * states[:, 0, _UNITS:]


class PairParser(Parser[DeepResidual]):
    def prepare(self) -> None:
        self._vectors = WordVectors(self, self.settings.vectors)

    def inputs(self, graphs: Sequence[ArgumentGraph]) -> list[Inputs]:
        all_inputs = []
        for graph, tokens in zip(graphs, self._vectors.encode(graphs), strict=True):
            ranges, vectors = token_ranges(graph, tokens.offsets), torch.from_numpy(tokens.vectors)
            in_order = torch.cat([vectors[start:end] for start, end in ranges])
            all_inputs.append({"vectors": in_order, "lengths": ranges.diff()[:, 0]})
        return all_inputs

    def network(self) -> Network:
        return PairNetwork(self._vectors.width, self.labels, self.settings)

    def learner(self, network: Network, examples: int) -> Learner:
        optimiser = torch.optim.Adam(network.parameters(), self.settings.rate, (0.9, 0.9999), fused=True)
        return GradientLearner(
            network,
            optimiser,
            self.hardware,
            self.settings.batch,
            lambda epochs: 1 / (1 + 0.001 * int(epochs)),
            # Batch normalisation needs each batch to be a fair sample.
            buckets=False,
        )
