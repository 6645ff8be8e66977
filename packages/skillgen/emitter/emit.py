"""A skill's files for one target."""

from skillgen.emitter.frontmatter import fit_to_spec, ready_made_frontmatter, refused_by_sdks, with_spec_types
from skillgen.errors import OverLimit, Report, fault
from skillgen.files.read import check_size, decode
from skillgen.files.tree import File, Tree
from skillgen.limits import COMPATIBILITY_CHARS, FRONTMATTER_BYTES, TEXT_BYTES, spell_size
from skillgen.markdown.text import on_one_line
from skillgen.model.skill import POLICY_FILE, SKILL_FILE, SkillTemplate
from skillgen.model.targets import SHARED_FOLDER, Target
from skillgen.yaml.reader import as_flag, is_null, read_yaml
from skillgen.yaml.writer import entry

_PROSE_CHARS = 300
_CHARS_PER_TOKEN = 4

_FOLDERS = (SHARED_FOLDER, ".codex/skills")
_KEY = "allow_implicit_invocation"


def emit_skill(skill: SkillTemplate, description: str, target: Target, report: Report) -> Tree:
    """By paths inside the skill's folder. `description` is `describe(skill)`; `report` gets warnings."""
    if len(description) > target.description_limit:
        _check_length(skill, description, target, report)
    if _may_have_paths(skill):
        from skillgen.links.spell import Speller

        skill = Speller(skill, target).skill_as_spelled()
    files = dict(skill.resources)
    if target.name == "agents" and skill.spelling and skill.spelling.head.is_verbatim:
        for key in refused_by_sdks(skill, skill.spelling.head):
            cause = (
                f'"{key}" stays as the verbatim pack has it, and so ADK or Agent Framework refuses the skill'
            )
            report.warn(skill.path, skill.line(key), cause, "for those, use the strict target")
    if target.spec_fields_only:
        skill = fit_to_spec(skill, description)
    elif target.layout == "spec" and skill.fields:
        skill = with_spec_types(skill)
        if not target.survives_long_description:
            _check_compatibility(skill, report)
        if not skill.model_invocable and is_read_by_codex(target):
            files[POLICY_FILE] = with_policy(files.get(POLICY_FILE))
    return {SKILL_FILE: File(_skill_file(skill, description, target)), **files}


def _may_have_paths(skill: SkillTemplate) -> bool:
    """The loader holds the bytes of each other page that may have one."""
    if skill.paths or ("$" in skill.content and "SKILL_DIR" in skill.content) or "/skills/" in skill.content:
        return True
    return any(file.in_memory for name, file in skill.resources.items() if name.endswith(".md"))


def _skill_file(skill: SkillTemplate, description: str, target: Target) -> bytes:
    if (typed := skill.spelling) and typed.source is not None:
        head = ready_made_frontmatter(skill, typed.head, description, target)
        if skill.content == typed.body and head == str(typed.head):
            # An unchanged skill needs no copy of the pack's bytes.
            return typed.source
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
        report.warnings.append(
            OverLimit(skill.path, skill.line("compatibility"), cause, _how_to_shorten(skill))
        )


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
    cause += ": an agent may cut it, and some SDKs refuse it"
    report.warnings.append(OverLimit(skill.path, skill.line("description"), cause, fix))


def describe(skill: SkillTemplate) -> str:
    """Its own, or one made from its title, first paragraph and triggers."""
    if skill.description:
        return skill.description
    from skillgen.markdown.outline import first_prose

    prose = first_prose(skill.content)
    if len(prose) > _PROSE_CHARS:
        prose = prose[: _PROSE_CHARS + 1].rpartition(" ")[0] or prose[:_PROSE_CHARS]
    text = f"{skill.name}: {prose}" if prose else skill.name
    return (
        f"{text} Auto-loads for: {', '.join(skill.auto_load_triggers)}." if skill.auto_load_triggers else text
    )


def listing_cost(skill: SkillTemplate, description: str) -> int:
    """The characters that the skill adds to the listing which the model always sees."""
    return len(skill.id) + len(description) if skill.model_invocable else 0


def body_tokens(skill: SkillTemplate) -> int:
    """An estimate of what the skill costs once it is loaded."""
    return tokens_in(len(skill.content))


def tokens_in(characters: int) -> int:
    """An estimate, since each model counts its own way."""
    return -(-characters // _CHARS_PER_TOKEN)


def is_read_by_codex(target: Target) -> bool:
    """Codex reads the shared folder whichever agent it was written for."""
    readers = (target.name, *target.also_for)
    return "codex" in readers or "agents" in readers or target.folder.removeprefix("~/") in _FOLDERS


def with_policy(existing: File | None) -> File:
    """The skill's own `agents/openai.yaml`, or a new one, forbidding implicit invocation."""
    text, path = "", POLICY_FILE
    if existing:
        path = existing.stored_at or path
        check_size(existing.size, TEXT_BYTES, path)
        text = decode(existing.read(), path)
    values = read_yaml(text, path)
    policy = values.get("policy") if isinstance(values, dict) else values
    if not isinstance(values, dict) or not (is_null(policy) or isinstance(policy, dict)):
        raise fault(path, 1, 'the file and its "policy" must be mappings', f"write policy: {{{_KEY}: false}}")
    policy = policy if isinstance(policy, dict) else {}
    if existing and as_flag(policy.get(_KEY)) is False:
        return existing
    wanted = {**values, "policy": {**policy, _KEY: False}}
    return File("".join(f"{entry(key, value)}\n" for key, value in wanted.items()).encode())
