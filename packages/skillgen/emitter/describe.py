"""The description that a skill is listed under."""

from skillgen.model.skill import SkillTemplate

_PROSE_CHARS = 300
_CHARS_PER_TOKEN = 4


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


def on_one_line(text: str) -> str:
    return " ".join(filter(None, map(str.strip, text.split("\n"))))


def listing_cost(skill: SkillTemplate, description: str) -> int:
    """The characters that the skill adds to the listing which the model always sees."""
    return len(skill.id) + len(description) if skill.model_invocable else 0


def body_tokens(skill: SkillTemplate) -> int:
    """An estimate of what the skill costs once it is loaded."""
    return tokens_in(len(skill.content))


def tokens_in(characters: int) -> int:
    """An estimate, since each model counts its own way."""
    return -(-characters // _CHARS_PER_TOKEN)
