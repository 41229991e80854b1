"""UKPConvArg1: forum posts on the two sides of some debates."""

from pathlib import Path

from harness.api.errors import UsageError
from harness.kinds.stance.corpora.rows import unquoted_rows
from harness.kinds.stance.protocols import CON, PRO, LabelledStance
from harness.storage.downloads import Source

# A file's name has its debate and its side. For each, a model-written claim that its posts support.
# The debates on gay marriage and on abortion are left out, as they are the topics of test sets.
_CLAIMS = {
    "ban-plastic": {
        "yes": "We should ban plastic water bottles",
        "no": "Bottled water should stay on sale",
    },
    "christianity": {"atheism": "There is no God", "christianity": "Christianity is better than atheism"},
    "evolution": {"creation": "God created life as it is", "evolution": "The theory of evolution is right"},
    "firefox": {
        "it-has": "Firefox is the better browser",
        "there": "Internet Explorer is better than Firefox",
    },
    "human-growth": {"yes": "Parents should be allowed to spank their children", "no": "Spanking is wrong"},
    "if-your-spouse": {
        "yes": "You should turn in a spouse who has committed murder",
        "no": "You should keep quiet if your spouse confesses to a murder",
    },
    "india": {"yes": "India has the potential to lead the world", "no": "India cannot become a world leader"},
    "is-it-better": {
        "fatherless": "It is better to have no father than a lousy one",
        "lousy": "Even a lousy father is better than none",
    },
    "is-porn": {"yes": "Pornography is wrong", "no": "Pornography is acceptable"},
    "is-the-school": {"good": "School uniforms are a good idea", "bad": "School uniforms should be scrapped"},
    "personal": {
        "advancing": "The common good should come before personal goals",
        "personal": "People should pursue their own goals first",
    },
    "should-physical": {
        "yes": "Physical education should be mandatory in schools",
        "no": "Gym class should be optional",
    },
    "tv": {"tv": "Television is better than books", "books": "Reading beats watching TV"},
    "william": {
        "yes": "Farquhar should be honoured as the founder of Singapore",
        "no": "Raffles is the true founder of Singapore",
    },
}


def read_convarg(folder: Path) -> list[LabelledStance]:
    """Each post toward both claims of its debate."""
    examples = []
    for debate, claims in _CLAIMS.items():
        for side, supported in claims.items():
            for path in sorted(folder.glob(f"{debate}*_{side}*.csv")):
                examples += [
                    LabelledStance(text, claim, PRO if claim == supported else CON)
                    for (text,) in unquoted_rows(path, ["argument"])
                    for claim in claims.values()
                ]
    if not examples:
        raise UsageError(f"{folder} has none of the corpus's debates.")
    return examples


def _verify(folder: Path) -> None:
    read_convarg(folder)


CONVARG = Source(
    name="convarg",
    licence="CC BY 4.0",
    citation="Habernal and Gurevych, ACL 2016.",
    url="https://github.com/UKPLab/acl2016-convincing-arguments/archive/ca9d24e.zip",
    contents=("*.csv",),
    archive_folder="UKPConvArg1-Ranking-CSV",
    verify=_verify,
    size=lambda folder: f"{len(read_convarg(folder)) // 2:,} posts",
)
