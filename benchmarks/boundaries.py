"""Exact-span F1 on CDCP's test comments, of the shipped boundary tagger and of the sentence splitter."""

import harness
from harness.kinds.structure.corpora.cdcp import CDCP, read_cdcp
from harness.parsing.boundaries import sentences, stripped
from harness.statistics.metrics import f1
from harness.storage.downloads import data_folder


def spans(graphs: list[harness.ArgumentGraph]) -> set[tuple[int, harness.Span]]:
    return {
        (number, span)
        for number, graph in enumerate(graphs)
        for span in stripped(graph.text, [(each.start, each.end) for each in graph.propositions])
    }


def main() -> None:
    comments = list(read_cdcp(CDCP.locate(data_folder(None)), merged=False).test)
    texts, gold = [each.text for each in comments], spans(comments)
    parser = harness.build("plba_fast", settings={"plba_fast": {"model": "shipped"}})
    for name, graphs in (("tagger", parser.parse(texts)), ("sentences", [*map(sentences, texts)])):
        found = spans(graphs)
        print(f"{name}: {f1(len(found & gold), len(found), len(gold)):.1f}")


if __name__ == "__main__":
    main()
