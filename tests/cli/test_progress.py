"""The estimate of the time that is left."""

from react_agent.support import progress


def test_the_wait_for_the_first_item_is_not_taken_for_the_pace(monkeypatch):
    pace = progress.Pace()
    monkeypatch.setattr(progress, "monotonic", lambda: 60)
    pace.update(1, 11)
    assert pace.seconds_left is None
    monkeypatch.setattr(progress, "monotonic", lambda: 62)
    pace.update(2, 11)
    assert pace.seconds_left == 18


def test_a_terminal_gets_a_bar_with_the_count(monkeypatch, capsys):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    with progress.progress_bar("Filling") as update:
        update(3, 7)
    out, err = capsys.readouterr()
    assert out == ""
    assert "Filling" in err
    assert "3/7" in err
    assert "/100" not in err
