"""The real Claude Code finds no field in emitted frontmatter that skillgen did not find in the source."""

import pytest

import skillgen
from skillgen.loader.drafts import read_skill
from tests.clients import odd_frontmatter
from tests.clients.consent_probes import argument_hints
from tests.clients.offline import offline
from tests.trees import skill, write_tree

# When its parser fails, Claude Code guesses, and takes the comment for a part of the value.
FIELD = "argument-hint: hidden # comment"
HEADS = [*odd_frontmatter.written_out(), *odd_frontmatter.mutated(1500, seed=1)]


@pytest.fixture(scope="module")
def readings(tmp_path_factory):
    """For each frontmatter that is not refused: how we read the field, and how Claude does before and after."""
    top, ours = tmp_path_factory.mktemp("frontmatter"), {}
    for number, head in enumerate(HEADS):
        name = f"s{number}"
        text = skill(name, more=head.replace("FIELD", FIELD) + "\n").encode()
        try:
            record = read_skill(write_tree(top / "typed/.claude/skills" / name, {"SKILL.md": text}))
        except skillgen.SkillgenError:
            continue
        ours[name] = head, record.fields.get("argument-hint", "")
        emitted = skillgen.render(record, "claude")["SKILL.md"].read()
        write_tree(top / "emitted/.claude/skills" / name, {"SKILL.md": emitted})
    typed, emitted = (offline(argument_hints, top / folder) for folder in ("typed", "emitted"))
    return [(head, value, typed[name], emitted[name]) for name, (head, value) in ours.items()]


def letters(value):
    """Claude Code blanks control characters for display."""
    return "".join(filter(str.isalpha, value))


def test_claude_reads_what_is_emitted_as_we_read_the_source(readings):
    plain = [it for it in readings if isinstance(it[1], str)]
    assert len(plain) > 300
    assert [head for head, ours, _, emitted in plain if letters(ours) != letters(emitted)] == []


def test_as_typed_it_would_have_found_fields_that_we_do_not(readings):
    assert len([head for head, ours, typed, _ in readings if typed and not ours]) > 10
