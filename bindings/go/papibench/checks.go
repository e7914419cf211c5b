package papibench

import (
	"fmt"
	"runtime/metrics"
	"testing"
	"time"

	"papigen/bindings/go/papi"
)

const (
	// Less than this may be the testing package's own work around the benchmark.
	noticeable = 500 * time.Microsecond
	// Less than this may be a wait for the CPU.
	longestWait = 20 * time.Millisecond
)

// cpuClock reads a running set of the task clock. Its zero value always reads 0.
type cpuClock struct{ set papi.EventSet }

func startClock(b *testing.B, isProcess bool) (cpuClock, error) {
	set, err := startSet(b, []string{"task-clock"}, isProcess)
	return cpuClock{set}, err
}

func (clock cpuClock) now() time.Duration {
	var used [1]int64
	_ = clock.set.Read(used[:]) // If it fails, so do the counters, which say why.
	return time.Duration(used[0])
}

// timerWatch notices that the counters ran while b's timer did not. The testing package has no hook
// to stop them with it, so such counts can only be refused.
type timerWatch struct {
	since    time.Time
	counted  time.Duration
	switches uint64 // how often Counters started or stopped the timer
	process  cpuClock
	// The readings at the last reset.
	pauses []uint64
	used   time.Duration
}

// worldPauses is the runtime's histogram of stop-the-world pauses, which shows starts and stops of
// b's timer: each causes one. It is empty before Go 1.22.
func worldPauses() *metrics.Float64Histogram {
	samples := []metrics.Sample{{Name: "/sched/pauses/total/other:seconds"}}
	metrics.Read(samples)
	if samples[0].Value.Kind() != metrics.KindFloat64Histogram {
		return &metrics.Float64Histogram{}
	}
	return samples[0].Value.Float64Histogram()
}

func (watch *timerWatch) reset() {
	watch.counted, watch.switches = 0, 0
	watch.pauses, watch.used = worldPauses().Counts, watch.process.now()
}

func (watch *timerWatch) start() {
	watch.since = time.Now()
}

func (watch *timerWatch) stop() {
	watch.switches += 2
	watch.counted += time.Since(watch.since)
}

// newPauses counts the pauses since the last reset, and gives the longest, to allow for a busy
// machine.
func (watch *timerWatch) newPauses() (total uint64, longest time.Duration) {
	pauses := worldPauses()
	for i, count := range pauses.Counts {
		if count > watch.pauses[i] {
			total += count - watch.pauses[i]
			longest = time.Duration(pauses.Buckets[i] * float64(time.Second))
		}
	}
	return total, longest
}

func (watch *timerWatch) check(b *testing.B) error {
	timer, isKnown := any(b).(interface{ Elapsed() time.Duration }) // from Go 1.20
	if !isKnown {
		return nil
	}
	untimed := watch.counted - timer.Elapsed()
	wasIdle := untimed < longestWait && watch.process.now()-watch.used < timer.Elapsed()+untimed/2
	const testingsOwnPauses = 3
	pauses, longest := watch.newPauses() // The one that ends the benchmark is not timed.
	wasSwitched := pauses > watch.switches+testingsOwnPauses && untimed > noticeable
	if !wasSwitched && (wasIdle || untimed-2*longest < noticeable+timer.Elapsed()/20) {
		return nil
	}
	return fmt.Errorf("the counters ran for %v that b's timer left out. Call Open just before the "+
		"loop and Stop just after it, and use Stop, Start and Reset in place of b's own",
		untimed.Round(time.Microsecond))
}

// watchOtherThreads gives a check that the calling thread did most of the process's work meanwhile.
func watchOtherThreads(b *testing.B, process cpuClock) (func() error, error) {
	thread, err := startClock(b, false)
	before := process.now()
	return func() error {
		own := thread.now()
		others := process.now() - before - own
		if others < 2*own+noticeable/2 {
			return nil
		}
		return fmt.Errorf("other threads used %v of CPU time, and the counted one %v. Use Open",
			others.Round(time.Microsecond), own.Round(time.Microsecond))
	}, err
}
