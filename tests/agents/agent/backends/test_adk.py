from tests.agents.scripted.drivers import DRIVERS

sdk = DRIVERS["google_adk"]


def test_a_skill_name_that_starts_with_a_digit_becomes_one_that_gemini_accepts(project, script):
    tool = {"name": "3d-print", "description": "Print", "instructions": "Slice it."}
    script.steps = {"Help": [sdk.skill("_3d-print", "A cube"), "Done."], "Slice it.": ["Sliced."]}
    sdk.run(project.load(tool, backend="google_adk"), script)
    assert "Sliced." in script.sent_to("Help")[1].results[0]


def test_braces_in_the_parents_instructions_stay_text(project, script):
    sdk.run(project.load(backend="google_adk", instructions="Greet {name}."), script)
    assert "Greet {name}." in script.requests[0].system
