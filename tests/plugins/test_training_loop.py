import copy

import pytest
import torch
from torch.optim.lr_scheduler import LambdaLR

import harness
from harness_plugins.tuning.loop import train_steps


def test_it_is_clipped_gradient_descent_at_the_scheduled_rate():
    network = torch.nn.Linear(1, 1, bias=False)
    torch.nn.init.ones_(network.weight)
    schedule = LambdaLR(torch.optim.SGD(network.parameters(), 0.1), lambda step: 1 / (1 + step))
    # The gradient of a batch's loss is the batch itself.
    mean_loss = train_steps(network, [1.0, 5.0], lambda slope: slope * network.weight.sum(), schedule, clip=2)
    assert network.weight.item() == pytest.approx(1 - 0.1 * 1 - 0.05 * 2)
    assert mean_loss == pytest.approx((1 + 5 * 0.9) / 2)


def test_a_loss_of_zero_moves_no_weight_by_momentum():
    def trained(network, slopes):
        schedule = LambdaLR(torch.optim.Adam(network.parameters(), fused=True), lambda step: 1)
        train_steps(network, slopes, lambda slope: slope * network.weight.square().sum(), schedule, clip=5)
        return network.weight.item()

    start = torch.nn.Linear(1, 1)
    assert trained(copy.deepcopy(start), [1, 0, 0]) == trained(copy.deepcopy(start), [1]) != start.weight


def test_it_stops_when_the_loss_diverges():
    network = torch.nn.Linear(1, 1)
    schedule = LambdaLR(torch.optim.SGD(network.parameters(), 0.1), lambda step: 1)
    with pytest.raises(harness.HarnessError, match="Try a lower rate"):
        train_steps(network, [0], lambda _: network.weight.sum() / 0, schedule)
