package bench

import (
	"flag"
	"fmt"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"papigen/bindings/go/papi"
)

var (
	cases      = flag.String("cases", "raw_read,read", "the cases to run, in order")
	operations = flag.Int("operations", 1000, "operations in each count of allocations or faults")
)

const (
	rivalBatch = 100
	warmUp     = 100
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func openRead(events any) workload {
	set := must(papi.NewEventSet(events))
	check(set.Start())
	return workload{close: func() { check(set.Close()) }, run: func(operations int) {
		var values [2]int64
		for i := 0; i < operations; i++ {
			check(set.Read(values[:]))
		}
	}}
}

func openStartStop() workload {
	set := must(papi.NewEventSet(perfEvents))
	return workload{close: func() { check(set.Close()) }, run: func(operations int) {
		var values [2]int64
		for i := 0; i < operations; i++ {
			check(set.Start())
			check(set.Stop(values[:]))
		}
	}}
}

func openUpdate() workload {
	counter := must(papi.Publish("bench", "updates"))
	return workload{close: func() {}, run: func(operations int) {
		for i := 0; i < operations; i++ {
			check(counter.Add(1))
		}
	}}
}

func emptyRegion(recorder papi.Recorder) {
	defer recorder.Region("empty").End()
}

func runRegions(recorder papi.Recorder, operations int) {
	for i := 0; i < operations; i++ {
		emptyRegion(recorder)
	}
}

func openRegion() workload {
	recorder := must(papi.NewRecorder(perfEvents))
	return workload{
		run: func(operations int) { runRegions(recorder, operations) },
		close: func() {
			regionFaults(recorder) // A deferred End has no other way to tell of a failure.
			check(recorder.Close())
		},
	}
}

func regionFaults(recorder papi.Recorder) int64 {
	report := must(recorder.Report())
	defer report.Close()
	if warnings := must(report.Warnings()); len(warnings) > 0 {
		panic(warnings[0])
	}
	return must(report.Count(perfEvents[0], []string{"empty"}))
}

// with runs use on an open case that is warm.
func with(name string, use func(run func(operations int))) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var work workload
	switch {
	case strings.HasPrefix(name, "raw_"):
		work = openRaw(name)
	case strings.HasPrefix(name, "bare_"):
		work = openBare(name)
	case name == "empty_call":
		work = workload{run: runEmptyCall, close: func() {}}
	case name == "update":
		work = openUpdate()
	case name == "sde_read":
		work = openRead(sdeEvent)
	case name == "read":
		work = openRead(perfEvents)
	case name == "start_stop":
		work = openStartStop()
	case name == "region":
		work = openRegion()
	default:
		panic("there is no case " + name)
	}
	defer work.close()
	work.run(warmUp)
	use(work.run)
}

// startRival runs the case on another thread until stop is called.
func startRival(name string) (stop func()) {
	var runs atomic.Bool
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		with(name, func(run func(int)) {
			for runs.Store(true); runs.Load(); {
				run(rivalBatch)
			}
		})
	}()
	for !runs.Load() {
	}
	return func() {
		runs.Store(false)
		<-ended
	}
}

func BenchmarkCases(b *testing.B) {
	check(papi.Init())
	for _, entry := range strings.Split(*cases, ",") {
		name, _, hasRival := strings.Cut(entry, "+")
		b.Run(entry, func(b *testing.B) {
			with(name, func(run func(int)) {
				if hasRival {
					defer startRival(name)()
				}
				b.ResetTimer()
				run(b.N)
				b.StopTimer()
			})
		})
	}
}

// TestAllocations adds Go's allocations to C's. testing.B would round their average down.
func TestAllocations(t *testing.T) {
	var before, after runtime.MemStats
	for _, name := range strings.Split(*cases, ",") {
		with(name, func(run func(int)) {
			runtime.ReadMemStats(&before)
			inC := -mallocs()
			run(*operations)
			inC += mallocs()
			runtime.ReadMemStats(&after)
			fmt.Println(inC + int64(after.Mallocs-before.Mallocs))
		})
	}
}

func TestFaults(t *testing.T) {
	for _, name := range strings.Split(*cases, ",") {
		fmt.Println(map[string]func() int64{"measure": inMeasures, "region": inRegions}[name]())
	}
}

func inMeasures() (faults int64) {
	for i := 0; i <= *operations; i++ {
		if counts := must(papi.Measure(func() {}, perfEvents)); i > 0 {
			faults += counts.Values[0]
		}
	}
	return faults
}

func inRegions() int64 {
	recorder := must(papi.NewRecorder(perfEvents))
	defer recorder.Close()
	runRegions(recorder, 1)
	check(recorder.Reset())
	runRegions(recorder, *operations)
	return regionFaults(recorder)
}
