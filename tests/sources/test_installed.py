import pytest

from tests.sources.publishing import emitted, saying
from tests.trees import write_tree


@pytest.fixture
def site(tmp_path, monkeypatch):
    files = {
        "acme_packs/__init__.py": "raise SystemExit('imported')",
        "acme_packs-1.dist-info/METADATA": "Name: acme-packs\nVersion: 1\n",
        "acme_packs-1.dist-info/entry_points.txt": "[skillgen.packs]\nacme = acme_packs.web\nlost = acme_packs.x\n",
    }
    write_tree(tmp_path / "site/acme_packs/web", saying("Installed."))
    monkeypatch.syspath_prepend(write_tree(tmp_path / "site", files))


@pytest.mark.usefixtures("site")
def test_an_installed_pack_is_read_without_importing_it(cli):
    cli("add", "acme")
    cli("emit")
    assert "Installed." in emitted()


@pytest.mark.usefixtures("site")
@pytest.mark.parametrize(("name", "said"), [("lost", "acme-packs offers"), ("acmee", 'did you mean "acme"')])
def test_a_missing_installed_pack_is_explained(cli, name, said):
    assert said in cli("emit", "--pack", name, code=2).stderr
