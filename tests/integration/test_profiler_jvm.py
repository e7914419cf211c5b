"""`papi profile` on Java programs that were started with no flag for it."""

import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from profiling import build_java, load, run

SCRIPT = ["sh", "-c", '"$@"; exit $?', "sh"]
# Compiling in the foreground keeps a busy machine from running it all in the interpreter.
OWN_FRAMES = ["-Xbatch", "-XX:-Inline"]


@pytest.fixture(scope="module")
def java(tmp_path_factory):
    source = Path(__file__).with_name("stacks") / "Plain.java"
    launcher, _, *rest = build_java(tmp_path_factory.mktemp("plain"), source)
    version = subprocess.run([launcher, "--version"], capture_output=True, text=True, check=True)
    if int(re.search(r"\d+", version.stdout)[0]) < 16:
        pytest.skip("a JVM writes a perf map only from release 16")
    return lambda *options, rounds=0: [launcher, *options, *rest, str(rounds)]


def profile(folder, command, *options, status=0, **variables):
    words = [sys.executable, "-m", "papi", "profile", "-orun.profile", *options, "--", *command]
    environment = {**os.environ, **variables}
    done = subprocess.run(
        words, cwd=folder, env=environment, capture_output=True, text=True, check=False
    )
    assert done.returncode == status, done.stderr
    return done


def map_of(done):
    return Path(f"/tmp/perf-{done.stdout.split()[0]}.map")


@pytest.mark.parametrize("before", [[], SCRIPT])
def test_compiled_methods_and_their_callers_are_named(tmp_path, java, before):
    done = profile(tmp_path, [*before, *java(*OWN_FRAMES, rounds=200_000)])
    assert not map_of(done).exists()
    assert [path.name for path in tmp_path.iterdir()] == ["run.profile"]
    assert "Java" not in "".join(load(tmp_path).warnings())
    load(tmp_path).write_collapsed(tmp_path / "run.folded")
    text = (tmp_path / "run.folded").read_text()

    def samples(pattern):
        return sum(map(int, re.findall(rf"(?m){pattern};Plain\.hot (\d+)$", text)))

    assert samples(r"Plain\.caller;Plain\$\$Lambda(?:\$\d+)?\.applyAsLong") > 0.9 * samples("") > 90


def test_a_jvm_with_no_samples_leaves_no_map(tmp_path, java):
    assert not map_of(profile(tmp_path, java(), "-epage-faults", "-c2000000000")).exists()


@pytest.mark.parametrize("variable", ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"])
def test_the_users_own_options_win(tmp_path, java, variable):
    options = '-Dword="a b" -XX:-PreserveFramePointer'
    done = profile(tmp_path, java(), **{variable: options})
    assert re.fullmatch(r"\d+ a b\n", done.stdout)
    assert "-XX:+PreserveFramePointer to get" in done.stderr


def test_a_variable_that_the_jvm_ignores_gives_no_callers(tmp_path, java):
    command = ["env", "-u", "JDK_JAVA_OPTIONS", *java()]
    done = profile(tmp_path, command, JAVA_OPTS="-XX:+PreserveFramePointer")
    assert "-XX:+PreserveFramePointer to get" in done.stderr


def test_the_variable_that_the_jvm_reads_last_wins(tmp_path, java):
    command = java("-XX:+PreserveFramePointer")
    done = profile(tmp_path, command, _JAVA_OPTIONS="-XX:-PreserveFramePointer")
    assert "-XX:+PreserveFramePointer to get" in done.stderr


def test_a_mistyped_option_is_still_refused(tmp_path, java):
    assert "Unrecognized VM option" in profile(tmp_path, java("-XX:+UseG1CG"), status=1).stderr


MAP = "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit -XX:-MethodFlushing"


@pytest.mark.parametrize(
    ("options", "variable"),
    [(MAP, ""), ("@arguments", ""), ("", "-XX:VMOptionsFile=options"), ("@other", "")],
)
def test_a_map_stays_if_the_user_asked_for_it(tmp_path, java, options, variable):
    (tmp_path / "options").write_text(MAP)
    (tmp_path / "arguments").write_text(f'-Dword="a #b" {MAP}\r\n')
    (tmp_path / "other").write_text("-Xmx64m # -XX:-PreserveFramePointer\n")
    done = profile(tmp_path, java(*options.split()), JAVA_TOOL_OPTIONS=variable)
    assert "-XX:+PreserveFramePointer to get" not in done.stderr
    assert map_of(done).exists() == (options != "@other")
    map_of(done).unlink(missing_ok=True)


def test_a_map_stays_with_a_native_agent(tmp_path, java):
    (tmp_path / "agent.c").write_text("int Agent_OnLoad(void) { return 0; }")
    run("cc", "-shared", "-fPIC", "agent.c", "-o", "libagent.so", cwd=tmp_path)
    path = f"{tmp_path}:{os.environ.get('LD_LIBRARY_PATH', '')}"
    map_of(profile(tmp_path, java("-agentlib:agent"), LD_LIBRARY_PATH=path)).unlink()


@pytest.mark.parametrize("main", ["Plain", "-jar plain.jar", "@main"])
def test_the_programs_arguments_are_not_options(tmp_path, java, main):
    *command, folders, _, rounds = java("--add-modules", "java.base")
    folder = folders.rpartition(":")[2]
    with zipfile.ZipFile(tmp_path / "plain.jar", "w") as jar:
        jar.writestr("META-INF/MANIFEST.MF", "Main-Class: Plain\n")
        jar.write(f"{folder}/Plain.class", "Plain.class")
    (tmp_path / "main").write_text('-Dword="a b" # and then\nPlain\n')
    flag, words = "-XX:-PreserveFramePointer", [*main.split(), rounds]
    done = profile(tmp_path, [*command, folder, *words, flag, "@absent"])
    assert "-XX:+PreserveFramePointer to get" not in done.stderr
    assert not map_of(done).exists()
    done = profile(tmp_path, [*command, folder, flag, *words, flag.replace(":-", ":+")])
    assert "-XX:+PreserveFramePointer to get" in done.stderr


def test_a_map_stays_if_a_tool_could_have_asked_for_it(tmp_path, java):
    """jcmd has the JVM start the same thread."""
    map_of(profile(tmp_path, java("-XX:+StartAttachListener"))).unlink()


def test_a_file_of_arguments_can_take_the_callers_away(tmp_path, java):
    (tmp_path / "arguments").write_text("-XX:-PreserveFramePointer\n")
    assert "-XX:+PreserveFramePointer to get" in profile(tmp_path, java("@arguments")).stderr


def test_a_jvm_that_got_no_options_is_explained(tmp_path, java):
    done = profile(tmp_path, ["env", "-u", "JDK_JAVA_OPTIONS", *java()])
    assert "Some Java methods have no names" in done.stderr
