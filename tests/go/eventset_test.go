package papi_test

import (
	"errors"
	"math"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"papigen/bindings/go/papi"
	"papigen/tests/go/instructions"
)

const minorFaults = "perf::MINOR-FAULTS"

func TestAddingAndRemoving(t *testing.T) {
	set := must(papi.CreateEventset())
	defer set.Close()
	clock := must(papi.EventNameToCode(taskClock))
	ok(t, set.AddEvent(clock))
	ok(t, set.AddNamedEvent(pageFaults))
	ok(t, set.AddEvents(minorFaults, "perf::CPU-CLOCK"))
	equal(t, must(set.NumEvents()), 4)
	equal(t, must(set.ListEvents())[0], clock)

	ok(t, set.RemoveEvent(clock))
	ok(t, set.RemoveNamedEvent(minorFaults))
	equal(t, must(set.EventNames()), []string{pageFaults, "perf::CPU-CLOCK"})
	about(t, count(t, set, func() { touch(100) })[0], 100)

	equal(t, fails(t, set.AddEvents(taskClock, "no-such"), papi.ENOEVNT).Event, "no-such")
	fails(t, set.RemoveEvents(pageFaults, taskClock), papi.EINVAL)
	ok(t, set.RemoveEvents(pageFaults))
	equal(t, must(set.NumEvents()), 1)
	ok(t, set.CleanupEventset())
	equal(t, must(set.NumEvents()), 0)
	ok(t, set.DestroyEventset())
	fails(t, errorOf(set.NumEvents()), papi.ENOEVST)
}

func TestEveryFormOfAnEvent(t *testing.T) {
	type name string
	code := must(papi.EventNameToCode(pageFaults))
	for _, event := range []any{
		pageFaults, name("page-faults"), code, int(code), uint32(code), int64(code),
		[]string{pageFaults}, []papi.Event{code}, [1]int32{int32(code)}, []any{[]any{code}, nil},
	} {
		equal(t, must(newSet(t, event).EventNames()), []string{pageFaults})
	}
	for _, preset := range []any{papi.TOT_CYC, "tot_cyc", uint32(0x8000003b), "0x8000003b"} {
		equal(t, must(papi.EventCodeToName(preset)), "PAPI_TOT_CYC")
	}
}

func TestWhatIsNotAnEventIsRefused(t *testing.T) {
	set := newSet(t)
	endless := []any{nil}
	endless[0] = endless
	for _, event := range []any{
		"", pageFaults + "\x00", strings.Repeat("x", 9000), pageFaults + ":period=1",
		1.5, true, struct{}{}, []byte(pageFaults), endless,
	} {
		fails(t, set.AddEvent(event), papi.EINVAL)
		fails(t, set.AddEvents(taskClock, event), papi.EINVAL)
	}
	fails(t, set.AddEvent(nil), papi.EINVAL)
	expect(t, set.AddEvent(int64(must(papi.EventNameToCode(pageFaults)))+1<<32) != nil)
	equal(t, must(set.NumEvents()), 0)
}

func TestAnIntThatDoesNotFitIsRefused(t *testing.T) {
	if math.MaxInt == math.MaxInt32 {
		t.Skip("every int fits here")
	}
	refusal := fails(t, errorOf(papi.GetComponentInfo(math.MinInt)), papi.EINVAL)
	contains(t, refusal.Cause, "component")
}

func TestAnErrorExplainsItself(t *testing.T) {
	err := newSet(t).AddEvent("perf::PAGE-FALTS")
	failure := fails(t, err, papi.ENOEVNT)
	equal(t, []string{failure.Name, failure.Call, failure.Event},
		[]string{"PAPI_ENOEVNT", "add_event", "perf::PAGE-FALTS"})
	expect(t, failure.Cause != "" && failure.Cure != "", failure)
	for _, part := range []string{failure.Cause, failure.Cure, failure.Name, pageFaults} {
		contains(t, failure.Error(), part)
	}
	var code papi.Errno
	expect(t, errors.As(err, &code) && code == failure.Code && !errors.Is(err, papi.EINVAL), code)
	equal(t, failure.Unwrap(), error(papi.ENOEVNT))
}

func TestState(t *testing.T) {
	set := newSet(t, pageFaults)
	equal(t, must(set.State()), papi.STOPPED)
	count(t, set, func() { equal(t, must(set.State()), papi.RUNNING) })
}

func TestWrite(t *testing.T) {
	set := newSet(t, pageFaults)
	var err error
	values := count(t, set, func() {
		expect(t, set.Write(nil) != nil)
		err = set.Write([]int64{5000})
	})
	if err == nil {
		about(t, values[0], 5000)
	} else {
		about(t, values[0], 0) // the kernel's counters cannot be written
	}
}

func TestFloatingPointEvents(t *testing.T) {
	if !inChild(t, preload(t, "sde_events")) {
		return
	}
	set := newSet(t, pageFaults)
	equal(t, must(set.FloatEvents()), []bool{false})
	ok(t, set.Start())
	touch(100)
	about(t, int64(must(set.ReadFloats())[0]), 100)
	about(t, int64(must(set.StopFloats())[0]), 100)

	needSDE(t)
	set = newSet(t, "sde:::papigen::COUNT", "sde:::papigen::LEVEL")
	equal(t, must(set.FloatEvents()), []bool{false, true})
	ok(t, set.Start())
	fails(t, set.Stop(make([]int64, 2)), papi.EINVAL)
	equal(t, len(must(set.StopFloats())), 2)
	_, err := papi.Measure(func() { t.Error("the work ran") }, "sde:::papigen::LEVEL")
	fails(t, err, papi.EINVAL)
	equal(t, isLocked(), false)
}

func TestACallbackMayMoveTheStack(t *testing.T) {
	if !inChild(t, preload(t, "sde_events")) {
		return
	}
	needSDE(t)
	module := t.TempDir()
	run(t, ".", "cp", "testdata/callback/main.go", "testdata/callback/define.c", module)
	run(t, module, "go", "mod", "init", "callback")
	run(t, module, "go", "mod", "edit", "-require=papigen@v0.0.0", "-replace=papigen="+tree())
	// The event is a level, which Accum does not add up.
	equal(t, run(t, module, "go", "run", "."), "5 -1\n20 -1\n300 -1\n")
}

func TestComponentDomainAndGranularity(t *testing.T) {
	if !inChild(t) {
		return
	}
	set := newSet(t)
	ok(t, set.AssignEventsetComponent(0))
	equal(t, must(set.GetEventsetComponent()), 0)
	ok(t, set.AddEvent(pageFaults))
	ok(t, set.SetDomain(papi.DOM_USER))
	equal(t, must(set.GetDomain()), papi.DOM_USER)
	ok(t, set.SetGranularity(papi.GRN_THR))
	equal(t, must(set.GetGranularity()), papi.GRN_THR)
	about(t, count(t, set, func() { touch(1000) })[0], 1000)

	if !instructions.MayCountKernel() {
		t.Skip("this user may not count in the kernel")
	}
	ok(t, set.SetDomain(papi.DOM_KERNEL))
	equal(t, must(set.GetDomain()), papi.DOM_KERNEL)
	about(t, count(t, set, func() { touch(1000) })[0], 0)
}

func TestMultiplex(t *testing.T) {
	if !inChild(t) {
		return
	}
	ok(t, papi.MultiplexInit())
	set := newSet(t, pageFaults, minorFaults)
	equal(t, must(set.GetMultiplex()), false)
	ok(t, set.SetMultiplex())
	equal(t, must(set.GetMultiplex()), true)
	for _, value := range count(t, set, func() { touch(1000) }) {
		about(t, value, 1000)
	}
}

func TestInherit(t *testing.T) {
	if !inChild(t) {
		return
	}
	// A C program, because the faults of starting a Go one vary too much.
	directory := t.TempDir()
	compileC(t, directory, `#include <stdlib.h>
		int touch_pages(long count);
		int main(int count, char **words) { return touch_pages(atol(words[1])); }`,
		must(filepath.Abs("../support/pages.c")), "-o", "touch")
	set := newSet(t, pageFaults)
	faultsOfChild := func(pages string) int64 {
		least := int64(math.MaxInt64)
		for try := 0; try < 5; try++ {
			faults := count(t, set, func() { run(t, directory, "./touch", pages) })[0]
			if faults < least {
				least = faults
			}
		}
		return least
	}
	// The second child's start may cost a few faults more or fewer than the first one's.
	extraFaults := func() int64 { return faultsOfChild("1001") - faultsOfChild("1") + slack/2 }

	equal(t, must(set.GetInherit()), false)
	about(t, extraFaults(), 0)
	ok(t, set.SetInherit(true))
	equal(t, must(set.GetInherit()), true)
	about(t, extraFaults(), 1000)
}

func TestAttach(t *testing.T) {
	if !inChild(t) {
		return
	}
	threads, pages := make(chan int64), make(chan int)
	defer close(pages)
	go func() {
		runtime.LockOSThread()
		threads <- int64(syscall.Gettid())
		for count := range pages {
			touch(count)
			threads <- 0
		}
	}()
	thread := <-threads
	work := func() {
		touch(200)
		pages <- 1000
		<-threads
	}
	set := newSet(t, pageFaults)
	ok(t, set.Attach(thread))
	equal(t, must(set.GetAttach()), thread)
	about(t, count(t, set, work)[0], 1000)
	ok(t, set.Detach())
	equal(t, must(set.GetAttach()), 0)
	about(t, count(t, set, work)[0], 200)
}

func TestAttachCPU(t *testing.T) {
	if !inChild(t) {
		return
	}
	set := newSet(t, "perf::CPU-CLOCK")
	equal(t, must(set.GetCpu()), -1)
	if !instructions.MayCountCPU() {
		contains(t, fails(t, set.AttachCpu(0), papi.EPERM).Error(), "perf_event_paranoid")
		return
	}
	ok(t, set.AttachCpu(0))
	equal(t, must(set.GetCpu()), 0)
	// The CPU's clock runs while this thread sleeps.
	nanoseconds := count(t, set, func() { time.Sleep(20 * time.Millisecond) })[0]
	expect(t, nanoseconds > 10_000_000, nanoseconds)
}

func TestOptionsWorkOrSayWhyNot(t *testing.T) {
	for _, option := range []func(papi.EventSet) error{
		papi.EventSet.SetMultiplex,
		func(set papi.EventSet) error { return set.SetInherit(true) },
		func(set papi.EventSet) error { return set.Attach(int64(syscall.Gettid())) },
	} {
		runtime.LockOSThread()
		set := newSet(t, pageFaults)
		var refusal *papi.Error
		if errors.As(option(set), &refusal) {
			contains(t, refusal.Cause, "hardware")
		}
		about(t, count(t, set, func() { touch(1000) })[0], 1000)
		runtime.UnlockOSThread()
	}
}
