package papi_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"syscall"
	"testing"
	"time"

	"papigen/bindings/go/papi"
)

func TestNoAllocationsOnTheCountingPath(t *testing.T) {
	set := newSet(t, pageFaults, taskClock)
	allocations := testing.AllocsPerRun(100, func() {
		var values [2]int64 // allocated on every run if it escapes
		ok(t, set.Start())
		ok(t, set.Read(values[:]))
		ok(t, errorOf(set.ReadTs(values[:])))
		ok(t, set.Accum(values[:]))
		ok(t, set.Reset())
		ok(t, errorOf(set.NumEvents()))
		ok(t, set.Stop(values[:]))
		papi.GetRealCyc()
	})
	equal(t, allocations, 0)
}

// staysFlat fails if repeating the step grows the memory or the descriptors in use.
func staysFlat(t *testing.T, repeats int, step func()) {
	const mostGrowthKiB = 3 << 10
	usage := func(repeats int) (int64, int) {
		for i := 0; i < repeats; i++ {
			step()
		}
		debug.FreeOSMemory()
		return must(papi.GetDmemInfo()).Resident, openDescriptors()
	}
	time.Sleep(time.Millisecond) // the first timer opens the descriptors of Go's poller
	memoryBefore, descriptorsBefore := usage(repeats / 10)
	memory, descriptors := usage(repeats)
	// A thread ends a little after its goroutine.
	for wait := 0; wait < 1000 && descriptors > descriptorsBefore; wait++ {
		time.Sleep(10 * time.Millisecond)
		descriptors = openDescriptors()
	}
	if memory > memoryBefore+mostGrowthKiB || descriptors > descriptorsBefore {
		t.Fatalf("from %d KiB and %d descriptors to %d and %d",
			memoryBefore, descriptorsBefore, memory, descriptors)
	}
}

func TestAMillionReadsStayFlat(t *testing.T) {
	set := newSet(t, pageFaults)
	values := make([]int64, 1)
	count(t, set, func() { staysFlat(t, 1_000_000, func() { must(0, set.Read(values)) }) })
}

func TestOpeningAndClosingStaysFlat(t *testing.T) {
	staysFlat(t, 10_000, func() { must(papi.Measure(func() {}, pageFaults)) })
}

func TestErrorsAndResultsStayFlat(t *testing.T) {
	set := newSet(t, pageFaults)
	long := string(make([]byte, 2000))
	staysFlat(t, 10_000, func() {
		fails(t, set.Read(make([]int64, 1)), papi.ENOTRUN)
		fails(t, set.AddEvents(taskClock, fmt.Sprintf("%q", long), long), papi.EINVAL)
		fails(t, set.AddEvent(fmt.Sprintf("%q", long)), papi.EINVAL)
		must(papi.GetComponentInfo(0))
	})
}

func TestShortLivedThreadsStayFlat(t *testing.T) {
	staysFlat(t, 1000, func() {
		set := must(papi.NewEventSet(pageFaults))
		ok(t, elsewhere(set.Start)) // the goroutine ends while counting, and its thread with it
		ok(t, set.Close())
	})
}

func TestAThreadThatEndsGivesBackItsDescriptors(t *testing.T) {
	staysFlat(t, 100, func() { ok(t, elsewhere(newSet(t, pageFaults).Start)) })
}

func TestDescriptorsDoNotReachOtherPrograms(t *testing.T) {
	count(t, newSet(t, pageFaults), func() {
		listing := run(t, ".", "sh", "-c", "ls -l /proc/self/fd | grep -c perf_event || true")
		equal(t, listing, "0\n")
	})
}

func asUnprivileged(t *testing.T, child *exec.Cmd) {
	if os.Getuid() != 0 {
		return
	}
	const nobody = 65534
	child.SysProcAttr = &syscall.SysProcAttr{
		Credential: &syscall.Credential{Uid: nobody, Gid: nobody},
	}
	probe := exec.Command("test", "-r", filepath.Join("/", os.Getenv("PAPI_DIR"), "lib"))
	if probe.SysProcAttr = child.SysProcAttr; probe.Run() != nil {
		t.Skip("root cannot become another user here, or that user cannot read PAPI_DIR")
	}
	child.Dir = must(os.MkdirTemp("", "papigen"))
	t.Cleanup(func() { ok(t, os.RemoveAll(child.Dir)) })
	ok(t, os.Chmod(child.Dir, 0o755))
	program := must(os.ReadFile(child.Path))
	child.Path = filepath.Join(child.Dir, "tests")
	ok(t, os.WriteFile(child.Path, program, 0o755))
}

func TestAsAnUnprivilegedUser(t *testing.T) {
	if !inChildBy(t, func(child *exec.Cmd) { asUnprivileged(t, child) }) {
		return
	}
	var paranoia int
	must(fmt.Sscan(string(must(os.ReadFile("/proc/sys/kernel/perf_event_paranoid"))), &paranoia))
	counts, err := papi.Measure(func() { touch(1000) }, pageFaults)
	if paranoia > 2 && err != nil {
		contains(t, err.Error(), "perf_event_paranoid")
		return
	}
	ok(t, err)
	about(t, counts.Values[0], 1000)

	counts, err = papi.Measure(wander, "perf::CS")
	if paranoia >= 2 {
		contains(t, fails(t, err, papi.EPERM).Error(), "perf_event_paranoid")
	} else {
		ok(t, err)
		expect(t, counts.Values[0] > 0, counts)
	}
}

func TestWithNoPAPI(t *testing.T) {
	if !inChild(t, "PAPI_DIR="+t.TempDir()) {
		return
	}
	err := papi.Init()
	expect(t, err != nil)
	contains(t, err.Error(), os.Getenv("PAPI_DIR"))
	contains(t, errorOf(papi.Measure(func() {}, pageFaults)).Error(), os.Getenv("PAPI_DIR"))
	contains(t, papi.Doctor(), os.Getenv("PAPI_DIR"))
	equal(t, papi.Available(), false)
	recorder := must(papi.NewRecorderWith(papi.RecorderOptions{SkipUnavailable: true}, pageFaults))
	ok(t, recorder.Region("step").End())
	contains(t, must(recorder.Report()).String(), "found no PAPI")
	ok(t, recorder.Close())
	equal(t, papi.TOT_CYC.String(), "PAPI_TOT_CYC")
	equal(t, papi.TOT_CYC.CountsHere(), false)
	contains(t, papi.ENOEVNT.Error(), "PAPI_ENOEVNT")

	defer func() { contains(t, recover().(*papi.Error).Error(), os.Getenv("PAPI_DIR")) }()
	t.Error("a timer gave", papi.GetRealUsec())
}
