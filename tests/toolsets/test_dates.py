import json
from datetime import date

import pytest

from react_agent.toolsets.dates import dates_tool
from tests.fakes.calling import with_text

run = with_text(dates_tool(None, today=lambda: date(2025, 2, 28)))


@pytest.mark.parametrize(
    ("text", "gap"),
    [
        ('{"date": "1938-10-22", "to": "1961-06-09"}', (22, 7, 18)),
        ('{"to": "June 9, 1961", "from": "22 October 1938"}', (22, 7, 18)),
        ("昭和13年10月22日から１９６１年６月９日まで", (22, 7, 18)),
        ('{"date": "2000-03-01"}', (24, 11, 27)),
        ('{"date": "2000-02-29", "to": "today"}', (25, 0, 0)),
        ("令和元年五月一日", (5, 9, 27)),
    ],
)
def test_differences_and_ages(text, gap):
    result = json.loads(run(text).text)
    assert (result["years"], result["months"], result["days"]) == gap


@pytest.mark.parametrize(
    ("text", "moved"),
    [
        ('{"date": "2024-01-31", "months": 1}', "2024-02-29"),
        ('{"date": "2024-02-29", "years": 1}', "2025-02-28"),
        ('{"date": "2024-03-31", "months": -1, "days": "1"}', "2024-03-01"),
        ('{"date": "2024-03-31", "years": 0, "days": 1}', "2024-04-01"),
        ("2023年2月7日の3か月前", "2022-11-07"),
        ("today + 10 days", "2025-03-10"),
    ],
)
def test_a_date_moved(text, moved):
    assert json.loads(run(text).text) == {"date": moved}


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("03/04/2020", "ambiguous_date"),
        ("01-02-03", "ambiguous_date"),
        ("2023-02-29", "invalid_date"),
        ("2023-02", "invalid_date"),
        ('{"date": "2023-02-01", "years": 99999}', "invalid_date"),
        ('{"date": "2023-02-01", "months": 1.5}', "invalid_date"),
        ("soon", "invalid_date"),
    ],
)
def test_unclear_dates_are_refused(text, code):
    assert run(text).code == code
