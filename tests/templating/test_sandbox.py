from pathlib import Path


def test_everyday_jinja_works_in_the_sandbox(emit):
    emit(
        "{% set n = namespace(sum=0) %}{% for k, v in {'a': 1, 'b': 2}.items() if v is odd or v is even %}"
        "{% set n.sum = n.sum + v %}{{ loop.index }}{{ k | upper }}{{ loop.cycle('-', '+') }}{% endfor %}{{ n.sum }} "
        "{{ ['x', 'y'] | map('upper') | join('/') }} {{ who[:1] ~ '%02d' % 7 }} {{ ', '.join(who.split('o')) }} "
        "{% filter upper %}z{% endfilter %}{% set b %}blk{% endset %} {{ b }} {{ nope | default('d') }} "
        "{% macro m() %}<{{ caller() }}>{% endmacro %}{% call m() %}c{% endcall %} {{ p.who | replace('y', 'Y') }}"
    )
    assert Path("out/a/SKILL.md").read_text().endswith("\n1A-2B+3 X/Y y07 y, u Z blk d <c> You\n")


def test_values_are_spelled_alike_wherever_they_become_text(emit):
    emit("{{ 'f=' ~ true ~ ' ' ~ ['a', 'b'] }} {{ {'k': false} }}")
    assert Path("out/a/SKILL.md").read_text().endswith("\nf=true a, b k: false\n")


def test_many_small_tags_are_refused_for_their_tokens_and_not_for_their_time(emit):
    assert "limit of 20,000 tokens" in emit("{{ 1 + 1 }}" * 7000, code=2).stderr


def test_a_missing_entry_is_named_in_plain_words(emit):
    assert 'did you mean "pack.name"' in emit("{{ pack.nme }}", code=2).stderr
    assert "there is no entry 3 in this list" in emit("{{ [1][3] }}", code=2).stderr


def test_the_text_of_a_partial_counts_against_the_memory_of_whatever_includes_it(emit):
    partials = {
        "partials/big.md": "x" * 3_000_000,
        "partials/again.md": "{% set kept %}.{% include 'big.md' %}{% endset %}{% include 'again.md' %}",
    }
    assert "limit of 64 MiB" in emit("{% include 'again.md' %}", code=2, **partials).stderr
