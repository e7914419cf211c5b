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
	// The testing package's own work may take this long in a simulation.
	noticeableIfSimulated = 100 * time.Millisecond
)

// cpuClock reads a running set of the task clock. In a simulation, each instruction stands for a
// nanosecond. Its zero value always reads 0.
type cpuClock struct{ set papi.EventSet }

func startClock(b *testing.B, isProcess bool) (cpuClock, error) {
	event := "task-clock"
	if isSimulated() {
		event = "instructions"
	}
	set, err := startSet(b, []string{event}, isProcess)
	return cpuClock{set}, err
}

func (clock cpuClock) now() time.Duration {
	var used [1]int64
	_ = clock.set.Read(used[:]) // If it fails, so do the counters, which say why.
	return time.Duration(used[0])
}

// moment is a reading of the wall clock and of b's timer.
type moment struct{ wall, timer time.Duration }

var epoch = time.Now()

func now(b *testing.B) moment {
	wall := time.Since(epoch)
	if timer, isKnown := any(b).(interface{ Elapsed() time.Duration }); isKnown { // from Go 1.20
		return moment{wall, timer.Elapsed()}
	}
	return moment{wall, wall}
}

// timerWatch notices that the counters ran while b's timer did not. The testing package has no hook
// to stop them with it, so such counts can only be refused.
type timerWatch struct {
	start moment
	// From each Start to its Stop, without the reads: the wall time, and what b's timer saw of it.
	counted, timed time.Duration
	spans          int64
	process        cpuClock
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
	watch.counted, watch.timed, watch.spans = 0, 0, 0
	watch.pauses, watch.used = worldPauses().Counts, watch.process.now()
}

func (watch *timerWatch) add(end moment) {
	wall := end.wall - watch.start.wall
	watch.spans++
	watch.counted += wall
	if wasReset := end.timer <= wall; wasReset {
		watch.timed = end.timer
	} else {
		watch.timed += end.timer - watch.start.timer
	}
}

// newPauses counts the pauses since the last reset. It also adds up the longest two, to allow for
// those with which b.Loop begins and ends, however busy the machine is.
func (watch *timerWatch) newPauses() (total int64, longestTwo time.Duration) {
	pauses := worldPauses()
	for i := len(pauses.Counts) - 1; i >= 0; i-- {
		added := int64(pauses.Counts[i] - watch.pauses[i])
		for rank := total; rank < total+added && rank < 2; rank++ {
			longestTwo += time.Duration(pauses.Buckets[i+1] * float64(time.Second))
		}
		total += added
	}
	return total, longestTwo
}

func (watch *timerWatch) check() error {
	const testingsOwnPauses = 3
	timed, untimed := watch.timed, watch.counted-watch.timed
	wasIdle := untimed < longestWait && watch.process.now()-watch.used < timed+untimed/2
	pauses, longestTwo := watch.newPauses()
	allowed := noticeable + timed/20
	if pauses > 2*watch.spans {
		// b.Loop or the benchmark reset the timer. However short, a set-up can cause most of the counts.
		allowed, wasIdle = noticeable/2, false
	}
	if isSimulated() {
		allowed, wasIdle = noticeableIfSimulated, false
	}
	wasSwitched := pauses > 2*watch.spans+testingsOwnPauses && untimed > noticeable
	if !wasSwitched && (wasIdle || untimed-longestTwo < allowed) {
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
		if isSimulated() {
			return fmt.Errorf("other threads ran %d instructions, and the counted one %d. Use Open",
				others, own)
		}
		return fmt.Errorf("other threads used %v of CPU time, and the counted one %v. Use Open",
			others.Round(time.Microsecond), own.Round(time.Microsecond))
	}, err
}
