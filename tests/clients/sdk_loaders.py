"""Each Python loader as a function from a skill's folder to its name and description. A refusal raises."""

import asyncio


def adk(folder):
    from google.adk.skills import load_skill_from_dir

    skill = load_skill_from_dir(folder)
    return skill.name, skill.description


def agent_framework(folder):
    from agent_framework import FileSkillsSource

    found = asyncio.run(FileSkillsSource(folder).get_skills(None))
    assert found, "skipped"
    return found[0].frontmatter.name, found[0].frontmatter.description


def strands(folder):
    from strands import Skill

    skill = Skill.from_file(folder, strict=True)
    return skill.name, skill.description


def skills_ref(folder):
    from skills_ref import read_properties, validate

    faults = validate(folder)
    assert not faults, faults
    skill = read_properties(folder)
    return skill.name, skill.description


SDKS = [adk, agent_framework, strands]
