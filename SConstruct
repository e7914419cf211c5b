"""What depends on what. The steps themselves are in site_scons/papibuild."""

import os

from SCons.Script import ARGUMENTS, Default, Help, SetOption

from papibuild import (
    arm,
    compat,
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

Help("""\
Usage: ./sconsw [TARGET...] [papi=PREFIX] [build=DIR] [tree=DIR]

  (none)                  generate from papi.h; build c, go, java and python (each a target too)
  jmh                     build papi-jmh.jar too, for which Maven fetches JMH
  demo                    run a short example in each language
  test                    all of test-c, test-go, test-java, test-python, test-generator and
                          test-integration, then test-unknown-cpu and test-libpapi-engine
  test-arm [only=A,B]     cross-compile for aarch64, and test on an emulated PMU
  test-install            the slow tests, which build and install packages in each documented way
  test-components         build a libpapi with io, net, powercap and appio, and test against it
  lint, format            check the source, or lay it out
  matrix [releases=A,B]   build once with no papi.h, and test on each real PAPI release
  compat                  compare the interfaces and file formats with the release's
  bench [rows=A,B]        measure each binding against raw libpapi
  install prefix=DIR      install the C library, papi.jar and the papi command
  regenerate              rewrite the committed generated files from the snapshots
  add-release papi=PREFIX snapshot that release, then regenerate

  papi=PREFIX             the PAPI to use (default: $PAPI_DIR, else the system's)
  build=DIR               where results go (default: build)
  tree=DIR                build this tree instead of generating one; . is the committed tree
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
graph.product("jmh", products.jmh_jar, layout.jmh_files, java, part["java"])
Default("c", "go", "java", "python")

helpers = sorted(ROOT.glob("tests/support/*.[ch]"))
support = graph.product(
    "support", products.support, products.support_libraries(layout), part["c"], helpers
)
everything = [c, go, java, python, support]

c_test_sources = sorted(ROOT.glob("tests/c/*.[ch]"))
c_tests = [
    graph.product(
        f"c-tests-{variant.name}",
        variant.build,
        variant.programs(layout),
        c,
        part["c"],
        c_test_sources,
        helpers,
    )
    for variant in sanitizers.VARIANTS
]

graph.task("test", suites.run_tests, everything, c_tests)
graph.task("test-c", suites.runner("c"), c, support, c_tests)
graph.task("test-go", suites.runner("go"), c, go, support)
graph.task("test-java", suites.runner("java"), c, java, support)
graph.task("test-python", suites.runner("python"), c, python, support)
graph.task("test-generator", suites.runner("generator"), part["c"])
graph.task("test-integration", suites.runner("integration"), everything)
graph.task("test-install", suites.run_installs, part["c"])
graph.task("test-unknown-cpu", suites.runner("unknown-cpu"), everything, c_tests[0])
graph.task("test-libpapi-engine", suites.runner("libpapi-engine"), everything)
graph.task("test-components", components.check, python, support)
graph.task("test-arm", lambda layout: arm.check(layout, ARGUMENTS.get("only")))

graph.task("demo", demo.run_examples, c, go, java, python)
graph.task("bench", lambda layout: demo.run_benchmarks(layout, ARGUMENTS.get("rows")), everything)
graph.task("lint", lint.check, list(part.values()))
graph.task("format", lint.reformat)
graph.task("matrix", lambda layout: matrix.check(layout, ARGUMENTS.get("releases")))
graph.task("compat", compat.check)
graph.task("install", lambda layout: products.install(layout, graph.prefix), c, java, python)
graph.task("regenerate", lambda _: tree.regenerate())
graph.task("add-release", tree.add_release)
