"""A pack over every shipped pack, with skills whose frontmatter has broken some client."""

import json

from tests.trees import skill, write_tree

SHIPPED = ["base", "python", "node-ts", "react", "go", "rust"]
DESCRIPTIONS = {
    "dashes": "Splits a file at --- and joins it at ----.",
    "quotes": """"Quoted" first, then 'single', a \\n backslash, `ticks` and {braces}: all text #1.""",
    "non-ascii": "Résumé für Ünïcode, 日本語の説明, مرحبا and 🎉.",
    "longest": ("Exactly at the limit. " * 50)[:1023] + ".",
    "longest-non-ascii": "語" * 1024,
    "lines": "First line.\nSecond line: with a colon.",
    "flag-like": "no",
}
_TOOLS = "allowed-tools:\n  - Read\n  - Bash(git add:*)\n"
_AS_PEOPLE_TYPE = {
    "colon": ("Use when: a PDF is given", ""),
    "hash": ("Sorts #include lines", ""),
    "tool-list": ("Lists its tools.", _TOOLS),
    "tool-commas": ("Separates its tools.", "allowed-tools: Read, Grep\n"),
    "other-keys": ("Has more keys.", "argument-hint: [file]\nversion: 1.10\nmetadata: {team: web}\n"),
    "404": ("Is named by a number.", ""),
}
MANUAL = "manual-only"


def write_pack(folder):
    """Returns the descriptions of the pack's own skills. Those of DESCRIPTIONS come as both kinds of skill."""
    files = {"pack.yaml": f"name: awkward\nversion: 1.0.0\nextends: {json.dumps(SHIPPED)}\n"}
    described = {}
    for name, text in DESCRIPTIONS.items():
        quoted = json.dumps(text, ensure_ascii=False)
        files[f"skills/ready-{name}/SKILL.md"] = skill(f"ready-{name}", description=quoted)
        files[f"skills/typed-{name}/SKILL.md.jinja"] = f"---\ndescription: {quoted}\n{_TOOLS}---\nDo it.\n"
        described |= {f"ready-{name}": text, f"typed-{name}": text}
    for name, (text, more) in _AS_PEOPLE_TYPE.items():
        files[f"skills/{name}/SKILL.md"] = skill(name, description=text, more=more)
        described[name] = text
    files["skills/windows/SKILL.md"] = "\ufeff" + skill("windows").replace("\n", "\r\n")
    files[f"skills/{MANUAL}/SKILL.md"] = skill(MANUAL, more="disable-model-invocation: true\n")
    write_tree(folder, files)
    return described | {"windows": "Does it.", MANUAL: "Does it."}
