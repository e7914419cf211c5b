"""only= runs the tests that it names, and is an error where it names none."""

import pytest
from region_programs import BUILD, TREE

from papibuild import sanitizers, suites
from papibuild.commands import BuildError
from papibuild.languages import LANGUAGES
from papibuild.layout import Layout

LAYOUT = Layout(BUILD, given_tree=TREE)


def test_c_takes_a_whole_program_or_single_tests():
    chosen = sanitizers.chosen_tests(["test_fork", "holds_on_an_unknown_cpu"])
    assert {source.stem: arguments for source, arguments in chosen.items()} == {
        "test_fork": [],
        "test_scenarios": ["--only", "every_scenario_holds_on_an_unknown_cpu"],
    }


def test_go_runs_just_the_named_test():
    def show(command, env, cwd):
        return " ".join(command)

    printed = LANGUAGES["go"].test(suites.Suites(LAYOUT, execute=show, only=["DoubledLoop"]))
    assert " -run=^(TestCountingTheInstructionsOfADoubledLoop)$ " in printed


def test_a_name_must_be_in_one_of_the_suites(capfd):
    def run(name):
        suites.runner(["c", "go", "generator/test_diff.py"], [name], [sanitizers.PLAIN])(LAYOUT)

    run("test_diff.py")
    assert capfd.readouterr().out.count("skipped: no test of that name") == 2
    with pytest.raises(BuildError, match="no test has misspelt in its name"):
        run("misspelt")
