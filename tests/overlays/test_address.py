from skillgen.markdown.outline import outline
from skillgen.overlays.changes import BODY, Address, Step, addresses


def test_siblings_with_one_title_are_numbered():
    found = list(addresses(outline("## A\n## A\n### B\n")).values())
    assert [it.steps for it in found] == [(), (Step("A"),), (Step("A", 2),), (Step("A", 2), Step("B"))]


def test_a_lineage_runs_from_the_outermost_section_to_the_address():
    inner = Address((Step("A"), Step("B")))
    assert inner.intro.lineage() == [inner.parent, inner, inner.intro]
    assert (BODY.lineage(), BODY.intro.lineage()) == ([], [BODY.intro])
