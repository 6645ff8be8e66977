import pytest

from tests.trees import skill, write_tree


@pytest.fixture(params=["pack", "zip", "plugin", "site"])
def fmt(request):
    return request.param


@pytest.fixture
def team(here):
    """A pack with a template, a ready-made skill, a script and a binary, among files that are not its own."""
    files = {
        "pack.yaml": "name: team\nversion: 1.2.0\ndescription: Our skills.\nlicense: MIT\n"
        "vars:\n  owner: {default: the team}\n",
        "skills/review/SKILL.md.jinja": "---\ndescription: Reviews changes.\nallowed-tools: [Read, Grep]\n---\n"
        'Ask {{ owner }}.\n\n{% include "sign.md" %}\n',
        "skills/deploy/SKILL.md": skill("deploy", description="Ships a release."),
        "skills/deploy/scripts/run.sh": "#!/bin/sh\necho ok\n",
        "skills/deploy/assets/схема.pdf": b"%PDF-1.7\r\n\x00\xff\r\n",
        "partials/sign.md": "Thanks.\n",
        "LICENSE": "The licence.\n",
        "README.md": "About the pack.\n",
        "notes/private.md": "Not for users.\n",
        ".git/config": "[core]\n",
    }
    folder = write_tree(here / "team", files)
    (folder / "skills/deploy/scripts/run.sh").chmod(0o700)
    return folder
