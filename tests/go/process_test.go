package papi_test

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"unsafe"

	"papigen/bindings/go/papi"
	"papigen/tests/go/instructions"
)

const manyPages = 20000

func withinTwoPercent(t *testing.T, count int64, pages int) {
	t.Helper()
	expect(t, count >= int64(pages) && count <= int64(pages+pages/50), count, pages)
}

// onOwnThreads runs the work on goroutines that each hold a thread, so that some threads are new.
func onOwnThreads(count int, work func()) {
	var holding, done sync.WaitGroup
	holding.Add(count)
	done.Add(count)
	for i := 0; i < count; i++ {
		go func() {
			defer done.Done()
			runtime.LockOSThread()
			holding.Done()
			holding.Wait()
			work()
		}()
	}
	done.Wait()
}

func TestProcessAddsUpOldAndNewThreadsAndAChild(t *testing.T) {
	if os.Getenv("TOUCH_AND_END") != "" {
		fmt.Println("ready")
		fmt.Scanln()
		touch(manyPages)
		os.Exit(0)
	}
	if !inChild(t) {
		return
	}
	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), "TOUCH_AND_END=1")
	input, output := must(child.StdinPipe()), must(child.StdoutPipe())
	ok(t, child.Start())
	must(output.Read(make([]byte, 1)))
	counts := must(papi.MeasureProcess(func() {
		expect(t, !isLocked())
		touch(manyPages)
		onOwnThreads(8, func() { touch(manyPages / 2) })
		ok(t, input.Close())
		ok(t, child.Wait())
	}, pageFaults))
	withinTwoPercent(t, counts.Values[0], 6*manyPages)
	expect(t, !strings.Contains(counts.String(), "Other threads"), counts)
}

// kernelTaskClock gives a reader of the kernel's own task clock for all of this process's threads.
func kernelTaskClock(t *testing.T) func() int64 {
	threads := must(os.ReadDir("/proc/self/task"))
	var clocks []*os.File
	for _, thread := range threads {
		clock := os.NewFile(uintptr(instructions.OpenTaskClock(must(strconv.Atoi(thread.Name())))), "clock")
		t.Cleanup(func() { clock.Close() })
		clocks = append(clocks, clock)
	}
	if len(must(os.ReadDir("/proc/self/task"))) != len(threads) {
		return kernelTaskClock(t) // a thread that began meanwhile may have no clock
	}
	return func() (sum int64) {
		for _, clock := range clocks {
			var nanoseconds int64
			must(clock.Read((*[8]byte)(unsafe.Pointer(&nanoseconds))[:]))
			sum += nanoseconds
		}
		return sum
	}
}

func TestTaskClockOfWorkersIsTheProcessCPUTime(t *testing.T) {
	if !inChild(t) { // where no thread of an earlier test is ending
		return
	}
	cpuTime := func() int64 {
		var usage syscall.Rusage
		ok(t, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		return usage.Utime.Nano() + usage.Stime.Nano()
	}
	must(papi.MeasureProcess(func() {}, taskClock)) // so that loading PAPI widens no bound
	kernelClock := kernelTaskClock(t)
	var used, within int64
	before := kernelClock()
	counts := must(papi.MeasureProcess(func() {
		clockBefore, cpuBefore := kernelClock(), cpuTime()
		onOwnThreads(4, func() { touch(manyPages) })
		used = cpuTime() - cpuBefore
		within = kernelClock() - clockBefore
	}, taskClock))
	around, counted := kernelClock()-before, counts.Values[0]
	expect(t, within <= counted && counted <= around, within, counted, around)
	expect(t, counted >= used-used/20, counted, used)
}

func TestMeasureTellsOfOtherGoroutines(t *testing.T) {
	counts := must(papi.Measure(func() { onOwnThreads(2, func() { touch(manyPages) }) }, pageFaults))
	contains(t, counts.String(), "use MeasureProcess")
	contains(t, counts.String(), "Only user code")
}

func TestSetOfTheProcessHoldsNoGoroutine(t *testing.T) {
	set, values := newSet(t, pageFaults), make([]int64, 1)
	ok(t, set.AttachProcess(0))
	equal(t, must(set.GetProcess()), int64(os.Getpid()))
	ok(t, set.Start())
	expect(t, !isLocked())
	touch(manyPages)
	ok(t, elsewhere(func() error { return set.Stop(values) }))
	expect(t, values[0] >= manyPages, values)
}

func TestRegionsOfTheProcessNestByGoroutineAndCountOnce(t *testing.T) {
	if !inChild(t) {
		return
	}
	recorder := must(papi.NewRecorderWith(papi.RecorderOptions{Process: true}, pageFaults))
	defer recorder.Close()
	var done sync.WaitGroup
	for i := 0; i < 20; i++ {
		done.Add(1)
		go func() {
			defer done.Done()
			defer recorder.Region("outer").End()
			runtime.Gosched()
			defer recorder.Region("inner").End()
			touch(manyPages / 10)
			runtime.Gosched()
		}()
	}
	done.Wait()
	report := must(recorder.Report())
	defer report.Close()
	equal(t, len(must(report.Warnings())), 0)
	equal(t, len(must(report.Rows())), 2)
	equal(t, must(report.CountsProcesses()), true)
	equal(t, must(report.Kinds()), []string{"thread"})
	equal(t, must(report.Units()), []string{must(papi.EventUnit(pageFaults))})
	equal(t, must(papi.EventKind(pageFaults+"=instant")), "level")
	contains(t, must(report.Coverage())[0], "Only user code")
	withinTwoPercent(t, must(report.Count(pageFaults, []string{"outer", "inner"})), 2*manyPages)
	region := recorder.Region("alone")
	expect(t, !isLocked())
	ok(t, region.End())
}
