"""A built-in pack changes with skillgen itself, and no lock shows that."""

import hashlib
from pathlib import Path

import pytest
import yaml
from packaging.version import Version

from skillgen.sources.shapes import BUILT_IN
from tests.trees import MANIFEST, read_tree, skill, write_tree

# The version and the digest of each built-in pack in the last release. Set them anew at each release.
RELEASED = {
    "base": ("1.1.0", "c486ddb605a4cb73"),
    "go": ("1.1.0", "9d830c05347a5888"),
    "node-ts": ("1.1.0", "7120f9870b753b56"),
    "python": ("1.1.0", "656d6f3b9a66ec7d"),
    "react": ("1.1.0", "ca7bdf503439b3e5"),
    "rust": ("1.1.0", "0fb79584293b87f3"),
}


def version_of(name):
    return yaml.safe_load(Path(BUILT_IN, name, "pack.yaml").read_text(encoding="utf-8"))["version"]


@pytest.mark.parametrize("name", RELEASED)
def test_a_built_in_pack_that_changes_gets_a_higher_version(name):
    files = sorted(
        (path, data.replace(b"\r\n", b"\n")) for path, data in read_tree(Path(BUILT_IN, name)).items()
    )
    files = [it for it in files if not it[0].startswith("evals/")]  # No skill is built from these.
    version, digest = RELEASED[name]
    is_same = hashlib.sha256(repr(files).encode()).hexdigest()[:16] == digest
    assert is_same or Version(version_of(name)) > Version(version)


def as_written_by(version):
    manifest = Path(".claude/skills", MANIFEST)
    manifest.write_text(manifest.read_text().replace(f'"{version_of("base")}"', f'"{version}"'))
    Path(".claude/skills/api-design/SKILL.md").unlink()


@pytest.mark.parametrize(
    ("version", "cause"), [("0.9.0", "an upgrade of skillgen"), ("99.0", "a newer skillgen")]
)
def test_check_and_outdated_name_the_release_as_the_cause(cli, version, cause):
    write_tree(".", {"skillgen.yaml": "packs: [base]\n"})
    cli("emit")
    assert cli("outdated").stderr == ""
    as_written_by(version)
    for said in (cli("check", code=1).stderr, cli("outdated").stderr):
        assert cause in said
        assert f'the built-in pack "base": version {version} wrote the skills' in said


def test_a_users_pack_of_that_name_is_not_blamed_on_skillgen(cli):
    pack = {"p/pack.yaml": "name: base\nversion: 0.1.0\n", "p/skills/a/SKILL.md": skill("a")}
    write_tree(".", {**pack, "skillgen.yaml": "packs: [./p]\n"})
    cli("emit")
    write_tree(".", {"p/skills/a/SKILL.md": skill("a", "New.\n")})
    assert "built-in" not in cli("check", code=1).stderr
