import os

import pytest

import skillgen
from tests.packs import bodies, pack
from tests.trees import write_tree


@pytest.fixture
def show(here):
    def render(template, **files):
        return bodies(write_tree(pack("p", {"a": template}), files))["a"]

    return render


def refusal(show, template, **files):
    with pytest.raises(skillgen.SkillgenError) as caught:
        show(template, **files)
    return str(caught.value).replace(os.sep, "/")


SAME = {
    "x.yaml": "text: '{{ é }}'\nn: 2\nv: 1.10\nflag: false\nday: 2025-01-31\nlist:\n- k: a\n",
    "x.YML": "{text: '{{ é }}', n: 2, v: 1.10, flag: false, day: 2025-01-31, list: [{k: a}]}",
    "x.json": '{"text": "{{ é }}", "n": 2, "v": 1.10,\n"flag": false, "day": "2025-01-31", "list": [{"k": "a"}]}\n',
    "x.toml": 'text = "{{ é }}"\nn = 2\nv = 1.10\nflag = false\nday = 2025-01-31\n[[list]]\nk = "a"\n',
}


@pytest.mark.parametrize("name", SAME)
@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n").rstrip()])
def test_every_format_gives_the_same_values_however_it_was_saved(show, name, saved):
    template = "{% set x = data.x %}{{ x.text }} {{ x.n + 1 }} {{ x.v }} {{ x.v > 1 }} {{ not x.flag }} {{ x.day }} {{ x.list[0].k }}"
    assert show(template, **{f"data/{name}": saved(SAME[name])}) == "{{ é }} 3 1.10 true true 2025-01-31 a"


@pytest.mark.parametrize(
    "typed", ["no", "on", "007", "1e3", "12:30", "0x1F", "1_000", "1.2.3", "+1", "-0", "'5'"]
)
def test_yaml_that_only_looks_like_a_number_or_a_flag_is_text(show, typed):
    said = show("{{ data.x.v }} {{ data.x.v is string }}", **{"data/x.yaml": f"v: {typed}"})
    assert said == typed.strip("'") + " true"


def test_a_key_comes_before_a_method_and_a_number_finds_its_key(show):
    template = "{{ data.items.values }} {{ data.items[404] }} {{ data.items.get('z', 'none') }} {{ data.items.pop is defined }}"
    assert show(template, **{"data/items.yaml": "values: a\n404: b"}) == "a b none false"


def test_no_template_can_change_the_data_for_another(show):
    assert "unsafe" in refusal(show, "{{ data.x.append(1) }}", **{"data/x.yaml": "[a]"})


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("x.yaml", "a: 1\nb: c: d\n", "x.yaml:2: not valid YAML"),
        ("x.yaml", "a: 1\na: 2\n", 'x.yaml:2: the key "a" is given twice'),
        ("x.yaml", "- a: 1\n- b: Fixes bug #12\n", 'x.yaml:2: "#" cuts'),
        ("x.yaml", "- a\n- Fixes bug #12\n", 'x.yaml:2: "#" cuts'),
        ("x.yaml", "", "x.yaml:1: the file is empty"),
        ("x.yaml", b"a: 1\nb: \xe9", "x.yaml:2: not UTF-8"),
        ("x.yaml", "<<<<<<< ours\na: 1\n=======\na: 2\n>>>>>>> theirs\n", "x.yaml:1: "),
        ("x.json", '{\n"a": 1,\n"b" 2}', "x.json:3: not valid JSON"),
        ("x.json", '{"a": 1,\n"a": 2}', 'x.json:2: the key "a" is given twice'),
        ("x.json", "[" * 40 + "]" * 40, "limit of 32 levels"),
        pytest.param("x.json", "[" * 100_000, "limit of 32 levels", id="very deep"),
        pytest.param("x.json", "1" * 5000, "too many digits", id="long number"),
        pytest.param("x.json", " " * 5_000_000, "over the limit of 4 MiB", id="large"),
        ("x.toml", "a = 1\nb = text\n", "x.toml:2: not valid TOML"),
        ("x.toml", "a = 1\nb =\u00a02\n", "no-break space"),
        ("x.toml", "a = “text”\n", "curly quotes"),
        ("x.toml", "```toml\na = 1\n```\n", "code fence"),
        ("x.json", '{"a":\u00a01}', "no-break space"),
        ("x.json", "{“a”: 1}", "curly quotes"),
        ("x.json", "```json\n{}\n```\n", "code fence"),
    ],
)
def test_a_bad_file_is_named_once_a_template_reads_it(show, name, text, said):
    assert show("Fine", **{f"data/{name}": text}) == "Fine"
    assert said in (error := refusal(show, "{{ data.x }}"))
    assert "\n  " in error


def test_a_mistyped_file_or_key_gets_a_suggestion(show):
    files = {"data/tools.yaml": "name: a"}
    said = refusal(show, "{{ data.tool }}", **files)
    assert ":1: there is no data/tool.yaml" in said
    assert 'did you mean "tools"' in said
    said = refusal(show, "A\n{{ data.tools.nmae }}", **files)
    assert ':2: the data has no key "nmae"' in said
    assert 'did you mean "name"' in said


@pytest.mark.parametrize(
    ("files", "items", "said"),
    [
        ({"data/x.yaml": "- {name: a, port: 1}\n- name: b\n"}, "data.x", "p/data/x.yaml:2: name;"),
        (
            {"data/x.json": '[{"port": 1}, {"on": [], "name": "b"}]'},
            "data.x",
            "p/data/x.json (name: b): on, name;",
        ),
        (
            {"data/a.md": "---\nport: 1\n---\n", "data/b.md": "Text."},
            "files('data/*.md') | map(attribute='meta')",
            "p/data/b.md: none;",
        ),
    ],
)
def test_the_item_that_lacks_a_key_is_named(show, files, items, said):
    assert said in refusal(show, f"{{% for it in {items} %}}{{{{ it.port }}}}{{% endfor %}}", **files)


def test_no_template_can_print_where_its_data_lies(show):
    template = "{{ data.x.place is defined }} {{ [data.x] | map(attribute='place', default='none') | join }}"
    assert show(template, **{"data/x.yaml": "a: 1"}) == "false none"


def test_two_files_of_one_name_are_refused(show):
    assert "is data.x too" in refusal(show, "{{ data.x }}", **{"data/x.yaml": "a", "data/x.json": "1"})


def test_a_link_out_of_the_pack_is_not_followed(show, here):
    write_tree(".", {"outside.yaml": "a: b", "p/data/y.yaml": "c"})
    os.symlink(here / "outside.yaml", "p/data/x.yaml")
    assert "the symlink leaves the pack" in refusal(show, "{{ data.x }}")


def test_a_pack_reads_its_own_data_before_that_of_a_pack_that_it_extends(here):
    write_tree(pack("up", {"u": "{{ data.x }}"}), {"data/x.yaml": "up", "data/y.yaml": "shared"})
    write_tree(pack("p", {"a": "{{ data.x }} {{ data.y }}"}, "extends: [../up]"), {"data/x.yaml": "own"})
    assert bodies("p") == {"a": "own shared", "u": "up"}


def test_neither_of_two_unrelated_packs_wins_silently(here):
    for name in ("one", "two"):
        write_tree(pack(name, {}), {"data/x.yaml": name})
    with pytest.raises(skillgen.SkillgenError, match=r'"one" and "two" both have data.x'):
        bodies(pack("p", {"a": "{{ data.x }}"}, "extends: [../one, ../two]"))


def test_a_variable_hides_a_built_in_name(here):
    declared = "vars: {data: {default: d}, files: {default: f}, item: {default: i}}"
    assert bodies(
        write_tree(pack("p", {"a": "{{ data ~ files ~ item }}"}, declared), {"data/x.yaml": "x"})
    ) == {"a": "dfi"}


FILES = {"skills/a/r/b.md": "B", "skills/a/r/a.md": "A", "skills/a/r/s/c.txt": "C", "data/r/d.md": "D"}


@pytest.mark.parametrize(
    ("pattern", "paths"),
    [
        ("r/*.md", "r/a.md, r/b.md"),
        ("./r/[b-z].*", "r/b.md"),
        ("*", ""),
        ("**/*.txt", "r/s/c.txt"),
        ("r/**/a.md", "r/a.md"),
        ("**", "r/a.md, r/b.md, r/s/c.txt"),
        ("data/r/*", "data/r/d.md"),
    ],
)
def test_files_are_matched_and_sorted_by_path(show, pattern, paths):
    assert show(f"<{{{{ files('{pattern}') | map(attribute='path') }}}}>", **FILES) == f"<{paths}>"


def test_markdown_has_its_frontmatter_and_body_and_is_never_rendered(show):
    rule = b"\xef\xbb\xbf---\r\ntitle: Keys: why\r\nrank: 2\r\n---\r\nUse style={{ a }}.\r\n"
    template = "{% set f = files('r.md')[0] %}{{ f.meta.title }}|{{ f.meta.rank + 1 }}|{{ f.body }}|{{ f.text[:4] }}|"
    assert show(template, **{"skills/a/r.md": rule}) == "Keys: why|3|Use style={{ a }}.\n|---\n|"


def test_each_skill_sees_its_own_files_through_a_shared_partial(here):
    files = {"partials/l.md": "{{ files('*.txt')[0].text }}", "skills/a/x.txt": "A", "skills/b/x.txt": "B"}
    write_tree(pack("p", dict.fromkeys("ab", "{% include 'l.md' %}")), files)
    assert bodies("p") == {"a": "A", "b": "B"}


@pytest.mark.parametrize("pattern", ["../*", "/etc/*", "data/../pack.yaml"])
def test_files_reads_nothing_outside(show, pattern):
    assert "SKILL.md.jinja:1: files() cannot read" in refusal(show, f"{{{{ files('{pattern}') }}}}")


def test_files_does_not_see_a_secret_file(show):
    assert show("<{{ files('data/*') | length }}>", **{"data/.env": "KEY=1"}) == "<0>"


def test_a_file_that_is_not_text_is_named(show):
    assert "a/x.png:1: not UTF-8" in refusal(show, "{{ files('*') }}", **{"skills/a/x.png": b"\x89PNG"})
