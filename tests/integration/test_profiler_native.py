"""Names and callers in native programs as people have them: optimised, stripped or contained."""

import lzma
import os
import re
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import papi
import pytest
from profiling import load, may_sample_kernel, run, share

SOURCE = Path(__file__).with_name("stacks") / "ordinary.c"
PROFILE = [sys.executable, "-m", "papi", "profile", "-o", "run.profile"]


def build(folder, *flags, name="app"):
    run("cc", "-O2", "-g", "-fomit-frame-pointer", *flags, SOURCE, "-o", folder / name)
    return folder / name


def need_namespaces():
    if subprocess.run(["unshare", "-rmpf", "true"], check=False).returncode:
        pytest.skip("this user may not create namespaces")


@pytest.mark.parametrize("flags", ["-O2", "-fno-asynchronous-unwind-tables", "-no-pie"])
def test_stacks_are_whole_without_frame_pointers(tmp_path, flags):
    run(*PROFILE, build(tmp_path, flags), cwd=tmp_path)
    assert share(tmp_path, r"^_start;.*;main;grind") > 0.8


@pytest.mark.parametrize("flags", ["-O2", "-fno-asynchronous-unwind-tables -fno-unwind-tables"])
def test_losses_name_a_module_whose_debug_information_was_read(tmp_path, flags):
    build(tmp_path, *flags.split())
    script = "./app; kill -STOP $PPID; ./app; ./app; ./app; kill -CONT $PPID"
    printed = run(*PROFILE, "-c100000", "--", "sh", "-c", script, cwd=tmp_path)
    assert "are [lost]" in printed
    assert (f"debug information of {tmp_path}/app" in printed) == (flags != "-O2")


def test_a_signal_handler_lies_under_what_it_interrupted(tmp_path):
    run(*PROFILE, build(tmp_path), "signal", cwd=tmp_path)
    assert share(tmp_path, r"^_start;.*;main;.*raise;.*;grind") > 0.8


def test_a_stack_deeper_than_the_copy_is_truncated(tmp_path):
    run(*PROFILE, build(tmp_path), "deep", cwd=tmp_path)
    assert share(tmp_path, r"^\[truncated\];(descend;)+grind") > 0.8


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="elsewhere the copy alone is used")
def test_frame_pointers_lead_beyond_the_copy(tmp_path):
    run(*PROFILE, build(tmp_path, "-O0", "-fno-omit-frame-pointer"), "deep", cwd=tmp_path)
    assert share(tmp_path, r";main;(descend;){81}grind") > 0.8


def test_the_kernels_share_lies_under_its_cause(tmp_path):
    if not may_sample_kernel():
        pytest.skip("this user may not sample the kernel")
    run(*PROFILE, build(tmp_path), "kernel", cwd=tmp_path)
    assert load(tmp_path).modules()[0].module == "[kernel]"
    assert share(tmp_path, r";main;in_kernel;") > 0.8
    if any(int(line.split()[0], 16) for line in Path("/proc/kallsyms").read_text().splitlines()):
        assert share(tmp_path, r";in_kernel;.*sys_getrandom") > 0.7
    else:
        assert load(tmp_path).functions()[0].function == "[kernel]"


def test_time_that_is_not_sampled_has_its_size_and_cause(tmp_path):
    program = build(tmp_path)
    run(*PROFILE, "-e", "task-clock:u=1", program, "kernel", cwd=tmp_path)
    said = "".join(load(tmp_path).warnings())
    assert re.search(r"no samples for (9\d|100)% of the time .* qualifiers leave the kernel", said)
    assert "threads ended" not in said
    if may_sample_kernel() and paranoia() == 2:
        need_namespaces()
        run("unshare", "-r", *PROFILE, program, "kernel", cwd=tmp_path)
        assert "this user may not sample the kernel" in "".join(load(tmp_path).warnings())


def test_short_threads_are_a_cause_of_missing_time(tmp_path):
    script = "for i in $(seq 600); do (:); done"
    for event in "task-clock", "task-clock:u=1":
        printed = run(*PROFILE, "-e", event, "-c3000000", "--", "sh", "-c", script, cwd=tmp_path)
        assert "because threads ended or changed CPU within a period" in printed


def test_a_thread_leaves_a_remainder_on_each_cpu(tmp_path):
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("it needs two CPUs")
    script = """if True:
        import os, threading, time
        def hop():
            for turn, cpu in enumerate(sorted(os.sched_getaffinity(0))[:2], 1):
                os.sched_setaffinity(0, {cpu})
                while time.thread_time() < turn * 0.014:
                    pass
        for _ in range(40):
            thread = threading.Thread(target=hop)
            thread.start()
            thread.join()"""
    printed = run(*PROFILE, "-c20000000", "--", sys.executable, "-c", script, cwd=tmp_path)
    assert "because threads ended or changed CPU" in printed
    assert "hypervisor" not in printed


def test_a_32_bit_program_is_told_why_it_has_no_callers(tmp_path):
    if os.uname().machine != "x86_64":
        pytest.skip("the program is for x86")
    (tmp_path / "a.c").write_text("""void _start(void) {
        for (volatile int i = 1 << 25; i--;) {}
        __asm__("int $0x80" : : "a"(1), "b"(0)); }""")
    run("cc", "-m32", "-nostdlib", "-static", "a.c", "-o", "app", cwd=tmp_path)
    if subprocess.run("./app", shell=True, cwd=tmp_path, check=False).returncode:
        pytest.skip("this kernel runs no 32-bit programs")
    printed = run(*PROFILE, "-c100000", "./app", cwd=tmp_path)
    assert "A 32-bit program has no names or callers" in printed
    assert "unreadable" not in printed


def paranoia():
    return int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())


@pytest.mark.parametrize("flags", ["-Wl,-z,lazy", "-Wl,-z,now"])
def test_stubs_and_the_vdso_are_named(tmp_path, flags):
    run(*PROFILE, "-c", "100000", build(tmp_path, flags), "vdso", cwd=tmp_path)
    assert share(tmp_path, r";main;in_vdso;clock_getres@plt$") > 0
    entries = load(tmp_path).functions()
    assert any(each.module == "[vdso]" and "getres" in each.function for each in entries)


def test_mini_debug_info_names_a_stripped_program(tmp_path):
    program, symbols = build(tmp_path), tmp_path / "symbols"
    run("objcopy", "--only-keep-debug", program, symbols)
    run("objcopy", "--strip-debug", symbols)
    symbols.write_bytes(lzma.compress(symbols.read_bytes()))
    run("objcopy", "--strip-all", f"--add-section=.gnu_debugdata={symbols}", program)
    run(*PROFILE, program, cwd=tmp_path)
    assert share(tmp_path, ";main;grind") > 0.8


def test_a_debug_file_is_found_beside_the_program_and_never_asked_for(tmp_path):
    program = build(tmp_path, "-Wl,--build-id")
    run("objcopy", "--only-keep-debug", program, tmp_path / "app.debug")
    run("objcopy", "--strip-all", "--add-gnu-debuglink=app.debug", program, cwd=tmp_path)
    run(*PROFILE, program, cwd=tmp_path)
    assert (load(tmp_path).lines()[0].function, load(tmp_path).lines()[0].file) == (
        "grind",
        str(SOURCE),
    )
    build(tmp_path, "-Dgrind=another_build", name="app.debug")
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}"
        run(*PROFILE, program, cwd=tmp_path, DEBUGINFOD_URLS=url, DEBUGINFOD_TIMEOUT="1")
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert load(tmp_path).functions()[0].function == ""


@pytest.mark.skipif(not shutil.which("dwz"), reason="dwz is not installed")
@pytest.mark.parametrize("is_apart", [False, True])
@pytest.mark.parametrize("is_relative", [False, True])
def test_names_are_found_in_the_file_that_dwz_made(tmp_path, is_apart, is_relative):
    (tmp_path / "a.c").write_text("""
        #include <stdio.h>
        FILE *shared_type; /* libdw refuses a common file that has only strings */
        static inline __attribute__((always_inline)) void inlined_spin(void) {
            for (volatile int i = 1 << 26; i--;) {} }
        int main(void) { inlined_spin(); }""")
    (tmp_path / "deep").mkdir()

    def build_pair(*flags):
        for name in "app", "twin":
            run("cc", "-O1", "-g", "-Wl,--build-id", *flags, "a.c", "-o", name, cwd=tmp_path)
        link = ["-r"] if is_relative else ["-M", str(tmp_path / "deep/common")]
        run("dwz", "-m", "deep/common", *link, "app", "twin", cwd=tmp_path)

    build_pair("-Dinlined_spin=another_name")
    (tmp_path / "deep/common").rename(tmp_path / "stale")
    build_pair()
    if is_apart:  # as on Fedora, where a symbolic link leads to the debug file
        run("objcopy", "--only-keep-debug", "app", "app.debug", cwd=tmp_path)
        run("objcopy", "--strip-all", "--add-gnu-debuglink=app.debug", "app", cwd=tmp_path)
        (tmp_path / ".debug").mkdir()
        (tmp_path / "app.debug").rename(tmp_path / "moved.debug")
        (tmp_path / ".debug/app.debug").symlink_to("../moved.debug")
    run(*PROFILE, "./app", cwd=tmp_path)
    assert share(tmp_path, ";main;inlined_spin") > 0.6
    (tmp_path / "stale").replace(tmp_path / "deep/common")
    run(*PROFILE, "./app", cwd=tmp_path)
    assert share(tmp_path, "another_name") == 0
    assert share(tmp_path, ";main") > 0.6


def test_a_function_has_its_shortest_alias_with_debug_information_too(tmp_path):
    (tmp_path / "a.c").write_text("""
        __attribute__((noinline)) void spin_impl(void) { for (volatile int i = 1 << 26; i--;) {} }
        void spin(void) __attribute__((alias("spin_impl")));
        int main(void) { spin(); }""")
    run("cc", "-O1", "-g", "a.c", "-o", "app", cwd=tmp_path)
    run(*PROFILE, "./app", cwd=tmp_path)
    assert load(tmp_path).functions()[0].function == "spin"


def test_a_pipe_in_place_of_the_debug_file_is_not_opened(tmp_path):
    program, pipe = build(tmp_path, "-Wl,--build-id"), tmp_path / "app.debug"
    run("objcopy", "--only-keep-debug", program, pipe)
    run("objcopy", "--strip-debug", "--add-gnu-debuglink=app.debug", program, cwd=tmp_path)
    pipe.unlink()
    os.mkfifo(pipe)
    with subprocess.Popen(["sh", "-c", ": >app.debug"], cwd=tmp_path) as writer:
        try:
            run(*PROFILE, program, cwd=tmp_path)
            assert writer.poll() is None  # it still waits for a reader
        finally:
            writer.kill()
    assert load(tmp_path).functions()[0].function == "grind"


def test_native_code_that_calls_python_lies_between_its_functions(tmp_path):
    (tmp_path / "relay.c").write_text("int relay(int (*back)(void)) { return back() + 1; }")
    run("cc", "-O2", "-shared", "-fPIC", "relay.c", "-o", "relay.so", cwd=tmp_path)
    (tmp_path / "main.py").write_text("""if True:
        import ctypes, time
        def inner():
            while time.thread_time() < 0.5:
                sum(range(20000))
            return 0
        def outer():
            ctypes.CDLL("./relay.so").relay(ctypes.CFUNCTYPE(ctypes.c_int)(inner))
        outer()""")
    run(*PROFILE, "--", sys.executable, "main.py", cwd=tmp_path)
    assert share(tmp_path, "outer.*;relay;.*inner") >= 0.9 * share(tmp_path, "inner") > 0


def test_cpp_names_are_as_written(tmp_path):
    source = tmp_path / "a.cpp"
    source.write_text("""
        volatile long sink;
        namespace space { struct Box {
            __attribute__((always_inline)) void step() { for (int i = 1 << 26; i--;) sink += i; }
            __attribute__((noinline)) void run(int) { step(); }
        }; }
        int main(int count, char **) { space::Box().run(count); sink = 0; }""")
    run("c++", "-O1", "-g", source, "-o", tmp_path / "app")
    run(*PROFILE, "./app", cwd=tmp_path)
    assert share(tmp_path, r"main;space::Box::run\(int\);space::Box::step\(\)") > 0.6


def test_a_program_that_was_replaced_before_sampling_is_named(tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([build(tmp_path), "later"], **pipes) as job:
        job.stdout.readline()
        build(tmp_path, "-Dgrind=newer", name="upgrade").replace(tmp_path / "app")
        profiler = papi.Profiler()
        profiler.attach_process(job.pid)
        with profiler:
            job.communicate()
    top = profiler.functions()[0]
    assert (top.function, top.module) == ("grind", str(tmp_path / "app"))


def test_a_container_has_its_own_files_and_perf_map(tmp_path):
    need_namespaces()
    (tmp_path / "image").mkdir()
    build(tmp_path, "-Wl,--build-id=none", name="built")
    build(tmp_path, "-Wl,--build-id=none", "-Dgrind=never_ran", name="image/app")
    script = """mount -t tmpfs none image && cp built image/app && image/app &&
        exec 3<built && mount -t tmpfs none /tmp && cd /tmp && cat <&3 >app && chmod +x app &&
        exec ./app generated >/tmp/perf-1.map"""
    run(*PROFILE, "--", "unshare", "-rmpf", "sh", "-c", script, cwd=tmp_path)
    assert share(tmp_path, ";main;grind") > 0.3
    assert share(tmp_path, r"^\[truncated\].*generated loop") > 0.3
    assert share(tmp_path, "never_ran") == 0


def test_a_containers_file_that_is_overwritten_gets_a_warning(tmp_path):
    need_namespaces()
    (tmp_path / "image").mkdir()
    build(tmp_path)
    script = "mount -t tmpfs none image && cp app image && image/app && : >image/app"
    run(*PROFILE, "--", "unshare", "-rm", "sh", "-c", script, cwd=tmp_path)
    assert "image/app has no names" in "".join(load(tmp_path).warnings())


def test_a_file_that_is_cut_short_under_another_name_gets_a_warning(tmp_path):
    os.link(build(tmp_path), tmp_path / "twin")
    run(*PROFILE, "--", "sh", "-c", "./app && rm app && : >twin", cwd=tmp_path)
    assert "/app has no names" in "".join(load(tmp_path).warnings())


def test_a_program_outlives_its_library_and_debug_file_being_cut_short(tmp_path):
    (tmp_path / "a.c").write_text("void spin(void) { for (volatile int i = 1 << 24; i--;) {} }")
    run("cc", "-g", "-shared", "-fPIC", "-Wl,--build-id", "a.c", "-o", "a.so", cwd=tmp_path)
    run("objcopy", "--only-keep-debug", "a.so", "a.debug", cwd=tmp_path)
    run("objcopy", "--strip-all", "--add-gnu-debuglink=a.debug", "a.so", cwd=tmp_path)
    script = """if True:
        import ctypes, os, papi
        spin, profiler = ctypes.CDLL("./a.so").spin, papi.Profiler(period=100_000)
        for cut in "a.debug", "a.so":
            with profiler:
                spin()
            print(any(each.file.endswith("/a.c") for each in profiler.lines()))
            os.truncate(cut, 0)
        with profiler:
            pass
        print(*profiler.warnings(), flush=True)
        os._exit(0)  # the loader's own clean-up would read the library"""
    printed = run(sys.executable, "-c", script, cwd=tmp_path)
    assert printed.startswith("True\nTrue\n")
    assert "/a.so has no names" in printed


def test_python_in_another_pid_namespace_is_named(tmp_path):
    need_namespaces()
    (tmp_path / "burn.py").write_text("""if True:
        import threading, time
        def smoulder():
            while time.thread_time() < 0.3:
                sum(range(20000))
        threading.Thread(target=smoulder).start()""")
    run(*PROFILE, "--", "unshare", "-rpf", sys.executable, "burn.py", cwd=tmp_path)
    assert share(tmp_path, "smoulder") > 0


@pytest.mark.parametrize("spoil", ["true", "touch -d yesterday", "chown 4711"])
def test_a_perf_map_counts_only_if_it_is_the_processes_own(tmp_path, spoil):
    if "chown" in spoil and os.geteuid() != 0:
        pytest.skip("only root can give a file away")
    program = build(tmp_path)
    script = f"""sh -c 'echo /tmp/perf-$$.map >path; exec "$0" generated >$(cat path)' "$0"
        {spoil} $(cat path)"""
    try:
        run(*PROFILE, "--", "sh", "-c", script, program, cwd=tmp_path)
    finally:
        Path((tmp_path / "path").read_text().strip()).unlink()
    top = load(tmp_path).functions()[0]
    assert (top.module, top.function) == ("[generated]", "generated loop" * (spoil == "true"))
    assert ("perf-PID.map" in "".join(load(tmp_path).warnings())) == (spoil != "true")
