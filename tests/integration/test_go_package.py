"""Uses the Go binding outside the checkout in each documented way."""

import re
import shutil
import sys
import zipfile
from pathlib import Path

import pytest
from outside import ROOT, run

PROGRAM = Path(__file__).with_name("packages") / "faults.go"
HOME = "example.test/team/papigen"
DEBIAN_GO = Path("/usr/lib/go-1.19/bin/go")


def generate(out, *options):
    command = [sys.executable, "-m", "papigen", "generate", "--lang", "go", "--out", out, *options]
    run(*command, PYTHONPATH=ROOT / "generator")
    return out


def new_module(folder, library="papigen"):
    folder.mkdir()
    (folder / "go.mod").write_text("module user\n\ngo 1.19\n")
    (folder / "older").mkdir()
    for name, source in ("main.go", PROGRAM), ("older/main.go", PROGRAM.with_name("gopapi.go")):
        (folder / name).write_text(source.read_text().replace('"papigen/', f'"{library}/'))
    return folder


def replace_with(tree, module):
    run("go", "mod", "edit", "-require=papigen@v0.0.0", f"-replace=papigen={tree}", cwd=module)


def assert_builds_and_counts(module, go="go", **variables):
    run(go, "build", "-o", "program", cwd=module, **{"GOPROXY": "off", **variables})
    assert 1000 <= int(run(module / "program", cwd="/").split()[-1]) <= 1050
    older = run(go, "run", "./older", cwd=module, **{"GOPROXY": "off", **variables})
    assert older.split() == ["<nil>", "1", "<nil>"]


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    return generate(tmp_path_factory.mktemp("go") / "my trée")


def test_go_build_through_a_replace(tree, tmp_path):
    module = new_module(tmp_path / "user")
    replace_with(tree, module)
    assert_builds_and_counts(module)


@pytest.mark.skipif(not DEBIAN_GO.exists(), reason="Debian's golang-1.19-go is not installed")
def test_the_oldest_go_counts_without_allocating(tree, tmp_path):
    modfile = shutil.copy(ROOT / "tests/go/go.mod", tmp_path)
    run("go", "mod", "edit", f"-replace=papigen={tree}", modfile)
    command = [DEBIAN_GO, "test", f"-modfile={modfile}", "-v", "-run=Counting|NoAllocations"]
    assert "--- PASS: TestNoAllocations" in run(*command, cwd=ROOT / "tests/go", GOROOT=None)


@pytest.fixture
def shipped(tree, tmp_path):
    module = new_module(tmp_path / "user")
    shutil.copy(PROGRAM.with_name("shipped.go"), module / "main.go")
    replace_with(tree, module)
    return module


@pytest.mark.parametrize(
    ("flags", "cgo", "reason"),
    [
        ([], 0, "built without it"),
        (["-ldflags=-linkmode external -extldflags -static"], 1, "linked statically"),
    ],
)
def test_a_program_that_cannot_count_runs_and_says_why(shipped, flags, cgo, reason):
    run("go", "build", *flags, "-o", "program", cwd=shipped, CGO_ENABLED=cgo)
    regions, measure = run(shipped / "program").splitlines()
    assert regions == "false <nil> <nil> <nil> PAPI_TOT_CYC"
    assert measure.startswith("true ")
    assert reason in measure


def test_a_mac_with_cgo_compiles_no_c(shipped):
    listing = ["go", "list", "-deps", "-f={{if not .Standard}}{{.CgoFiles}}{{.CFiles}}{{end}}"]
    assert set(run(*listing, cwd=shipped, GOOS="darwin", CGO_ENABLED=1).split()) == {"[][]"}


def test_the_stubs_have_the_whole_api(tree):
    def declarations(cgo):
        manual = run("go", "doc", "-all", "./bindings/go/papi", cwd=tree, CGO_ENABLED=cgo)
        return re.findall(r"^(?:func|type|var|\t[A-Z])[^=\n]*", manual, re.MULTILINE)

    assert len(declarations(1)) > 600
    assert declarations(0) == declarations(1)


def test_go_mod_vendor(tree, tmp_path):
    module = new_module(tmp_path / "user")
    copy = shutil.copytree(tree, tmp_path / "tree")
    replace_with(copy, module)
    run("go", "mod", "vendor", cwd=module, GOPROXY="off")
    shutil.rmtree(copy)
    assert_builds_and_counts(module)


def test_go_get_once_the_module_has_a_home(tmp_path):
    tree = generate(tmp_path / "tree", "--go-module", HOME)
    versions = tmp_path / "proxy" / HOME / "@v"
    versions.mkdir(parents=True)
    (versions / "list").write_text("v1.0.0\n")
    (versions / "v1.0.0.info").write_text('{"Version": "v1.0.0"}')
    shutil.copy(tree / "go.mod", versions / "v1.0.0.mod")
    with zipfile.ZipFile(versions / "v1.0.0.zip", "w") as archive:
        for file in filter(Path.is_file, tree.rglob("*")):
            archive.write(file, f"{HOME}@v1.0.0/{file.relative_to(tree)}")
    shutil.rmtree(tree)

    module = new_module(tmp_path / "user", HOME)
    settings = {
        "GOPROXY": (tmp_path / "proxy").as_uri(),
        "GONOPROXY": "none",
        "GOSUMDB": "off",
        "GOMODCACHE": tmp_path / "modules",
        "GOFLAGS": "-modcacherw",
    }
    run("go", "get", f"{HOME}/bindings/go/papi", cwd=module, **settings)
    assert_builds_and_counts(module, **settings)
