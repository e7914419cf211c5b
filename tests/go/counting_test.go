package papi_test

import (
	"fmt"
	"math"
	"os"
	"runtime"
	"testing"

	"papigen/bindings/go/papi"
	"papigen/bindings/go/papibench"
	"papigen/tests/go/instructions"
)

func TestCountingPageFaults(t *testing.T) {
	values := count(t, newSet(t, pageFaults, taskClock), func() { touch(1000) })
	about(t, values[0], 1000)
	expect(t, values[1] > 0, values)
}

func TestCountingReadAccumReset(t *testing.T) {
	set := newSet(t, pageFaults)
	values := []int64{-1, -1}
	ok(t, set.Start())
	touch(100)
	ok(t, set.Read(values))
	about(t, values[0], 100)
	equal(t, values[1], -1)

	touch(100)
	before := papi.GetRealCyc()
	cycles := must(set.ReadTs(values))
	about(t, values[0], 200)
	expect(t, before <= cycles && cycles <= papi.GetRealCyc(), before, cycles)

	values[0] = 5000
	ok(t, set.Accum(values))
	about(t, values[0], 5200)
	ok(t, set.Read(values))
	about(t, values[0], 0)

	touch(100)
	ok(t, set.Reset())
	touch(300)
	ok(t, set.Stop(values))
	about(t, values[0], 300)
}

func TestCountingIntoABufferOnAStackThatMoves(t *testing.T) {
	set := newSet(t, pageFaults)
	var descend func(depth int)
	descend = func(depth int) {
		values := [1]int64{-1}
		ok(t, set.Read(values[:]))
		expect(t, values[0] >= 100, depth, values[0])
		if depth > 0 {
			descend(depth - 1)
		}
	}
	count(t, set, func() {
		touch(100)
		descend(20000)
	})
}

func TestCountingWithMeasure(t *testing.T) {
	counts, err := papi.Measure(func() { touch(1000) }, taskClock, "page-faults")
	ok(t, err)
	equal(t, counts.Names, []string{taskClock, pageFaults})
	about(t, counts.Values[1], 1000)
	code := must(papi.EventNameToCode(pageFaults))
	for _, spelling := range []any{pageFaults, " page-faults ", code, int(code)} {
		equal(t, must(counts.Get(spelling)), counts.Values[1])
	}
	contains(t, counts.String(), fmt.Sprint(pageFaults, "=", counts.Values[1]))
	contains(t, fails(t, errorOf(counts.Get(papi.L1_DCM)), papi.ENOEVNT).Cure, pageFaults)
	fails(t, errorOf(counts.Get([]int{1})), papi.EINVAL)
}

func TestCountingTheDefaultEvents(t *testing.T) {
	defaults := must(papi.DefaultEvents())
	counts := must(papi.Measure(func() { touch(100) }))
	equal(t, counts.Names, defaults)
	expect(t, must(counts.Get(defaults[0])) > 0, counts)
}

func TestCountingNothingInEmptyWork(t *testing.T) {
	// The scheduler may start a thread from this one at any time, and that costs faults.
	const runs, mostDisturbed = 200, 10
	disturbed := 0
	for run := 0; run <= runs; run++ {
		if must(papi.Measure(func() {}, pageFaults)).Values[0] != 0 && run > 0 {
			disturbed++
		}
	}
	expect(t, disturbed <= mostDisturbed, disturbed)
}

func TestCountingTheInstructionsOfADoubledLoop(t *testing.T) {
	if !instructions.ExpectsPMU() {
		t.Skip("this machine has no hardware counters")
	}
	// The least of several, because the scheduler may do work of its own on this thread.
	countLoop := func(length int) int64 {
		least := int64(math.MaxInt64)
		for round := 0; round < 5; round++ {
			counts := must(papi.Measure(func() { instructions.Run(length) }, papi.TOT_INS))
			if count := must(counts.Get("tot_ins")); count < least {
				least = count
			}
		}
		return least
	}
	const loop = 2_000_000
	once, twice := countLoop(loop), countLoop(2*loop)
	expect(t, loop <= once && once <= loop+100_000, once)
	expect(t, loop-1000 <= twice-once && twice-once <= loop+1000, once, twice)
}

func TestCountingTheInstructionsOfABenchmark(t *testing.T) {
	if !instructions.ExpectsPMU() {
		t.Skip("this machine has no hardware counters")
	}
	const loop = 20_000_000
	result := testing.Benchmark(func(b *testing.B) {
		papibench.Open(b, "instructions")
		for i := 0; i < b.N; i++ {
			instructions.Run(loop)
		}
	})
	each := result.Extra["instructions/op"]
	t.Log(result)
	expect(t, loop <= each && each <= 1.01*loop, result)
}

func TestMeasureDoesNotRunWorkThatItCannotCount(t *testing.T) {
	err := errorOf(papi.Measure(func() { t.Error("the work ran") }, "perf::PAGE-FALTS"))
	fails(t, err, papi.ENOEVNT)
	fails(t, errorOf(papi.Measure(nil, pageFaults)), papi.EINVAL)
	equal(t, isLocked(), false)
}

func TestMeasureCleansUpAfterPanicAndGoexit(t *testing.T) {
	must(papi.Measure(func() {}, pageFaults))
	before := openDescriptors()
	for _, leave := range []func(){func() { panic("in work") }, runtime.Goexit} {
		done := make(chan error)
		go func() {
			defer func() {
				recovered := recover()
				if isLocked() || recovered != nil && recovered != "in work" {
					done <- fmt.Errorf("locked: %v, recovered: %v", isLocked(), recovered)
					return
				}
				done <- errorOf(papi.Measure(func() {}, pageFaults))
			}()
			t.Error("Measure returned", errorOf(papi.Measure(leave, pageFaults)))
		}()
		ok(t, <-done)
	}
	expect(t, openDescriptors() <= before, before)
}

func openDescriptors() int {
	return len(must(os.ReadDir("/proc/self/fd")))
}
