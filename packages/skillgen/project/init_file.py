"""The `skillgen.yaml` that `init` writes."""

from collections.abc import Sequence

from skillgen.project.detect import Chosen
from skillgen.yaml.writer import entry, scalar


def config_text(
    packs: Sequence[Chosen],
    targets: Sequence[Chosen],
    variables: Sequence[Chosen],
    excluded: Sequence[Chosen],
    index_files: Sequence[str],
    has_index: bool,
) -> str:
    """Without `has_index`, the index is offered in a comment."""
    lines = ["# What `skillgen emit` writes. Your own skills and overlays go in .skillgen/.", "packs:"]
    lines += (f"  - {scalar(pack.name)}{_comment(pack.why)}" for pack in packs)
    lines += ["targets:", *(f"  - {scalar(target.name)}{_comment(target.why)}" for target in targets)]
    if variables:
        lines.append("vars:")
    for variable in variables:
        first, *rest = entry(variable.name, variable.value).split("\n")
        lines += (f"  {line}" for line in (first + _comment(variable.why), *rest))
    if excluded:
        lines += ["exclude:", *(f"  - {scalar(skill.name)}{_comment(skill.why)}" for skill in excluded)]
    else:
        lines.append("# exclude: [a-skill-id]  # `skillgen list` shows the ids")
    if index_files:
        index = f"index: [{', '.join(index_files)}]  # tells your agents there when to read each skill"
        lines.append(index if has_index else f"# {index}")
    return "\n".join([*lines, ""])


def _comment(text: str) -> str:
    """A folder's name can hold a line break, which would end the comment."""
    return "  # " + "".join(letter if letter.isprintable() else "?" for letter in text)
