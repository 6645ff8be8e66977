"""A skill's files for one target."""

from skillgen.emitter.codex import POLICY_FILE, is_read_by_codex, with_policy
from skillgen.emitter.describe import on_one_line
from skillgen.emitter.ready_made_frontmatter import ready_made_frontmatter
from skillgen.emitter.spec_fields import with_spec_types
from skillgen.errors import Report, fault
from skillgen.files.read import check_size
from skillgen.files.tree import Checked, File, Tree
from skillgen.limits import COMPATIBILITY_CHARS, FRONTMATTER_BYTES, TEXT_BYTES, spell_size
from skillgen.model.skill import SKILL_FILE, SkillTemplate
from skillgen.model.targets import Target


def emit_skill(skill: SkillTemplate, description: str, target: Target, report: Report) -> Tree:
    """By paths inside the skill's folder. `description` is `describe(skill)`; `report` gets warnings."""
    if len(description) > target.description_limit:
        _check_length(skill, description, target, report)
    files = dict(skill.resources)
    if target.spec_fields_only:
        from skillgen.emitter.strict import fit_to_spec

        skill = fit_to_spec(skill, description)
    elif target.layout == "spec" and skill.fields:
        skill = with_spec_types(skill)
        if not target.survives_long_description:
            _check_compatibility(skill, report)
        if not skill.model_invocable and is_read_by_codex(target):
            files[POLICY_FILE] = with_policy(files.get(POLICY_FILE))
    return {SKILL_FILE: File(_skill_file(skill, description, target)), **files}


def _skill_file(skill: SkillTemplate, description: str, target: Target) -> bytes | Checked:
    if (typed := skill.spelling) and typed.source is not None:
        head = ready_made_frontmatter(skill, typed.head, description, target)
        if skill.content == typed.body and head == str(typed.head):
            # An unchanged skill needs no copy of the pack's bytes.
            return typed.on_disk or typed.source
        text = (head if head.endswith("\n") or not skill.content else f"{head}\n") + skill.content
    else:
        from skillgen.emitter.layouts import lay_out

        text = lay_out(skill, description, target)
    try:
        data = text.encode()
    except UnicodeEncodeError:
        cause = f"a value in {skill.id} is not valid Unicode"
        raise fault(skill.path, 1, cause, "check the variables and escapes that it uses") from None
    if len(data) > FRONTMATTER_BYTES:
        check_size(len(data), TEXT_BYTES, skill.path)
        if data.find(b"\n---") > FRONTMATTER_BYTES + 4:
            cause = f"the rendered frontmatter is over the limit of {spell_size(FRONTMATTER_BYTES)}"
            raise fault(skill.path, 1, cause, "move the long text into the body")
    return data


def _check_compatibility(skill: SkillTemplate, report: Report) -> None:
    if (length := len(skill.fields.get("compatibility", ""))) > COMPATIBILITY_CHARS:
        cause = (
            f'"compatibility" has {length:,} characters, over the limit of {COMPATIBILITY_CHARS}: '
            "ADK and Agent Framework refuse the skill"
        )
        report.warn(skill.path, skill.line("compatibility"), cause, _how_to_shorten(skill))


def _how_to_shorten(skill: SkillTemplate) -> str:
    overlay = f".skillgen/overlays/{skill.id}.md"
    return f"shorten it; or, if it is not yours, give a shorter one in an overlay: {overlay}"


def _check_length(skill: SkillTemplate, description: str, target: Target, report: Report) -> None:
    length = len(description if target.survives_long_description else on_one_line(description))
    if length <= target.description_limit:
        return
    cause = f"the description has {length:,} characters, over the limit of {target.description_limit:,}"
    fix = _how_to_shorten(skill)
    if not target.survives_long_description:
        if target.name == "agents":
            fix += '. Or, under `targets`, replace "agents" with your own agents, such as codex'
        raise fault(skill.path, skill.line("description"), f"{cause} for the {target.name} target", fix)
    report.warn(
        skill.path, skill.line("description"), f"{cause}: an agent may cut it, and some SDKs refuse it", fix
    )
