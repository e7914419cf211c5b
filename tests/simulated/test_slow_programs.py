"""The JVM, JMH, pytest and the self-test under the simulator, where each takes long."""

import json
import re
import sys
from pathlib import Path

import pytest
from outside import ROOT, run
from test_simulation import BUILD, PACKAGE, PAPI, SIMULATE, WORK

from papibuild.toolchains import maven_class_path

HERE = Path(__file__).parent
JAVA = ["java", "--enable-native-access=ALL-UNNAMED"]
JAR = BUILD / "java/papi.jar"


@pytest.fixture
def library(tmp_path):
    support = ROOT / "tests/support"
    sources = [f"-I{support}", HERE / "native.c", support / "instructions.c"]
    run("cc", "-shared", "-fPIC", *sources, "-o", tmp_path / "native.so")
    return tmp_path / "native.so"


def test_java_counts_known_work(library, tmp_path):
    run("javac", "-cp", JAR, "-d", tmp_path, HERE / "Counted.java")
    printed = run(*SIMULATE, *JAVA, "-cp", f"{JAR}:{tmp_path}", "Counted", library, **PACKAGE)
    counts = {name: int(count) for name, count in re.findall(r"^(\w+) (\d+)$", printed, re.M)}
    assert counts["more"] == pytest.approx(WORK, abs=1000)
    assert counts["misses"] == pytest.approx(counts["lines"], rel=0.1)
    assert counts["cycles"] > 10 * counts["misses"]
    assert printed.splitlines()[-1].startswith("Callgrind")


def test_jmh_marks_its_results(library, tmp_path):
    jmh = maven_class_path(ROOT / "benchmarks/java/pom.xml", BUILD / "jmh.classpath")
    class_path = ["-cp", f"{JAR}:{JAR.with_name('papi-jmh.jar')}:{jmh}:{tmp_path}"]
    source = ROOT / "tests/integration/harnesses/jmh/src/main/java/bench/Touch.java"
    run("javac", *class_path, "-processorpath", jmh, "-d", tmp_path, source)
    options = "-f 0 -wi 1 -w 1s -i 1 -r 1s -rf json -rff result.json"
    command = [*JAVA, *class_path, f"-Dpages={library}", "-Djmh.ignoreLock=true"]
    command += ["org.openjdk.jmh.Main", *options.split()]
    command += ["-prof", "papi.jmh.PapiProfiler:events=instructions"]
    assert "# papi: counts are simulated" in run(*SIMULATE, *command, cwd=tmp_path, **PACKAGE)
    [result] = json.loads((tmp_path / "result.json").read_text())
    assert result["secondaryMetrics"].keys() == {"simulated-instructions"}
    assert 100_000 <= result["secondaryMetrics"]["simulated-instructions"]["score"] < 130_000


def test_pytest_gates_on_one_call(tmp_path):
    (tmp_path / "test_work.py").write_text(
        "import json, os\n"
        "def test_parse(counters):\n"
        "    text = json.dumps([{'key': [i, str(i)]} for i in range(int(os.environ['ITEMS']))])\n"
        "    counters(json.loads, text)\n"
    )
    command = [*SIMULATE, sys.executable, "-m", "pytest", "-p", "papi.pytest_plugin"]
    command += ["--assert=plain", "--papi-repeats=1", "--papi-events=instructions"]
    settings = {"cwd": tmp_path, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": 1, **PACKAGE}
    printed = run(*command, "--papi-save=base.json", ITEMS=1000, **settings)
    assert "simulated (Callgrind" in printed.partition("counts for one call")[2]
    assert "wall_ns" not in printed
    gate = ["--papi-compare=base.json", "--papi-fail-over=instructions=1%"]
    assert "FAILED" in run(*command, *gate, status=1, ITEMS=1020, **settings)


def test_the_self_tests_loops_give_their_answers():
    printed = run(*SIMULATE, *PAPI, "selftest", "--json", **PACKAGE)
    record = json.loads(printed[printed.index("{") :])
    results = {check["name"]: check["result"] for check in record["checks"]}
    assert "Callgrind" in record["simulated"]
    assert results["task clock"] == "not available"
    for name in [
        *("instructions", "conditional mispredictions", "indirect mispredictions"),
        *("level 1 misses", "no level 1 misses", "last level misses", "no last level misses"),
    ]:
        assert results[name] == "pass", printed
