import pytest
import torch

from harness_plugins.structure.learning.layers import Biaffine
from harness_plugins.tuning.recurrent import BiLstm


@pytest.mark.slow
def test_biaffine_is_the_papers_formula():
    torch.manual_seed(0)
    layer, sources, targets = Biaffine(4, 2, target_bias=False), torch.randn(3, 4), torch.randn(3, 4)
    torch.nn.init.normal_(layer.weight)
    expected = torch.cat([sources[2], torch.ones(1)]) @ layer.weight[1] @ targets[0]
    torch.testing.assert_close(layer(sources, targets)[2, 0, 1], expected)


def test_the_lstm_equals_torchs_on_each_unpadded_sequence():
    torch.manual_seed(0)
    ours, reference = BiLstm(3, 4), torch.nn.LSTM(3, 4, bidirectional=True)
    backwards = {f"{name}_reverse": value for name, value in ours.backwards[0].state_dict().items()}
    reference.load_state_dict(ours.forwards[0].state_dict() | backwards)
    inputs, lengths = torch.randn(3, 5, 3), torch.tensor([5, 2, 1])
    states = ours(inputs, torch.arange(5) < lengths[:, None])
    for row, length in enumerate(lengths):
        torch.testing.assert_close(states[row, :length], reference(inputs[row, :length])[0])
