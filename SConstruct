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
from papibuild.install import install
from papibuild.languages import LANGUAGES, java
from papibuild.layout import ROOT

Help(f"""\
Usage: ./sconsw [TARGET...] [papi=PREFIX] [build=DIR] [tree=DIR]

  (none)                  generate from papi.h, and build every language
  LANGUAGE                build one of c, {", ".join(LANGUAGES)}
  jmh                     build papi-jmh.jar too, for which Maven fetches JMH
  demo                    run a short example in each language
  test                    all of test-LANGUAGE, test-generator and test-integration,
                          then test-unknown-cpu and test-libpapi-engine
  test-arm [only=A,B]     cross-compile for aarch64, and test on an emulated PMU
  test-install            the slow tests, which build and install packages in each documented way
  test-simulated          the slow tests of the simulator: the JVM, JMH, pytest and the self-test
  test-components         build an old and the newest libpapi with more components, and test them
  lint, format            check the source, or lay it out
  matrix [releases=A,B]   build once with no papi.h, and test on real PAPIs and Pythons
  compat                  check the release's documented programs, and open its files
  record-release          record a new release for compat
  bench [rows=A,B]        measure each binding against raw libpapi
  install prefix=DIR      install the C library, the papi command and the languages' packages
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
packages, compiled_tests = {}, {}
for name, language in LANGUAGES.items():
    core = [part["c"], c if language.links_library else []]
    packages[name] = graph.language_product(name, name, language.package, core, part[name])
    if tests := language.compiled_tests:
        compiled_tests[name] = graph.language_product(f"{name}-tests", name, tests, packages[name])
python = packages["python"]
jmh = graph.product("jmh", java.jmh_jar, java.jmh_files(layout), packages["java"], part["java"])
buildable = [language for language in LANGUAGES.values() if not language.obstacle()]
Default("c", *(language.name for language in buildable))

helpers = [*sorted(ROOT.glob("tests/support/*.[ch]")), products.POSED_CPUS]
support = graph.product(
    "support", products.support, products.support_libraries(layout), part["c"], helpers
)
everything = [c, *packages.values(), support]
with_tests = [everything, *compiled_tests.values()]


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

suite("test", suites.ALL, with_tests, plain_c_tests, chosen_c_tests)
suite("test-c", ["c"], support, chosen_c_tests)
for name, package in packages.items():
    library = c if name == "python" else []  # some of its tests run C programs
    suite(f"test-{name}", [name], library, package, compiled_tests.get(name, []), support)
suite("test-generator", ["generator"], part["c"])
suite("test-integration", ["integration"], everything)
suite("test-install", suites.INSTALLS, part["c"], support)
suite("test-simulated", ["simulated"], jmh, python)
suite("compat", ["compat"], everything)
suite("test-unknown-cpu", ["unknown-cpu"], with_tests, plain_c_tests)
suite("test-libpapi-engine", ["libpapi-engine"], with_tests)
graph.task("test-components", components.check, python, support)
graph.task("test-arm", lambda layout: arm.check(layout, ARGUMENTS.get("only")))

graph.task("demo", demo.run_examples, c, *packages.values())
graph.task("bench", lambda layout: demo.run_benchmarks(layout, ARGUMENTS.get("rows")), everything)
linking = [packages[name] for name, language in LANGUAGES.items() if language.links_library]
graph.task("lint", lint.check, list(part.values()), linking)  # they ask the library for constants
graph.task("format", lint.reformat)
graph.task("matrix", lambda layout: matrix.check(layout, ARGUMENTS.get("releases")))
graph.task("record-release", suites.record_release, everything)
installed = [c, *(packages[language.name] for language in buildable if language.install)]
graph.task("install", lambda layout: install(layout, graph.prefix), installed)
graph.task("regenerate", lambda _: tree.regenerate())
graph.task("add-release", tree.add_release)
