"""Real public skills, when a corpus lies beside the checkout."""

from pathlib import Path

import pytest
from markdown_it import MarkdownIt

import skillgen
from tests.trees import CORPUS, write_tree

REPOSITORIES = sorted(path for path in CORPUS.glob("*") if path.is_dir())
pytestmark = pytest.mark.parametrize("repository", REPOSITORIES, ids=lambda path: path.name)


def refused_in(repository):
    """The skills that are refused, as `exclude` names them."""
    try:
        skillgen.resolve(packs=[repository])
    except skillgen.SkillgenError as error:
        return [f"{repository.name}/{Path(p.path).parent.relative_to(repository)}" for p in error.problems]
    return []


def test_each_file_is_kept_repaired_with_a_warning_or_refused(here, repository):
    refused = refused_in(repository)
    result = skillgen.emit(packs=[repository], exclude=refused, out="out")
    repaired = {warning.path for warning in result.warnings if warning.cause.startswith("repaired")}
    records = skillgen.resolve(packs=[repository], exclude=refused)
    assert len(records) + len(refused) == len(list(repository.rglob("SKILL.md")))
    for record in records:
        is_same = Path("out", record.id, "SKILL.md").read_bytes() == Path(record.path).read_bytes()
        assert is_same != (record.path in repaired), record.path
    assert skillgen.check(packs=[repository], exclude=refused, out="out", exact=True).up_to_date


def headings(body):
    """For each heading: the titles down to it, and the lines of its section."""
    tokens = MarkdownIt().enable("table").disable("inline").parse(body)
    found = [
        (int(t.tag[1]), tokens[i + 1].content, t.map[0])
        for i, t in enumerate(tokens)
        if t.type == "heading_open" and not t.level
    ]
    trail = []
    for index, (level, title, line) in enumerate(found):
        trail = [*(step for step in trail if step[0] < level), (level, " ".join(title.split()))]
        end = next((start for other, _, start in found[index + 1 :] if other <= level), body.count("\n") + 3)
        yield level, " > ".join(title for _, title in trail), line, end


def test_appending_to_each_heading_changes_only_that_place(here, repository):
    tried = 0
    for record in skillgen.resolve(packs=[repository], exclude=refused_in(repository)):
        write_tree(record.id, {"pack.yaml": f"extends: ['{Path(record.path).parent}']"})
        found = list(headings(record.content))
        selectors = [selector for _, selector, _, _ in found]
        for level, selector, start, end in found:
            if selectors.count(selector) > 1:
                continue
            write_tree(record.id, {f"overlays/{record.id}.md": f"{'#' * level} {selector}\nMARKER\n"})
            content = skillgen.resolve(packs=[f"./{record.id}"])[0].content
            before, after = content.split("MARKER\n")
            # A fence that the skill leaves open is closed above the new text.
            if not record.content.startswith(before.rstrip("\n")):
                assert "<p>MARKER</p>" in MarkdownIt().render(content), (record.path, selector)
                before = before.rstrip("\n").removesuffix("```")
            above, below = before.rstrip("\n"), after.lstrip("\n")
            gap = "\n" * (len(record.content) - len(above) - len(below))
            assert above + gap + below == record.content, (record.path, selector)
            assert start < before.count("\n") <= end + 1, (record.path, selector)
            tried += 1
    assert tried
