// Package papibench reports performance counters for each operation of a benchmark, in the form
// that benchstat reads.
//
//	func BenchmarkParse(b *testing.B) {
//		text := load()
//		papibench.Open(b, "page-faults", "instructions")
//		for b.Loop() {
//			parse(text)
//		}
//	}
//
// An event that cannot be counted is left out, and the log says why once.
package papibench

import (
	"sync"
	"testing"

	"papigen/bindings/go/papi"
)

// Counters runs while its benchmark's timer does. Like the timer, it is for the benchmark's own
// goroutine.
type Counters struct {
	b           *testing.B
	set         papi.EventSet
	chosen      selection
	start, now  []int64
	sums        []int64
	failure     error
	isRunning   bool
	timer       timerWatch
	otherThread func() error // or nil if the whole process is counted
}

// Open counts the whole process until the benchmark ends, so it covers [testing.B.RunParallel] and
// the garbage collector. With no events it takes those in PAPI_EVENTS, or else [papi.DefaultEvents].
// "@os" is the events and metrics of that group.
//
// It resets and starts b's timer, so call it just before the loop, and in each sub-benchmark. From
// then on, use the methods of [Counters] in place of b's own for the timer. Call
// [Counters.Stop] after the loop if more work follows.
func Open(b *testing.B, events ...any) *Counters {
	b.Helper()
	return open(b, events, true)
}

// OpenThread is [Open] for only the calling goroutine, which it holds on its thread. That keeps out
// the runtime's background work. If other goroutines do most of the work, it reports no counts.
func OpenThread(b *testing.B, events ...any) *Counters {
	b.Helper()
	return open(b, events, false)
}

func open(b *testing.B, events []any, isProcess bool) *Counters {
	b.Helper()
	b.StopTimer()
	counters := &Counters{b: b}
	chosen, gaps := choose(events)
	for _, gap := range gaps {
		logOnce(b, gap)
	}
	if len(chosen.events) > 0 {
		if err := counters.prepare(chosen.events, isProcess); err != nil {
			logOnce(b, "nothing is counted: "+err.Error())
		} else {
			counters.chosen = chosen
			b.Cleanup(counters.report)
		}
	}
	counters.Reset()
	counters.Start()
	return counters
}

// prepare leaves the set running, because a read is quicker than a start or a stop.
func (counters *Counters) prepare(names []string, isProcess bool) (err error) {
	if counters.timer.process, err = startClock(counters.b, true); err != nil {
		return err
	}
	if !isProcess {
		if counters.otherThread, err = watchOtherThreads(counters.b, counters.timer.process); err != nil {
			return err
		}
	}
	if counters.set, err = startSet(counters.b, names, isProcess); err != nil {
		return err
	}
	count := len(names)
	values := make([]int64, 3*count)
	counters.start, counters.now, counters.sums = values[:count], values[count:2*count], values[2*count:]
	return counters.set.Read(counters.now)
}

func (counters *Counters) read(values []int64) {
	if counters.chosen.events != nil && counters.failure == nil {
		counters.failure = counters.set.Read(values)
	}
}

// Start starts b's timer and the counters.
func (counters *Counters) Start() {
	if !counters.isRunning {
		counters.b.StartTimer()
		counters.timer.start()
		counters.isRunning = true
		counters.read(counters.start)
	}
}

// Stop stops the counters and b's timer, for work that is not a part of the operation.
func (counters *Counters) Stop() {
	if counters.isRunning {
		counters.read(counters.now)
		for i := range counters.sums {
			counters.sums[i] += counters.now[i] - counters.start[i]
		}
		counters.isRunning = false
		counters.timer.stop()
		counters.b.StopTimer()
	}
}

// Reset zeroes the counts and b's timer, and leaves both running or stopped.
func (counters *Counters) Reset() {
	wasRunning := counters.isRunning
	counters.Stop()
	counters.timer.reset()
	counters.b.ResetTimer()
	for i := range counters.sums {
		counters.sums[i] = 0
	}
	if wasRunning {
		counters.Start()
	}
}

func (counters *Counters) report() {
	b := counters.b
	counters.Stop()
	err := counters.failure
	if err == nil {
		err = counters.timer.check(b)
	}
	if err == nil && counters.otherThread != nil {
		err = counters.otherThread()
	}
	if err != nil {
		b.Logf("papibench: %s has no counts for N=%d: %v", b.Name(), b.N, err)
		return
	}
	if b.N > 0 {
		counters.chosen.report(b, counters.sums, counters.timer.counted)
	}
}

var logged sync.Map

func logOnce(b *testing.B, message string) {
	b.Helper()
	if _, isKnown := logged.LoadOrStore(message, true); !isKnown {
		b.Log("papibench: " + message)
	}
}
