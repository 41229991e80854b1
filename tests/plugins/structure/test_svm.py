import random

import numpy as np
import torch
from sklearn.svm import LinearSVC

from harness_plugins.structure.methods.svm import FrankWolfe


class Binary(torch.nn.Module):
    """A structured SVM with two outputs is an ordinary one."""

    def __init__(self):
        super().__init__()
        self.weights = torch.nn.Parameter(torch.zeros(3))

    def violation(self, example):
        margin = -self.weights @ example
        return (margin, 1.0) if margin > -1 else (0 * margin, 0.0)


def test_frank_wolfe_reaches_scikit_learns_optimum():
    generator = np.random.default_rng(0)
    points = generator.normal(size=(30, 3))
    signs = np.sign(points @ [1, -2, 0.5] + generator.normal(size=30))
    network, examples = Binary(), list(torch.tensor(points * signs[:, None], dtype=torch.float32))
    learner = FrankWolfe(network, len(examples), c=0.3)
    for epoch in range(80):
        learner.run_epoch(examples, epoch, random.Random(epoch))
    reference = LinearSVC(C=0.3, loss="hinge", fit_intercept=False, tol=1e-8, max_iter=100_000).fit(
        points, signs
    )
    np.testing.assert_allclose(network.weights.detach(), reference.coef_[0], atol=0.02)
