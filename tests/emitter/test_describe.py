import skillgen


def test_a_synthesised_description_is_prose_cut_at_a_word(here):
    record = skillgen.SkillTemplate(id="a", content="## H\n\n![x](y)\n\n```\ncode\n```\n\n" + "abcdefg " * 50)
    assert (
        f'"A: {("abcdefg " * 37).strip()}"\n'.encode() in skillgen.render(record, "agents")["SKILL.md"].read()
    )
