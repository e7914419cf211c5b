package papi_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"papigen/bindings/go/papi"
)

func newProfiler(t *testing.T, period int64) papi.Profiler {
	t.Helper()
	profiler := must(papi.NewProfiler(pageFaults, period))
	t.Cleanup(func() { ok(t, profiler.Close()) })
	return profiler
}

func expectTouchSamples(t *testing.T, profiler papi.Profiler, want, margin int64) {
	t.Helper()
	top := must(profiler.Functions())[0]
	expect(t, strings.HasSuffix(top.Function, "_test.touch"), top)
	expect(t, top.Samples >= want-margin && top.Samples <= want+margin, top)
}

// go test strips the program's symbols, so these names come from the runtime.
func TestProfilerNamesGoFunctionsAndLines(t *testing.T) {
	profiler := newProfiler(t, 100)
	ok(t, profiler.Start())
	expect(t, isLocked())
	touch(20000)
	ok(t, profiler.Stop())
	expect(t, !isLocked())

	expectTouchSamples(t, profiler, 200, 2)
	line := must(profiler.Lines())[0]
	expect(t, filepath.Base(line.File) == "support_test.go" && line.Line > 0, line)
	contains(t, must(profiler.Modules())[0].Module, ".test")
	contains(t, must(profiler.Top(3)), "_test.touch")
	equal(t, len(must(profiler.Warnings())), 0)

	path := filepath.Join(t.TempDir(), "run.pprof")
	ok(t, profiler.WritePprof(path))
	contains(t, run(t, ".", "go", "tool", "pprof", "-top", path), "_test.touch")
}

func TestProfilerAddsUpGoroutinesAndSavedRuns(t *testing.T) {
	profiler := newProfiler(t, 10)
	results := make(chan error)
	for i := 0; i < 8; i++ {
		go func() { results <- profiler.Run(func() { touch(1000) }) }()
	}
	for i := 0; i < 8; i++ {
		ok(t, <-results)
	}
	expectTouchSamples(t, profiler, 800, 16)

	path := filepath.Join(t.TempDir(), "run.profile")
	ok(t, profiler.Save(path))
	ok(t, profiler.Merge(path))
	expectTouchSamples(t, profiler, 1600, 32)
}

func TestProfilerOfTheProcessSeesEveryGoroutine(t *testing.T) {
	profiler := newProfiler(t, 1)
	ok(t, profiler.AttachProcess(0))
	ok(t, profiler.Start())
	expect(t, !isLocked())
	ok(t, elsewhere(func() error { touch(1000); return nil }))
	ok(t, elsewhere(profiler.Stop))
	expectTouchSamples(t, profiler, 1000, 5)

	path := filepath.Join(t.TempDir(), "run.folded")
	ok(t, profiler.WriteCollapsed(path))
	contains(t, string(must(os.ReadFile(path))), "SeesEveryGoroutine.func1;")
}

func TestProfilerStopsWhenWorkPanics(t *testing.T) {
	profiler := newProfiler(t, 10)
	func() {
		defer func() { equal(t, recover(), any("oops")) }()
		ok(t, profiler.Run(func() { touch(1000); panic("oops") }))
	}()
	expect(t, !isLocked())
	expectTouchSamples(t, profiler, 100, 2)
	fails(t, profiler.Run(nil), papi.EINVAL)
}

func TestProfilerClosedElsewhereLetsTheGoroutineGo(t *testing.T) {
	profiler := newProfiler(t, 10)
	ok(t, profiler.Start())
	fails(t, elsewhere(profiler.Stop), papi.ENOTRUN)
	ok(t, elsewhere(profiler.Close))
	fails(t, profiler.Stop(), papi.ENOEVST)
	expect(t, !isLocked())
}

func TestProfilerSetUp(t *testing.T) {
	flag := must(papi.ProfileFlagNamed("PAPI_PROFIL_WEIGHTED"))
	equal(t, flag, papi.PROFIL_WEIGHTED)
	profiler := must(papi.CreateProfiler(16))
	defer profiler.Close()
	fails(t, profiler.AddEvent(taskClock, 0, papi.PROFIL_FORCE_SW), papi.ENOSUPP)
	ok(t, profiler.AddEvent(taskClock, 0, flag))
	fails(t, profiler.AddEvent(taskClock, 0, flag), papi.ECNFLCT)
	contains(t, must(profiler.Describe()), "scale  8192")
	contains(t, fails(t, errorOf(papi.NewProfiler(taskClock, 10)), papi.EINVAL).Cause, "starve")
}
