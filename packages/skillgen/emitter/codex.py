"""Carries `disable-model-invocation` over to Codex, which reads it from a file of its own."""

from skillgen.errors import fault
from skillgen.files.read import check_size, decode
from skillgen.files.tree import File
from skillgen.limits import TEXT_BYTES
from skillgen.model.targets import SHARED_FOLDER, Target
from skillgen.yaml.reader import as_flag, is_null, read_yaml
from skillgen.yaml.writer import entry

POLICY_FILE = "agents/openai.yaml"
_FOLDERS = (SHARED_FOLDER, ".codex/skills")
_KEY = "allow_implicit_invocation"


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
