"""A policy holds whoever states it, however a source is spelled, and whatever is accepted."""

from pathlib import Path

import pytest

from skillgen.errors import SkillgenError
from skillgen.sources.spec import parse_remote
from skillgen.trust.policy import read_policy
from tests.sources.publishing import PACK, Repository, granting, hub, repo, sealed, server, state, tar_of
from tests.trees import skill, write_tree

__all__ = ["hub", "repo", "sealed", "server"]

HOOKED = skill("greet", more="hooks: {Stop: [{hooks: [{type: command, command: date}]}]}\n")
NOT_ALLOWED = "does not allow the source"


def policy(text):
    return read_policy(str(write_tree(".", {"policy.yaml": text}) / "policy.yaml"))


@pytest.mark.parametrize(
    "pattern",
    [
        "github:acme/*",
        "acme/kit",
        "GitHub.com/Acme",
        "https://github.com/acme/kit.git/",
        "git@github.com:acme/k*",
    ],
)
@pytest.mark.parametrize(
    "source",
    [
        "github:acme/kit@v1#subdirectory=x",
        "github:ACME/Kit",
        "git@github.com:acme/kit.git",
        "git+https://me:a%2Fb@www.github.com:443/acme/kit.git@main",
        "git+ssh://git@github.com/acme/kit",
        "https://github.com/acme/kit/archive/refs/tags/v1.zip",
    ],
)
def test_every_spelling_of_an_allowed_source_is_allowed(here, pattern, source):
    assert policy(f"sources: ['{pattern}']").admit(parse_remote(source)) is None


@pytest.mark.parametrize(
    "source",
    [
        "github:acme-v2/kit",
        "github:other/acme",
        "github:public/skills-2",
        "https://github.com/acme-1.0/kit/archive/refs/tags/v1.zip",
        "git+https://github.com/acme/../other/kit.git",
        "git+https://github.com/acme/%2e%2e/other/kit.git",
        "git+https://github.com:8443/acme/kit.git",
        "git+https://github.com.example.org/acme/kit.git",
        "git+https://github.com@example.org/acme/kit.git",
        "git+https://example.org\\@github.com/acme/kit.git",
        "git+ssh://example.org%2F@github.com/acme/kit.git",
        "git+https://example.org/git.acme.example/kit.git",
        "git+file://github.com/acme/kit",
    ],
)
def test_a_source_that_only_looks_allowed_is_refused(here, source):
    """Only the text is judged. Nothing is asked of any of these hosts."""
    with pytest.raises(SkillgenError, match=NOT_ALLOWED):
        policy("sources: ['github:acme/*', 'github:public/skills', '*.acme.example']").admit(
            parse_remote(source)
        )


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "policy.yaml: the policy is empty"),
        ("policy:\n", "policy.yaml:1: the policy is empty"),
        ("unmanaged: deny\nsources:\n# - a/b\n", 'policy.yaml:2: "sources" has no value'),
        ("policy:\n  unmanaged: deny\nsources: [a/b]\n", 'policy.yaml:3: "sources" stands beside'),
        ("deny_powers: [hook]", 'did you mean "deny-powers"'),
        ("deny-powers: [hooks]", 'did you mean "hook"'),
        ("sources:\n- a/b\n- github:a/c@v1", "policy.yaml:3: a policy allows whole sources"),
        ("sources: a/b, a/c", "is not one address"),
    ],
)
def test_a_policy_that_may_not_say_what_was_meant_is_an_error(here, text, said):
    with pytest.raises(SkillgenError, match=said):
        policy(text)


@pytest.mark.parametrize(
    "address", ["{}/team.tgz", "{}/team.tgz?token=abc", "git+{}/a/b.git", "{}/a/b/-/tree/main/skills"]
)
@pytest.mark.parametrize("command", [["add", "--yes"], ["add", "--list"]])
def test_a_forbidden_source_gets_no_request(cli, server, command, address):
    write_tree(".", {"skillgen.yaml": "packs: []\npolicy: {sources: ['github:acme/*']}\n"})
    before = state()
    assert NOT_ALLOWED in cli(*command, address.format(server.url), code=2).stderr
    assert (server.seen, state()) == ([], before)


@pytest.mark.parametrize(
    "command",
    [["emit", "--yes"], ["check"], ["update", "--latest", "--yes"], ["outdated"], ["emit", "--pack"]],
)
def test_a_trusted_packs_policy_binds_the_entries_before_it(cli, server, repo, command):
    server.pages["/team.tgz"], url = tar_of(PACK), f"{server.url}/team.tgz"
    repo.publish({"pack.yaml": "name: acme\npolicy: {sources: []}\n", "skills/a/SKILL.md": skill("a")})
    config = f"packs: ['{url}', {{source: '{repo.url}', trusted: %s}}]\n"
    write_tree(".", {"skillgen.yaml": config % "false"})
    cli("emit")
    write_tree(".", {"skillgen.yaml": config % "true"})
    server.seen.clear()
    said = cli(*command, *([url] if "--pack" in command else []), code=2).stderr
    assert f"the policy in {repo.url}/pack.yaml:2 {NOT_ALLOWED} {url}" in said
    assert server.seen == []
    cli("remove", url)
    cli("emit")
    assert url not in Path("skillgen.lock").read_text()


def test_it_covers_extended_packs_and_every_policy_must_hold(cli, server, repo):
    server.pages["/team.tgz"], url = tar_of(PACK), f"{server.url}/team.tgz"
    repo.publish({"pack.yaml": f"name: acme\nextends: ['{url}']\npolicy: {{sources: ['{server.url}']}}\n"})
    config = (
        f"packs: [base, {{source: '{repo.url}', trusted: true}}]\npolicy: {{sources: ['{repo.url}', %s]}}\n"
    )
    write_tree(".", {"skillgen.yaml": config % "a/b"})
    assert f"{repo.url}/pack.yaml:2: the policy in skillgen.yaml:2" in cli("emit", "--yes", code=2).stderr
    assert server.seen == []
    write_tree(".", {"skillgen.yaml": config % "'*'"})
    cli("emit", "--yes")


def test_a_policy_that_cannot_be_fetched_allows_nothing(cli, server, tmp_path):
    write_tree(
        ".", {"skillgen.yaml": f"packs: [{{source: 'git+{tmp_path.as_uri()}/gone', trusted: true}}]\n"}
    )
    cli("add", f"{server.url}/team.tgz", code=2)
    assert server.seen == []
    cli("remove", f"git+{tmp_path.as_uri()}/gone")


def test_an_update_of_a_trusted_pack_brings_its_new_policy(cli, repo, tmp_path):
    (other := Repository(tmp_path / "other")).publish(PACK)
    repo.publish({"pack.yaml": "name: acme\n", "skills/a/SKILL.md": skill("a")}, "v1.0.0")
    write_tree(
        ".", {"skillgen.yaml": f"packs: ['{other.url}', {{source: '{repo.url}@v1.0.0', trusted: true}}]\n"}
    )
    cli("emit")
    repo.publish({"pack.yaml": "name: acme\npolicy: {sources: []}\n"}, "v2.0.0")
    assert NOT_ALLOWED in cli("update", "--latest", code=2).stderr
    cli("remove", other.url)
    cli("update", "--latest")
    assert "v1.0.0" not in Path("skillgen.lock").read_text()


@pytest.mark.parametrize(
    "files",
    [
        {"skills/greet/SKILL.md": HOOKED},
        {"skills/greet/hooks/hooks.json": "{}"},
        {"skills/greet/.claude-plugin/plugin.json": '{"hooks": {}}'},
    ],
)
def test_no_answer_accepts_a_denied_power(cli, repo, files):
    repo.publish(granting("Read"))
    write_tree(".", {"skillgen.yaml": "packs: []\npolicy: {deny-powers: [hook]}\n"})
    cli("add", repo.url, "--yes")
    repo.publish(files)
    before = state()[0]
    for command in (["update", "--yes"], ["update", "--diff"]):
        assert "the policy in skillgen.yaml:" in cli(*command, code=2).stderr
    assert state()[0] == before


@pytest.mark.parametrize("command", [["emit", "--yes", "--force"], ["check"]])
def test_a_denied_power_is_denied_to_the_projects_own_skills_too(cli, command):
    files = {
        "skillgen.yaml": "packs: []\npolicy: {deny-powers: hook}\n",
        ".skillgen/skills/greet/SKILL.md": HOOKED,
    }
    write_tree(".", files)
    assert "denies hook Stop" in cli(*command, code=2).stderr


def test_an_unmanaged_skill_fails_check_and_does_not_stop_emit(cli):
    write_tree(".", {"skillgen.yaml": "packs: [go]\npolicy: {unmanaged: deny}\n"})
    cli("emit")
    cli("check")
    write_tree(".", {".github/skills/stray/SKILL.md": skill("stray")})
    cli("emit")
    assert cli("check", code=1).stderr.startswith(".github/skills/stray: no pack gives this skill")


@pytest.mark.parametrize(
    ("command", "code"), [("emit --yes", 2), ("lint", 1), ("bundle --format plugin --out ../dist", 1)]
)
@pytest.mark.parametrize(
    ("rules", "said"),
    [
        ("sources: []", NOT_ALLOWED),
        ("deny-powers: tool", "denies tool Read"),
        ("source: []", 'did you mean "sources"'),
    ],
)
def test_a_curator_meets_the_packs_policy_first(cli, server, command, code, rules, said):
    server.pages["/a.tgz"] = tar_of(granting("Read"))
    write_tree(".", {"pack.yaml": f"name: acme\nversion: 1.0.0\nextends: ['{server.url}/a.tgz']\n"})
    cli("emit", "--yes")
    write_tree(".", {"pack.yaml": Path("pack.yaml").read_text() + f"policy: {{{rules}}}\n"})
    assert said in cli(*command.split(), code=code).output
