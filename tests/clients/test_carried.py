"""A skill that was written for a plugin still runs the plugin's scripts in the real Claude Code."""

import skillgen
from tests.clients.consent_probes import play
from tests.clients.offline import offline
from tests.trees import skill, write_tree

ROOT = "${CLAUDE_PLUGIN_ROOT}"
HEAD = f"""\
allowed-tools: Bash(sh {ROOT}/scripts/say.sh)
hooks:
  Stop:
    - hooks:
        - type: command
          command: sh {ROOT}/scripts/stop.sh
"""


def test_its_command_its_grant_and_its_hook_find_the_carried_scripts(tmp_path):
    plugin = {
        ".claude-plugin/plugin.json": '{"name": "p"}',
        "skills/a/SKILL.md": skill("a", f"!`sh {ROOT}/scripts/say.sh`\n", more=HEAD),
        "scripts/say.sh": "echo SAID-BY-THE-SCRIPT\n",
        "scripts/stop.sh": "touch stopped\n",
    }
    project = write_tree(tmp_path / "project", {"skillgen.yaml": "packs: [../plugin]"})
    write_tree(tmp_path / "plugin", plugin)
    skillgen.emit(project=project)
    [sent] = offline(play, tmp_path, [(project, [["/a"]])], {})
    assert "SAID-BY-THE-SCRIPT" in sent
    assert (project / "stopped").exists()
