"""Seeded packs of any size for the benchmarks."""

import json
import random
import re

from tests.trees import ROOT, write_tree

_TEXT = " ".join(path.read_text("utf-8") for path in sorted((ROOT / "snapshots/v4/base").rglob("SKILL.md")))
_WORDS = re.findall("[a-z]{2,}", _TEXT.lower())
_HEADINGS = ["Procedure", "Decision points", "Worked example", "Pitfalls", "Finish check"]

LOGIC = "{% if test_command %}{% for word in test_command.split() %}\n- {{ word }}{% endfor %}{% endif %}"


def _skills(count, seed, command, footer):
    """Skills of about 4 KB. Like most public ones, they are not pure ASCII."""
    draw = random.Random(seed)

    def words(number):
        return " ".join(draw.choices(_WORDS, k=number))

    for number in range(count):
        sections = (
            f"## {title}\n\n{words(50)} — run `{command}`.\n\n"
            + "".join(f"- {words(14)}\n" for _ in range(6))
            for title in _HEADINGS
        )
        head = f"description: Use for {words(30)}.\nallowed-tools: Read, Grep, Glob\nlicense: MIT\n"
        yield f"skill-{number}", head, f"{words(25)}.\n\n" + "\n".join(sections) + footer


def ready_made(folder, count, seed=0):
    skills = _skills(count, seed, "make test", "\nAsk when in doubt.\n")
    return write_tree(
        folder,
        {
            f"skills/{name}/SKILL.md": f"---\nname: {name}\n{head}---\n\n# {name}\n\n{body}"
            for name, head, body in skills
        },
    )


def templates(folder, count, seed=0, logic=""):
    """Each has five variables to fill in, then `logic`, then a partial."""
    files = {}
    for name, head, body in _skills(count, seed, "{{ test_command }}", ""):
        footer = logic + "\n{% include 'footer.md' %}"
        files[f"skills/{name}/SKILL.md.jinja"] = f"---\n{head}---\n{body}{footer}"
    described = "name: typed\nversion: 1.0.0\nvars:\n  test_command: {default: make test}\n"
    return write_tree(folder, {"pack.yaml": described, "partials/footer.md": "Ask when in doubt.\n", **files})


def family(folder, count, seed=0):
    """One verbatim template of 4 KB, with a condition and a loop, and an item for each skill in a YAML file."""
    draw = random.Random(seed)

    def words(number):
        return " ".join(draw.choices(_WORDS, k=number))

    _, _, body = next(_skills(1, seed, "{{ item.command }}", ""))
    head = "name: {{ skill.id }}\ndescription: {{ item.about | yaml }}\nallowed-tools: Read, Grep, Glob\n"
    steps = "{% if item.steps %}{% for step in item.steps %}\n- {{ step }}{% endfor %}{% endif %}\n"
    items = (
        f"- number: {number}\n  about: Use for {words(15)}.\n  command: make {words(1)}\n"
        f"  steps: [do {words(3)}, do {words(3)}]\n"
        for number in range(count)
    )
    families = "families:\n  skill: {for-each: data.skills, id: 'skill-{{ item.number }}'}\n"
    files = {
        "pack.yaml": f"name: family\nlayout: verbatim\n{families}",
        "data/skills.yaml": "".join(items),
        "skills/skill/SKILL.md.jinja": f"---\n{head}license: MIT\n---\n\n# {{{{ skill.id }}}}\n\n{body}{steps}",
    }
    return write_tree(folder, files)


def overlays(folder, count, parent):
    """On every tenth skill: a field patched, a section replaced and one appended to."""
    text = "---\nallowed-tools: {add: [WebFetch]}\nreplace: [Pitfalls]\n---\n## Pitfalls\n\nOurs.\n\n## Procedure\n\n- And this.\n"
    files = {f"overlays/skill-{number}.md": text for number in range(0, count, 10)}
    return write_tree(folder, {"pack.yaml": f"name: team\nextends: ['{parent}']\n", **files})


def with_resources(folder, count):
    """Each skill has nine small scripts, and every hundredth a binary file of 5 MB."""
    ready_made(folder, count)
    blob = random.Random(0).randbytes(5_000_000)
    for number in range(count):
        files = {f"scripts/{n}.sh": f"echo {number}\n" * 200 for n in range(9)}
        write_tree(
            folder / "skills" / f"skill-{number}", files | ({} if number % 100 else {"data.bin": blob})
        )
    return folder


def with_paths(folder, count):
    """Each skill runs its script by a path from the repository's root, and links to a page that all share."""
    files = {"docs/shared.md": "Ask when in doubt.\n"}
    for name, head, body in _skills(count, 0, "make test", "\nSee [the rules](../../docs/shared.md).\n"):
        command = f"```sh\npython skills/{name}/scripts/go.py\n```\n"
        files[f"skills/{name}/SKILL.md"] = f"---\nname: {name}\n{head}---\n\n{body}\n{command}"
        files[f"skills/{name}/scripts/go.py"] = "print('done')\n"
    return write_tree(folder, files)


def to_publish(folder, count):
    """It has a name, a trigger list for each skill, and a catalogue among its other files."""
    triggers = json.dumps([{"query": f"Do step {n}.", "should_trigger": n == 0} for n in range(2)])
    files = {
        "pack.yaml": "name: named\nversion: 1.0.0\n",
        "outputs/CATALOG.md.jinja": "{% for it in skills %}- {{ it.id }}: {{ it.description }}\n{% endfor %}",
        **{f"evals/skill-{number}/triggers.json": triggers for number in range(count)},
    }
    return write_tree(ready_made(folder, count), files)


def warm(folder):
    """Reads every file, since the system may have dropped from its cache what has lain unused."""
    for path in folder.rglob("*"):
        if path.is_file():
            path.read_bytes()
