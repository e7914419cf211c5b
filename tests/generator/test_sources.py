"""Which PAPI is used, and where the generated tree will look for it."""

import shutil
import sysconfig

import pytest

from papigen import locate, snapshot, sources
from papigen.errors import InputError
from papigen.model import Location


@pytest.fixture
def prefix(tiny_header, tmp_path):
    """Makes an installation of a made-up release, with its library in the given folder."""

    def install(release, library="lib/libpapi.so.1"):
        root = tmp_path / f"papi {release}"
        tiny_header(release=release, folder=root / "include")
        (root / library).parent.mkdir(parents=True, exist_ok=True)
        (root / library).touch()
        return root

    return install


@pytest.mark.parametrize("part", ["", "include", "include/papi.h", "lib/../include"])
def test_each_way_of_naming_an_installation(prefix, part, monkeypatch):
    root = prefix("9.1")
    monkeypatch.chdir(root.parent)
    resolved = sources.resolve([f"{root.name}/{part}"])
    assert resolved.model.releases == ("9.1",)
    assert resolved.location == Location(root / "include/papi.h", root / "lib")
    assert resolved.notes == ()


@pytest.mark.parametrize("folder", ["lib64", f"lib/{sysconfig.get_config_var('MULTIARCH')}"])
def test_other_library_folders(prefix, folder):
    root = prefix("9.1", f"{folder}/libpapi.so")
    assert sources.resolve([str(root)]).location.library_dir == root / folder


def test_a_header_without_a_library_is_reported(tiny_header):
    header = tiny_header()
    resolved = sources.resolve([str(header)])
    assert resolved.location == Location(header)
    assert "no libpapi.so was found" in resolved.notes[0]


def test_a_static_library_does_not_give_way_to_the_systems(prefix):
    root = prefix("9.1", "lib/libpapi.a")
    resolved = sources.resolve([str(root)])
    assert resolved.location.library_dir == root / "lib"
    assert "only a static libpapi" in resolved.notes[0]


def test_snapshots_and_merges_have_no_location(prefix):
    assert sources.resolve(["7.0"]).location == Location()
    assert sources.resolve([str(prefix("9.1")), str(prefix("9.2"))]).location == Location()


def test_the_compilers_own_header_needs_no_location(prefix, monkeypatch):
    root = prefix("9.1")
    monkeypatch.setenv("CC", f"cc -isystem '{root}/include'")
    assert sources.resolve([str(root)]).location == Location()


def test_the_order_of_search(prefix, monkeypatch, tmp_path):
    if not shutil.which("pkg-config"):
        pytest.skip("pkg-config is not installed")
    monkeypatch.delenv("PAPI_DIR", raising=False)
    monkeypatch.delenv("PKG_CONFIG_PATH", raising=False)
    monkeypatch.setenv("PKG_CONFIG_LIBDIR", str(tmp_path))
    on_path = prefix("9.1")
    monkeypatch.setenv("CPATH", str(on_path / "include"))
    assert sources.resolve([]).location.library_dir == on_path / "lib"

    include = str(prefix("9.2") / "include").replace(" ", "\\ ")
    (tmp_path / "papi.pc").write_text(
        f"includedir={include}\nName: p\nDescription: p\nVersion: 9\n"
    )
    assert sources.resolve([]).model.releases == ("9.2",)

    monkeypatch.setenv("PAPI_DIR", str(prefix("9.3")))
    assert sources.resolve([]).model.releases == ("9.3",)
    assert sources.resolve([str(prefix("9.4"))]).model.releases == ("9.4",)


def test_a_wrong_papi_dir_is_an_error(monkeypatch, tmp_path):
    monkeypatch.setenv("PAPI_DIR", str(tmp_path))
    with pytest.raises(InputError, match="PAPI_DIR names this folder"):
        sources.resolve([])


def test_with_no_papi_the_snapshots_are_used_and_named(monkeypatch, papigen):
    monkeypatch.setattr(locate, "installed_header", lambda: None)
    known = tuple(snapshot.bundled())
    resolved = sources.resolve([])
    assert resolved.model.releases == known
    assert f"bundled snapshots of PAPI {', '.join(known)}" in resolved.notes[0]
    assert f"bundled snapshot of PAPI {known[-1]}" in papigen("inspect", "--json").err


def test_one_release_twice_is_fine_only_if_both_agree(tiny_header):
    assert sources.resolve(["7.0", "7.0"]).model == sources.load("7.0").model
    with pytest.raises(InputError, match=r"are both PAPI 7\.0, and they differ"):
        sources.resolve(["7.0", str(tiny_header())])
