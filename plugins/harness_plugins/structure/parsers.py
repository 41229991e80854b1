"""The method behind each learned system. This imports torch."""

from pathlib import Path
from typing import Any

from harness import Context
from harness_plugins.structure.learning.parser import Parser
from harness_plugins.structure.learning.saved import read_config
from harness_plugins.structure.methods.fast import FastParser
from harness_plugins.structure.methods.joint import JointParser
from harness_plugins.structure.methods.pairs import PairParser
from harness_plugins.structure.methods.plba import PlbaParser
from harness_plugins.structure.methods.rnn import RnnParser
from harness_plugins.structure.methods.svm import SvmParser
from harness_plugins.structure.methods.tsp import TspParser
from harness_plugins.structure.settings import (
    DeepBasic,
    DeepResidual,
    Fast,
    Joint,
    Learned,
    Plba,
    Rnn,
    Svm,
    Tsp,
)

PARSERS: dict[str, type[Parser[Any]]] = {
    Svm.name: SvmParser,
    Rnn.name: RnnParser,
    DeepBasic.name: PairParser,
    DeepResidual.name: PairParser,
    Tsp.name: TspParser,
    Plba.name: PlbaParser,
    Fast.name: FastParser,
    Joint.name: JointParser,
}


def load_parser(context: Context, recipe: type[Learned], folder: Path) -> Parser[Any]:
    config = read_config(folder, recipe.name)
    settings = recipe.model_validate({**recipe.if_unsaved, **config.settings})
    parser = PARSERS[recipe.name](context, settings, config.revisions)
    parser.restore(config, folder)
    return parser
