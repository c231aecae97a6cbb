import pytest

from tests.fakes.calling import built_in


def run(text):
    return built_in("math")(text)


@pytest.mark.parametrize(
    ("expression", "result"),
    [
        ("0.1 + 0.2", "0.3"),
        ("(1,800 + 640) * 1.1", "2684"),
        ("２×３÷４", "1.5"),
        ("2 ** 100", "1267650600228229401496703205376"),
        ("2^-2", "0.25"),
        ("-7 // 2 + 7 % 4", "-1"),
        ("9 ** 0.5", "3"),
        ("1/3", "1/3 ≈ 0.333333333333333333333"),
        ('{"expression": "6 * 7"}', "42"),
    ],
)
def test_results_are_exact(expression, result):
    assert run(expression).text == result


def test_an_irrational_result_is_marked_as_rounded():
    assert run("2 ** 0.5").text == "≈ 1.4142135623731"


@pytest.mark.parametrize(
    ("expression", "code"),
    [
        ("1 / (2 - 2)", "division_by_zero"),
        ("0 ** -1", "division_by_zero"),
        ("9 ** 9 ** 9", "too_large"),
        ("1e999999999", "too_large"),
        ("(" * 600 + "1" + ")" * 600, "too_large"),
        ("__import__('os')", "invalid_expression"),
        ("'a' * 3", "invalid_expression"),
        ("(-8) ** 0.5", "invalid_expression"),
        ("", "invalid_expression"),
    ],
)
def test_errors_are_observations(expression, code):
    assert run(expression).code == code
