"""Whatever users, upstream and crashes do, no text that a user wrote is lost and the project converges.

Every piece of text is a numbered mark, so the model is three sets of marks. Backups do not count as keeping.
"""

import os
import re
import shutil
import subprocess
import tempfile
from contextlib import chdir, suppress
from itertools import count
from pathlib import Path

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

import skillgen
from skillgen.commands.adopt import adopt
from skillgen.manifest import PENDING
from tests.trees import MANIFEST, read_tree, write_tree

FOLDERS = (".claude/skills", ".agents/skills")
IDS = st.sampled_from(["alpha", "beta"])
SECTIONS = st.sampled_from(["One", "Two", "Three"])
IN_FOLDER = st.sampled_from(FOLDERS)


def marks_in(*folders):
    files = [data for folder in folders for data in read_tree(folder).values()]
    return set(re.findall(r"(?:user|pack)\d+x", b"".join(files).decode()))


def changed(path, pattern, replacement):
    if Path(path).exists():
        text = Path(path).read_text(encoding="utf-8")
        Path(path).write_bytes(re.sub(pattern, replacement, text, count=1).encode())


class Project(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.numbers = count()
        self.written = set()
        self.withdrawn = set()
        self.scratch = tempfile.TemporaryDirectory()
        self.inside = chdir(self.scratch.name)
        self.inside.__enter__()
        # Marks are numbered anew in each example, so each gets its own backups.
        os.environ["XDG_STATE_HOME"] = os.path.join(self.scratch.name, ".state")

    def mark(self, who):
        return f"{who}{next(self.numbers)}x"

    @initialize()
    def start(self):
        write_tree(".", {"skillgen.yaml": "packs: [./pack]\ntargets: [claude, agents]\n"})
        write_tree("pack", {"pack.yaml": "name: pack\n"})
        subprocess.run(["git", "init", "-q"], check=True)
        self.upstream_adds_a_skill("alpha", ".jinja")
        self.upstream_adds_a_skill("beta", "")
        self.emit()

    @rule(skill=IDS, suffix=st.sampled_from(["", ".jinja"]))
    def upstream_adds_a_skill(self, skill, suffix):
        if not Path("pack/skills", skill).exists():
            body = "".join(
                f"\n## {title}\n\n- fixed\n- {self.mark('pack')}\n" for title in ("One", "Two", "Three")
            )
            page = f"---\nname: {skill}\ndescription: Does it.\n---\n\n# Title\n\nIntro.\n{body}"
            write_tree(f"pack/skills/{skill}", {f"SKILL.md{suffix}": page, "data.txt": "data\n"})

    @rule(skill=IDS)
    def upstream_removes_a_skill(self, skill):
        shutil.rmtree(f"pack/skills/{skill}", ignore_errors=True)

    @rule(skill=IDS, section=SECTIONS)
    def upstream_rewrites_a_line(self, skill, section):
        for page in Path("pack/skills", skill).glob("SKILL.md*"):
            before = marks_in("pack")
            changed(page, rf"(## {section}\n\n- fixed\n- )\w+", rf"\g<1>{self.mark('pack')}")
            self.withdrawn |= before - marks_in("pack", ".skillgen/skills")

    @rule(skill=IDS, name=st.sampled_from(["data.txt", "extra.txt"]))
    def upstream_adds_or_removes_a_file(self, skill, name):
        if (path := Path("pack/skills", skill, name)).exists():
            path.unlink()
        elif path.parent.exists():
            path.write_bytes(b"data\n")

    @rule(
        folder=IN_FOLDER,
        skill=IDS,
        section=SECTIONS,
        place=st.sampled_from(
            [
                (r"## {}\n\n(?:- .*\n)+", "- {} {{{{ x }}}}\n"),
                (r"## {}\n\n(?:- .*\n)+", "\n## {}\n\nNew.\n"),
                (r"## {}\n\n", "- {}\n"),
                (r"# Title\n\n", "{}\n"),
                (r"\n---\n", "{}\n"),
                (r"Does it", " {}"),
            ]
        ),
    )
    def user_edits_a_page(self, folder, skill, section, place):
        text = place[1].format(self.mark("user"))
        changed(f"{folder}/{skill}/SKILL.md", place[0].format(section), rf"\g<0>{text}")
        self.written |= {mark for mark in marks_in(folder) if mark.startswith("user")}

    @rule(
        folder=IN_FOLDER,
        skill=IDS,
        name=st.sampled_from(["data.txt", "extra.txt", "../notes.md", "SKILL.md"]),
    )
    def user_writes_a_file(self, folder, skill, name):
        path, mark = Path(folder, skill, name), self.mark("user")
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab") as file:
            file.write(f"\n{mark}\n".encode())
        self.written.add(mark)

    @rule()
    def emit(self):
        with suppress(skillgen.SkillgenError):
            skillgen.emit()
            assert skillgen.check().up_to_date
            who = ["-c", "user.name=Tester", "-c", "user.email=tester@example.com"]
            subprocess.run(["git", "add", ".", ":!.state"], check=True)
            subprocess.run(["git", *who, "commit", "-qm", "Emit", "--allow-empty"], check=True)

    @rule(
        folder=IN_FOLDER,
        skill=IDS,
        section=SECTIONS,
        name=st.sampled_from(["data.txt", "extra.txt", "SKILL.md"]),
        after=st.integers(1, 3),
    )
    def user_saves_while_emit_writes(self, folder, skill, section, name, after):
        """The save comes once `after` files are written."""
        self.upstream_rewrites_a_line("alpha", section)
        self.upstream_rewrites_a_line("beta", section)
        written = count(1)

        def progress(done, total):
            if any(Path(it, PENDING).exists() for it in FOLDERS) and next(written) == after:
                self.user_writes_a_file(folder, skill, name)

        with suppress(skillgen.SkillgenError):
            skillgen.emit(progress=progress)

    @rule(folder=IN_FOLDER, skill=IDS, name=st.sampled_from(["data.txt", "SKILL.md"]))
    def a_crash_fills_a_generated_file_with_zeros(self, folder, skill, name):
        if (path := Path(folder, skill, name)).exists() and b"user" not in path.read_bytes():
            path.write_bytes(bytes(40))
            with suppress(skillgen.SkillgenError):
                assert not any(it.conflict for it in skillgen.check().changes if Path(it.path) == path)

    @rule(folder=IN_FOLDER, kept=st.sampled_from([0, 0.3, 0.6, 0.9]))
    def a_crash_cuts_the_manifest_short(self, folder, kept):
        if (path := Path(folder, MANIFEST)).exists():
            data = path.read_bytes()
            path.write_bytes(data[: int(len(data) * kept)])

    @rule(folder=IN_FOLDER, age=st.integers(0, 2))
    def git_leaves_the_manifest_conflicted(self, folder, age):
        shown = subprocess.run(["git", "show", f"HEAD~{age}:{folder}/{MANIFEST}"], capture_output=True)
        if (path := Path(folder, MANIFEST)).exists():
            path.write_bytes(b"<<<<<<< a\n%s\n=======\n%s\n>>>>>>> b\n" % (shown.stdout, path.read_bytes()))

    @rule()
    def clean(self):
        skillgen.clean()

    @rule(ids=st.lists(IDS, max_size=1))
    def adopt(self, ids):
        self.adopted(ids)

    def adopted(self, ids):
        before = self.files()
        try:
            result = adopt(ids)
        except skillgen.SkillgenError:
            assert self.files() == before
            return False
        # A skill that no pack has, or the user's own, is rightly taken as it stands.
        if any(skill.how == "override" for skill in result.skills):
            self.withdrawn -= marks_in(".skillgen/skills")
        changes = skillgen.diff().changes if result.skills and not ids else ()
        added = (it for change in changes for it in change.diff.split("\n") if it[:1] == "+")
        assert not self.withdrawn & set(re.findall(r"pack\d+x", "".join(added)))
        assert ids or not result.skills or skillgen.check().up_to_date
        return True

    def files(self):
        return [read_tree(folder, manifest=True) for folder in (*FOLDERS, ".skillgen")]

    @invariant()
    def nothing_that_a_user_wrote_is_lost(self):
        assert self.written <= marks_in(*FOLDERS, ".skillgen", ".state/skillgen/backups")

    def teardown(self):
        try:
            self.converge()
        finally:
            self.inside.__exit__(None, None, None)
            self.scratch.cleanup()

    def converge(self):
        """By adopting; or, where adopt asks the user to decide, by dropping the edits with a backup."""
        for skill in ("alpha", "beta"):
            self.upstream_adds_a_skill(skill, "")
        adopted = self.adopted([])
        try:
            skillgen.emit(force=not adopted)
        except skillgen.ConflictError as error:
            assert "settle" in str(error)  # noqa: PT017 - a conflict with upstream is allowed, not expected
            skillgen.settle(keep="mine")
            skillgen.emit(force=not adopted)
        assert self.written <= marks_in(
            *FOLDERS, ".skillgen", os.environ["XDG_STATE_HOME"] + "/skillgen/backups"
        )
        settled = self.files()
        assert skillgen.check().up_to_date
        assert not adopt().skills
        assert self.files() == settled


def test_no_order_of_events_loses_a_users_text(here, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", "")
    # Shrinking a failure takes many minutes here.
    run_state_machine_as_test(
        Project, settings=settings(max_examples=60, stateful_step_count=25, phases=[Phase.generate])
    )
