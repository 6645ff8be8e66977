"""The terms that a skill comes under."""

import pytest

from skillgen.errors import Report
from skillgen.loader.licences import OWN_TERMS, licence_of
from skillgen.loader.pack import read_pack
from skillgen.model.pack import Location
from tests.trees import skill, write_tree

MIT = "Copyright (c) Acme\n\nPermission is hereby granted, free of\ncharge, to any person\n"
APACHE = "   Apache License\n   Version 2.0, January 2004\n"


@pytest.mark.parametrize(
    ("field", "files", "expected"),
    [
        ("", {}, ("", "")),
        ("MIT", {"LICENSE": APACHE}, ("MIT", "declared")),
        ("", {"LICENSE": MIT}, ("MIT", "source")),
        ("", {"LICENSE": MIT, "skills/a/LICENSE.txt": APACHE}, ("Apache-2.0", "skill")),
        ("", {"LICENSE-APACHE": APACHE, "LICENSE-MIT": MIT}, ("Apache-2.0, MIT", "source")),
        ("See LICENSE.txt", {"LICENSE": MIT, "skills/a/LICENSE.txt": "No copies."}, (OWN_TERMS, "skill")),
        ("See LICENSE.txt", {}, ("See LICENSE.txt", "declared")),
        ("", {"LICENSE": f"{MIT}\nWith the Commons Clause."}, (OWN_TERMS, "source")),
        ("", {"license.py": MIT, "NOTICE": MIT}, ("", "")),
        ("", {"pack.yaml": "name: p\nlicense: ISC\n", "LICENSE": MIT}, ("ISC", "declared")),
    ],
)
def test_a_skill_has_the_nearest_licence(tmp_path, field, files, expected):
    write_tree(tmp_path, {"skills/a/SKILL.md": skill("a", more=field and f"license: {field}\n"), **files})
    pack = read_pack(Location(str(tmp_path), "p", "p"), (), Report())
    assert licence_of(pack, pack.skills[0])[:2] == expected
