from skillgen.files.tree import File
from skillgen.model.names import unportable
from skillgen.publish.site.prose import places_of


def test_every_file_gets_an_address_of_its_own_that_any_host_serves():
    paths = [
        "SKILL.md",
        "a/b.md",
        "a-b.md",
        "схема",
        "данные",
        ".hidden/x.php",
        "x" * 250,
        "x" * 251,
        "in/SKILL.md",
    ]
    addresses = places_of("demo", dict.fromkeys(paths, File(b"text"))).files
    assert len(set(addresses.values())) == len(paths)
    assert all(name.isascii() and name.count(".") == 1 and len(name) < 150 for name in addresses.values())
    assert list(unportable(addresses.values())) == []


def test_a_binary_file_has_no_page_and_an_svg_is_text():
    files = {"fonts/a.ttf": File(b"\0\1"), "logo.svg": File(b"<svg/>"), "logo.PNG": File(b"\0")}
    places = places_of("demo", files)
    assert places.in_list_only == {"fonts", "fonts/a.ttf"}
    assert (places.files["logo.svg"], places.files["logo.PNG"]) == (
        "demo--logo-svg.html",
        "demo--logo-png.png",
    )
