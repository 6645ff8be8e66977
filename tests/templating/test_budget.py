import pytest

from skillgen.templating.budget import LimitError, check_call, check_operator

PAGE = "A line of a long page, (of) 2024.\n" * 800 + "MARK"
VALUE = "v" * 3000


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("page | replace('MARK', who)", PAGE.replace("MARK", VALUE)),
        ("page.replace('MARK', who)", PAGE.replace("MARK", VALUE)),
        ("page | replace(' ', who, count=2)", PAGE.replace(" ", VALUE, 2)),
        ("[page, page] | join(who)", PAGE + VALUE + PAGE),
        ("who.join([page, page])", PAGE + VALUE + PAGE),
        ("page | center(30000)", PAGE),
        ("page | trim(who)", PAGE),
        ("(page ~ '%s') % who", PAGE + VALUE),
        ("'%5000s' | format(page)", PAGE),
        ("page | replace('\\n', '') | indent(who)", PAGE.replace("\n", "")),
        ("page | batch(30000) | first | join", PAGE),
        ("[page] | tojson(3000) | length > 3000", "true"),
    ],
    ids=lambda value: value[:40],
)
def test_large_operands_are_fine_if_the_result_is_small(text, expression, expected):
    assert text("{% set page %}" + PAGE + "{% endset %}{{ " + expression + " }}", VALUE) == expected


@pytest.mark.parametrize(
    ("name", "args"),
    [
        ("replace", (PAGE, "", VALUE)),
        ("join", (PAGE, VALUE)),
        ("center", ("x", 10**8)),
        ("indent", (PAGE, 10**5)),
        ("batch", ([1], 10**8, 0)),
        ("round", (1, -(10**6))),
        ("tojson", ([[1] * 9999], 9999)),
        ("format", ("%.99999999f", 1)),
        ("format", (["%99999999d"], 1)),
        ("trim", ("x" * 10**5, "y" * 10**5)),
    ],
)
def test_an_operation_that_would_pass_a_limit_is_refused_before_it_runs(name, args):
    with pytest.raises(LimitError):
        check_call(name, *args)


def test_a_named_value_counts_each_time_that_it_is_printed():
    with pytest.raises(LimitError):
        check_operator("%", "%(a)s" * 9999, {"a": VALUE})
