package papi_test

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"papigen/bindings/go/papi"
)

const (
	pageFaults = "perf::PAGE-FAULTS"
	taskClock  = "perf::TASK-CLOCK"
	// Go's runtime may add a few faults of its own to those of the pages that a test touches.
	slack = 50
)

// Go never ends the main thread, so this keeps it from the tests that end theirs.
func init() { runtime.LockOSThread() }

// touch causes one page fault for each page.
func touch(pages int) {
	size := os.Getpagesize()
	memory, err := syscall.Mmap(-1, 0, pages*size, syscall.PROT_READ|syscall.PROT_WRITE,
		syscall.MAP_PRIVATE|syscall.MAP_ANON)
	if err != nil {
		panic(err)
	}
	_ = syscall.Madvise(memory, syscall.MADV_NOHUGEPAGE) // fails only where there are none
	for page := 0; page < pages; page++ {
		memory[page*size] = 1
	}
	if err := syscall.Munmap(memory); err != nil {
		panic(err)
	}
}

// must gives a call's result, and ends the test run if the call failed.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// errorOf gives only the error of a call with one result.
func errorOf[T any](_ T, err error) error { return err }

func ok(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func fails(t testing.TB, err error, code papi.Errno) *papi.Error {
	t.Helper()
	var failure *papi.Error
	if !errors.Is(err, code) || !errors.As(err, &failure) {
		t.Fatalf("got %v, want %s", err, code.String())
	}
	return failure
}

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func expect(t testing.TB, condition bool, subject ...any) {
	t.Helper()
	if !condition {
		t.Fatalf("unexpected: %+v", subject)
	}
}

func contains(t testing.TB, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Fatalf("%q is not in %q", part, text)
	}
}

func isAbout(count int64, pages int) bool {
	return count >= int64(pages) && count <= int64(pages+slack)
}

func about(t testing.TB, count int64, pages int) {
	t.Helper()
	if !isAbout(count, pages) {
		t.Fatalf("counted %d page faults, want %d to %d", count, pages, pages+slack)
	}
}

// newSet gives a set that is closed when the test ends.
func newSet(t testing.TB, events ...any) papi.EventSet {
	t.Helper()
	set, err := papi.NewEventSet(events...)
	ok(t, err)
	t.Cleanup(func() { ok(t, set.Close()) })
	return set
}

// count runs work between a start and a stop.
func count(t testing.TB, set papi.EventSet, work func()) []int64 {
	t.Helper()
	values := make([]int64, must(set.NumEvents()))
	ok(t, set.Start())
	work()
	ok(t, set.Stop(values))
	return values
}

// isLocked tells whether this goroutine is held on its thread.
func isLocked() bool {
	header := make([]byte, 128)
	return bytes.Contains(header[:runtime.Stack(header, false)], []byte("locked to thread"))
}

// elsewhere makes a call on a goroutine of its own.
func elsewhere(call func() error) error {
	result := make(chan error)
	go func() { result <- call() }()
	return <-result
}

// wander gives the scheduler every chance to move the goroutine to another thread.
func wander() {
	time.Sleep(50 * time.Microsecond)
	runtime.Gosched()
	_ = elsewhere(func() error { return syscall.Nanosleep(&syscall.Timespec{Nsec: 50000}, nil) })
}

// folder gives the folder that the variable names, or else one relative to the repository.
func folder(variable, fallback string) string {
	if path := os.Getenv(variable); path != "" {
		return path
	}
	return inRepository(fallback)
}

// inRepository works from any package of this module. The package gopapi links to this file.
func inRepository(path string) string {
	module := must(os.Getwd())
	if filepath.Base(module) == "gopapi" {
		module = filepath.Dir(module)
	}
	return filepath.Join(module, "../..", path)
}

func tree() string { return folder("PAPIGEN_TEST_TREE", ".") }

// preload gives the setting that loads one of the libraries of tests/support.
func preload(t *testing.T, name string) string {
	library := filepath.Join(folder("PAPIGEN_TEST_BUILD", "build"), "support", "lib"+name+".so")
	if _, err := os.Stat(library); err != nil {
		t.Fatalf("%v: ./sconsw test builds it", err)
	}
	return "LD_PRELOAD=" + library
}

// needComponent skips the test if PAPI was built without that component.
func needComponent(t *testing.T, name string) {
	t.Helper()
	_, err := papi.GetComponentIndex(name)
	if errors.Is(err, papi.ENOCMP) {
		t.Skipf("this PAPI has no %s component", name)
	}
	ok(t, err)
}

// needSDE skips the test if the preloaded sde_events could not define its events.
func needSDE(t *testing.T) {
	t.Helper()
	if !bytes.Contains(must(os.ReadFile("/proc/self/maps")), []byte("/libsde.so")) {
		t.Skip("libsde is not installed")
	}
	needComponent(t, "sde")
}

// withSoftwarePresets is true in a child process where TOT_CYC is the task clock, and TOT_INS,
// FP_INS and FP_OPS are page faults.
func withSoftwarePresets(t *testing.T) bool {
	presets := inRepository("tests/support/presets.csv")
	return inChild(t, "PAPI_CSV_EVENT_FILE="+presets, "LIBPFM_FORCE_PMU=perf")
}

// inChild runs the test again in a process of its own with these variables, and is true there.
func inChild(t *testing.T, variables ...string) bool {
	t.Helper()
	return inChildBy(t, func(child *exec.Cmd) { child.Env = append(child.Env, variables...) })
}

func inChildBy(t *testing.T, prepare func(*exec.Cmd)) bool {
	t.Helper()
	if os.Getenv("PAPIGEN_TEST_CHILD") == t.Name() {
		return true
	}
	pattern := "^" + strings.ReplaceAll(t.Name(), "/", "$/^") + "$"
	child := exec.Command(must(os.Executable()), "-test.v", "-test.run="+pattern)
	child.Env = append(os.Environ(), "PAPIGEN_TEST_CHILD="+t.Name())
	prepare(child)
	output, err := child.CombinedOutput()
	if err == nil && bytes.Contains(output, []byte("--- SKIP: "+t.Name()+" ")) {
		t.Skipf("%s", output)
	}
	if err != nil || !bytes.Contains(output, []byte("--- PASS: "+t.Name()+" ")) {
		t.Fatalf("%v\n%s", err, output)
	}
	return false
}

// run gives what a command prints on standard output, and fails the test if the command does.
func run(t *testing.T, directory string, command ...string) string {
	t.Helper()
	var complaints bytes.Buffer
	process := exec.Command(command[0], command[1:]...)
	process.Dir, process.Stderr = directory, &complaints
	output, err := process.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s%s", command, err, output, &complaints)
	}
	return string(output)
}
