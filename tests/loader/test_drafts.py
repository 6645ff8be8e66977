import pytest

import skillgen
from tests.trees import skill, write_tree

WRAPPED = "Posts to the\n  #general channel."
HEAD = f"---\ndescription: {WRAPPED}\n---\nText.\n"


@pytest.mark.parametrize(
    "files",
    [
        {"skills/a/SKILL.md": skill("a", description=WRAPPED)},
        {"skills/a/SKILL.md.jinja": HEAD},
        {"skills/a/SKILL.md": skill("a"), "overlays/a.md": HEAD.replace("\n", "\r\n")},
    ],
)
def test_a_wrapped_description_keeps_its_hash_word(here, files):
    write_tree("p", {"pack.yaml": "name: p", **files})
    assert skillgen.resolve(packs=["./p"])[0].description == "Posts to the #general channel."


def test_a_field_of_the_authors_own_is_not_cut_silently(cli):
    template = "---\nmetadata:\n  summary: Posts to the\n    #general channel.\n---\nText.\n"
    write_tree("p", {"a/SKILL.md.jinja": template})
    assert 'jinja:3: "#" cuts the value of "summary" short' in cli("emit", "--pack", "./p").stderr
