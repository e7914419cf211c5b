"""What depends on what. The steps themselves are in site_scons/papibuild."""

import os
from functools import partial

from SCons.Script import ARGUMENTS, Default, Help, SetOption

from papibuild import (
    arm,
    components,
    demo,
    lint,
    matrix,
    products,
    sanitizers,
    suites,
    tree,
)
from papibuild.graph import Graph
from papibuild.layout import ROOT
from papibuild.toolchains import has_jdk

Help("""\
Usage: ./sconsw [TARGET...] [papi=PREFIX] [build=DIR] [tree=DIR]

  (none)                  generate from papi.h; build c, go, java and python (each a target too)
  jmh                     build papi-jmh.jar too, for which Maven fetches JMH
  demo                    run a short example in each language
  test                    all of test-c, test-go, test-java, test-python, test-generator and
                          test-integration, then test-unknown-cpu and test-libpapi-engine
  test-arm [only=A,B]     cross-compile for aarch64, and test on an emulated PMU
  test-install            the slow tests, which build and install packages in each documented way
  test-simulated          the slow tests of the simulator: the JVM, JMH, pytest and the self-test
  test-components         build a libpapi with io, net, powercap and appio, and test against it
  lint, format            check the source, or lay it out
  matrix [releases=A,B]   build once with no papi.h, and test on each real PAPI release
  compat                  check the release's documented programs, and open its files
  record-release          record a new release for compat
  bench [rows=A,B]        measure each binding against raw libpapi
  install prefix=DIR      install the C library, the papi command and, given a JDK, papi.jar
  regenerate              rewrite the committed generated files from the snapshots
  add-release papi=PREFIX snapshot that release, then regenerate

  papi=PREFIX             the PAPI to use (default: $PAPI_DIR, else the system's)
  build=DIR               where results go (default: build)
  tree=DIR                build this tree instead of generating one; . is the committed tree
  only=A,B                in a test suite, just the tests whose own or file's name contains A or B
  variant=NAME            run the C tests in one build only: plain, asan-ubsan or tsan
""")
SetOption("num_jobs", os.cpu_count() or 1)

graph = Graph(ARGUMENTS)
layout = graph.layout
part = graph.tree_parts()

c = graph.product("c", products.library, [layout.library], part["c"], part["cpp"])
go = graph.product("go", products.go_package, [layout.go_archive], part["c"], part["go"])
java = graph.product("java", products.jars, layout.java_files, part["c"], part["java"])
python = graph.product(
    "python", products.python_package, [layout.python_module], part["c"], part["python"]
)
jmh = graph.product("jmh", products.jmh_jar, layout.jmh_files, java, part["java"])
Default("c", "go", "java", "python")

helpers = [*sorted(ROOT.glob("tests/support/*.[ch]")), products.POSED_CPUS]
support = graph.product(
    "support", products.support, products.support_libraries(layout), part["c"], helpers
)
everything = [c, go, java, python, support]

java_tests = graph.product(
    "java-tests", products.java_tests, [layout.java_tests], java, products.java_test_sources()
)


def c_programs(variant):
    """Declares each C test program, and gives those that only= chooses."""
    name = f"c-tests-{variant.name}"
    inputs = [part["c"], sanitizers.shared_sources(), helpers, [] if variant.flags else c]
    shared = graph.product(name, variant.build_shared, variant.shared_objects(layout), inputs)
    programs = {}
    for source in sanitizers.sources():
        step, file = partial(variant.build_program, source), variant.program(layout, source)
        programs[source] = graph.product(name, step, [file], source, shared, inputs, is_quiet=True)
    return [programs[source] for source in sanitizers.chosen_tests(graph.only)]


def suite(name, suite_names, *inputs):
    graph.task(name, suites.runner(suite_names, graph.only, graph.variants), *inputs)


c_tests = {variant: c_programs(variant) for variant in sanitizers.VARIANTS}
chosen_c_tests = [c_tests[variant] for variant in graph.variants]
plain_c_tests = c_tests[sanitizers.PLAIN]

suite("test", suites.ALL, everything, java_tests, plain_c_tests, chosen_c_tests)
suite("test-c", ["c"], support, chosen_c_tests)
suite("test-go", ["go"], go, support)
suite("test-java", ["java"], java_tests, support)
suite("test-python", ["python"], c, python, support)
suite("test-generator", ["generator"], part["c"])
suite("test-integration", ["integration"], everything)
suite("test-install", suites.INSTALLS, part["c"])
suite("test-simulated", ["simulated"], jmh, python)
suite("compat", ["compat"], everything)
suite("test-unknown-cpu", ["unknown-cpu"], everything, java_tests, plain_c_tests)
suite("test-libpapi-engine", ["libpapi-engine"], everything, java_tests)
graph.task("test-components", components.check, python, support)
graph.task("test-arm", lambda layout: arm.check(layout, ARGUMENTS.get("only")))

graph.task("demo", demo.run_examples, c, go, java, python)
graph.task("bench", lambda layout: demo.run_benchmarks(layout, ARGUMENTS.get("rows")), everything)
graph.task("lint", lint.check, list(part.values()))
graph.task("format", lint.reformat)
graph.task("matrix", lambda layout: matrix.check(layout, ARGUMENTS.get("releases")))
graph.task("record-release", suites.record_release, everything)
installed = [c, python, java if has_jdk() else []]
graph.task("install", lambda layout: products.install(layout, graph.prefix), installed)
graph.task("regenerate", lambda _: tree.regenerate())
graph.task("add-release", tree.add_release)
