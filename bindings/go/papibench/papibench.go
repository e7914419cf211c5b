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
// An event that cannot be counted is left out, and the log says why once. Under `papi simulate` each
// unit starts with "simulated-", and times are left out.
package papibench

import (
	"fmt"
	"reflect"
	"sort"
	"sync"
	"testing"
	"time"

	"papigen/bindings/go/papi"
)

const (
	leastReadCosts, mostReadCosts = 9, 255
	settling                      = 100 * time.Microsecond
)

// Counters runs while its benchmark's timer does. Like the timer, it is for the benchmark's own
// goroutine.
type Counters struct {
	b           *testing.B
	set         papi.EventSet
	chosen      selection
	start, now  []int64
	sums        []int64
	readCosts   [][]int64 // for each event, what it counted from one read to the next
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
	if isSimulated() {
		// benchstat keeps apart the results that follow different lines of this form.
		announce.Do(func() { fmt.Println("simulated:", papi.SimulatedModel()) })
		b.Cleanup(func() {
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(0, "MB/s")
		})
	}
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
	counters.readCosts = make([][]int64, count)
	for i := range counters.readCosts {
		counters.readCosts[i] = make([]int64, 0, mostReadCosts)
	}
	values := make([]int64, 3*count)
	counters.start, counters.now, counters.sums = values[:count], values[count:2*count], values[2*count:]
	return counters.set.Read(counters.now)
}

func (counters *Counters) read(values []int64) {
	if counters.chosen.events != nil && counters.failure == nil {
		counters.failure = counters.set.Read(values)
	}
}

// sampleReadCost counts an empty span from Start to Stop. Each real span holds that much of ours.
func (counters *Counters) sampleReadCost() {
	if len(counters.readCosts) > 0 && len(counters.readCosts[0]) < mostReadCosts {
		counters.read(counters.start)
		_, _ = now(counters.b), now(counters.b)
		counters.read(counters.now)
		for i, costs := range counters.readCosts {
			counters.readCosts[i] = append(costs, counters.now[i]-counters.start[i])
		}
	}
}

// removeReadCosts takes the median, which leaves an event that reading does not cause exact.
func (counters *Counters) removeReadCosts() {
	for i, costs := range counters.readCosts {
		sort.Slice(costs, func(a, b int) bool { return costs[a] < costs[b] })
		counters.sums[i] -= counters.timer.spans * costs[len(costs)/2]
		if counters.sums[i] < 0 {
			counters.sums[i] = 0
		}
	}
}

// reportTime replaces the figures of b's timer, which also ran while the counters were read.
func (counters *Counters) reportTime() {
	b, elapsed := counters.b, counters.timer.timed
	b.ReportMetric(float64(elapsed)/float64(b.N), "ns/op")
	// The testing package has no getter for what SetBytes was given.
	if bytes := reflect.ValueOf(b).Elem().FieldByName("bytes"); bytes.CanInt() && bytes.Int() > 0 {
		b.ReportMetric(float64(bytes.Int())*float64(b.N)/1e6/elapsed.Seconds(), "MB/s")
	}
}

// Start starts b's timer and the counters.
func (counters *Counters) Start() {
	if !counters.isRunning {
		counters.b.StartTimer()
		counters.isRunning = true
		if counters.chosen.events != nil && counters.timer.spans > 0 {
			// Starting b's timer wakes the runtime's idle threads, which spin before they sleep again.
			for woken := time.Now(); time.Since(woken) < settling; {
			}
			counters.read(counters.start) // The first read is slower than those that are sampled.
		}
		counters.read(counters.start)
		counters.timer.start = now(counters.b)
	}
}

// Stop stops the counters and b's timer, for work that is not a part of the operation.
func (counters *Counters) Stop() {
	if counters.isRunning {
		end := now(counters.b)
		counters.read(counters.now)
		for i := range counters.sums {
			counters.sums[i] += counters.now[i] - counters.start[i]
		}
		counters.sampleReadCost()
		counters.isRunning = false
		counters.timer.add(end)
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
	if b.N > 0 && counters.timer.spans > 1 {
		counters.reportTime()
	}
	for i := 0; i < leastReadCosts; i++ {
		counters.sampleReadCost()
	}
	err := counters.failure
	if err == nil {
		err = counters.timer.check()
	}
	if err == nil && counters.otherThread != nil {
		err = counters.otherThread()
	}
	if err != nil {
		b.Logf("papibench: %s has no counts for N=%d: %v", b.Name(), b.N, err)
		return
	}
	if b.N > 0 {
		counters.removeReadCosts()
		counters.chosen.report(b, counters.sums, counters.timer.counted)
	}
}

var (
	announce sync.Once
	logged   sync.Map
)

func logOnce(b *testing.B, message string) {
	b.Helper()
	if _, isKnown := logged.LoadOrStore(message, true); !isKnown {
		b.Log("papibench: " + message)
	}
}
