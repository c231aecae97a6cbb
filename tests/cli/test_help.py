"""The groups in --help, and the options that each command takes."""

import re


def sections(text):
    return re.findall(r"(?m)^(\S.*):$", text)


def test_commands_and_options_come_in_groups(cli):
    groups = ["Ask", "Books, with no model", "Experiments", "Set-up"]
    assert sections(cli("--help").out) == ["Options", *groups]
    groups = ["Arguments", "Options", "Model and prompt", "Tools", "The run"]
    assert sections(cli("ask", "--help").out) == groups


def test_each_command_s_help_opens_with_its_summary_in_the_list(cli):
    commands = cli("--help").out.partition("\nAsk:")[2]
    summaries = re.findall(r"(?m)^  ([a-z-]+) +(.*)", commands)
    assert len(summaries) == 15
    for name, summary in summaries:
        assert summary in " ".join(cli(name, "--help").out.split())


def test_a_command_refuses_an_option_that_it_would_not_use(cli):
    assert cli("tools", "math", "--only", "math").status == 0
    assert cli("tools", "math", "--temperature", 1).status == 2


def test_dump_prompt_takes_any_line_of_ask_and_lists_what_matters(cli):
    assert cli("dump-prompt", "?", "--temperature", 1, "--no-guide").status == 0
    assert "--temperature" not in cli("dump-prompt", "--help").out
