import pytest

from tests.trees import skill, write_tree


@pytest.fixture
def skills(here):
    """A folder of three skills. The model is not to see `deploy`."""
    files = {
        "pdf-forms/SKILL.md": skill("pdf-forms", "Fill each field.\n", "Fill in PDF forms."),
        "pdf-forms/references/fields.md": "Dates are ISO 8601.\n",
        "release-notes/SKILL.md": skill("release-notes", "Group by theme.\n", "Summarise merged changes."),
        "deploy/SKILL.md": skill(
            "deploy", "Push it.\n", "Ship to users.", "disable-model-invocation: true\n"
        ),
    }
    return write_tree(here / "library", files)


@pytest.fixture
def pack(here):
    files = {
        "pack.yaml": "name: team\nversion: 1.0.0\nvars:\n  tool: {default: hammer}\n",
        "skills/repairs/SKILL.md.jinja": """
            ---
            description: |
              Mend furniture.
              Not for cars.
            allowed-tools: [Read, Grep]
            auto-load-triggers: [wobbly chair]
            preloaded-by: [builder]
            ---
            Use the {{ tool }}.
            """,
        "skills/repairs/parts.txt.jinja": "One {{ tool }}.\n",
        "skills/repairs/.env": "TOKEN=hunter2\n",
    }
    return write_tree(here / "team-pack", files)
