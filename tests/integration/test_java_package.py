"""Builds papi.jar as a user does, installs it into a local Maven repository, and counts from it."""

import json
import platform
import re
import shutil
import sys
import zipfile
from pathlib import Path

import pytest
from outside import ROOT, run
from region_programs import posed

from papigen import __version__

PROGRAM = Path(__file__).with_name("packages") / "Faults.java"


@pytest.fixture(scope="module")
def script(tmp_path_factory):
    tree = tmp_path_factory.mktemp("java") / "my trée"
    generate = ["-m", "papigen", "generate", "--lang=java", f"--out={tree}"]
    run(sys.executable, *generate, PYTHONPATH=ROOT / "generator")
    return tree / "bindings/java/build.sh"


@pytest.fixture(scope="module")
def package(script, tmp_path_factory):
    folder = tmp_path_factory.mktemp("package")
    assert run("sh", script, "--package", "out", cwd=folder) == ""
    return folder / "out"


@pytest.fixture(scope="module")
def installed(package, tmp_path_factory):
    """The artifact's folder in a new local repository."""
    if not shutil.which("mvn"):
        pytest.skip("Maven is not installed")
    repository = tmp_path_factory.mktemp("repository")
    install = ["install:install-file", "-Dfile=papi.jar", "-DpomFile=papi.pom"]
    extras = ["-Dsources=papi-sources.jar", "-Djavadoc=papi-javadoc.jar"]
    run("mvn", "--batch-mode", f"-Dmaven.repo.local={repository}", *install, *extras, cwd=package)
    return repository / "papigen/papi" / __version__


def assert_counts_1000_faults(printed):
    assert 1000 <= int(printed) <= 1050


def test_maven_installs_the_jar_with_its_pom_sources_and_javadoc(installed):
    stem = f"papi-{__version__}"
    assert "http" not in (installed / f"{stem}.pom").read_text()
    sources = zipfile.ZipFile(installed / f"{stem}-sources.jar").namelist()
    assert {"papi/EventSet.java", "papi/Wrapper.java", "papi/Event.java"} <= set(sources)
    page = zipfile.ZipFile(installed / f"{stem}-javadoc.jar").read("papi/EventSet.html").decode()
    assert "readTs" in page  # which it inherits


def test_the_binding_builds_without_the_layer_for_papi_java(script, tmp_path):
    sources = [*script.parent.glob("src/papi/*.java"), *script.parent.glob("generated/papi/*.java")]
    run("javac", "-encoding", "UTF-8", "-d", tmp_path, *sources)
    assert (tmp_path / "papi/EventSet.class").exists()
    assert not (tmp_path / "papi/Wrapper.class").exists()


def test_counting_on_the_class_path(installed):
    jar = installed / f"papi-{__version__}.jar"
    assert_counts_1000_faults(
        run("java", "--enable-native-access=ALL-UNNAMED", "-cp", jar, PROGRAM)
    )


@pytest.fixture(scope="module")
def jmh(script, package, installed, tmp_path_factory):
    """Runs JMH from Maven with those options, in a project that depends on papi-jmh."""
    project = tmp_path_factory.mktemp("jmh") / "project"
    shutil.copytree(PROGRAM.parents[1] / "harnesses/jmh", project)
    shutil.copy(package / "papi.jar", project)
    run("sh", script.with_name("jmh") / "build.sh", project)
    support = ROOT / "tests/support"
    sources = [f"-I{support}", support / "pages.c", "touch.c"]
    run("cc", "-shared", "-fPIC", *sources, "-o", "touch.so", cwd=project)
    maven = ["mvn", "-B", "-q", f"-Dmaven.repo.local={installed.parents[2]}"]
    maven += [f"-Dpapi.version={__version__}"]
    install = ["install:install-file", "-Dfile=papi-jmh.jar", "-DpomFile=papi-jmh.pom"]
    run(*maven, *install, cwd=project)
    run(*maven, "compiler:compile", cwd=project)

    def run_jmh(options, status=0, **variables):
        options += f" -f 1 -wi 2 -w 1s -i 2 -r 1s -jvmArgs -Dpages={project}/touch.so"
        printed = run(
            *maven,
            "exec:exec",
            f"-Djmh={options} -rf json -rff result.json",
            cwd=project,
            status=status,
            JAVA_TOOL_OPTIONS="-Djmh.ignoreLock=true",
            **variables,
        )
        return printed if status else json.loads((project / "result.json").read_text())

    return run_jmh


@pytest.mark.parametrize(("threads", "events"), [(1, "page-faults,task-clock"), (2, "@os")])
def test_jmh_counts_100_faults_for_100_pages_in_each_iteration(jmh, threads, events):
    [result] = jmh(f"-t {threads} -prof papi.jmh.PapiProfiler:events={events}")
    [iterations] = result["secondaryMetrics"]["page-faults"]["rawData"]
    assert len(iterations) == 2
    assert all(100 <= faults <= 102 for faults in iterations), iterations
    assert result["secondaryMetrics"]["task-clock"]["scoreUnit"] == "ns/op"
    if events == "@os":
        rates, cpus, clocks = (
            result["secondaryMetrics"][name]["rawData"][0]
            for name in ("faults_per_s", "cpus", "task-clock")
        )
        assert rates[0] / cpus[0] == pytest.approx(1e9 * iterations[0] / clocks[0])


def test_jmh_gives_the_metrics_of_sockets(jmh):
    options = "-prof papi.jmh.PapiProfiler:events=@memory,@energy"
    [result] = jmh(options, **posed("skylake"), POSED_CLOCK=1)
    figures = result["secondaryMetrics"]
    units = [figures[name]["scoreUnit"] for name in ("read_bytes", "package_uj", "package_watts")]
    assert units == ["bytes/op", "uJ/op", "#"]
    read, written, both, read_rate, rate = (
        figures[name]["rawData"][0][0]
        for name in (
            "read_bytes",
            "write_bytes",
            "memory_bytes",
            "read_gb_per_s",
            "memory_gb_per_s",
        )
    )
    assert read > 0
    assert (both, rate) == pytest.approx((read + written, read_rate * both / read))


def test_jmh_refuses_an_unknown_event_before_it_runs(jmh):
    printed = jmh("-prof papi.jmh.PapiProfiler:events=page-falts", status=1)
    assert "cannot count page-falts" in printed


def test_counting_on_the_module_path(installed, tmp_path):
    # Under another file name, the module's name can only come from inside the jar.
    jar = shutil.copy(installed / f"papi-{__version__}.jar", tmp_path / "renamed.jar")
    (tmp_path / "module-info.java").write_text("module app { requires papi; }")
    (tmp_path / "Faults.java").write_text("package app;\n" + PROGRAM.read_text())
    run("javac", "-p", jar, "-d", "app", "module-info.java", "Faults.java", cwd=tmp_path)
    java = ["java", "--enable-native-access=papi", "-p", f"{jar}:app"]
    assert_counts_1000_faults(run(*java, "-m", "app/app.Faults", cwd=tmp_path))
    assert "libpapi.so" in run(*java, "-m", "papi", "doctor", cwd=tmp_path)


def test_a_relocated_jar_counts_or_says_what_it_lacks(package, tmp_path):
    def relocate(source):
        return re.sub(r"\b(package|import|import static) papi\b", r"\1 shaded.papi", source)

    with zipfile.ZipFile(package / "papi-sources.jar") as sources:
        for name in (name for name in sources.namelist() if name.startswith("papi/")):
            if name.endswith(".java"):
                (tmp_path / Path(name).name).write_text(relocate(sources.read(name).decode()))
    (tmp_path / PROGRAM.name).write_text(relocate(PROGRAM.read_text()))
    run("javac", "-encoding", "UTF-8", "-d", "classes", *tmp_path.glob("*.java"), cwd=tmp_path)
    java = ["java", "--enable-native-access=ALL-UNNAMED", "-cp", tmp_path / "classes", "Faults"]
    assert "move its .so files with them" in run(*java, status=1)
    zipfile.ZipFile(package / "papi.jar").extract("papi/libpapijni.so", tmp_path / "classes/shaded")
    assert_counts_1000_faults(run(*java))


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the cross-compiler is for x86-64 hosts")
def test_one_jar_holds_two_processors(script, tmp_path):
    # This machine's library comes second, so that the jar has to choose.
    run("sh", script, "--also-cc=cc", tmp_path, CC="aarch64-linux-gnu-gcc", PAPI_DIR=None)
    with zipfile.ZipFile(tmp_path / "papi.jar") as jar:
        machines = [jar.read(name)[18] for name in jar.namelist() if name.endswith(".so")]
    assert sorted(machines) == [62, 183]
    java = ["java", "--enable-native-access=ALL-UNNAMED", "-cp", tmp_path / "papi.jar"]
    assert_counts_1000_faults(run(*java, PROGRAM))


@pytest.mark.parametrize(
    ("variable", "complaint"),
    [
        ("PAPI_DIR", "include/papi.h is missing"),
        ("JAVA_HOME", "Set JAVA_HOME"),
        ("CC", "no C compiler"),
    ],
)
def test_a_wrong_setting_fails_and_keeps_the_old_jar(script, package, variable, complaint):
    before = {file: file.read_bytes() for file in package.iterdir()}
    assert complaint in run("sh", script, package, status=1, **{variable: package / "none"})
    assert {file: file.read_bytes() for file in package.iterdir()} == before
