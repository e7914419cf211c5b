package papibench

import (
	"fmt"
	"runtime/metrics"
	"testing"
	"time"
)

// Less than this may be the testing package's own work on a busy machine.
const noticeable = 20 * time.Millisecond

// timerWatch notices that b's timer was stopped or reset behind the counters' back. The testing
// package has no hook for that, so the counts cannot be mended.
type timerWatch struct {
	since    time.Time
	counted  time.Duration
	switches uint64 // of the timer, by Counters
	pauses   uint64 // before the last reset
}

// worldPauses grows with each start and stop of a timer, from Go 1.22.
func worldPauses() (count uint64) {
	samples := []metrics.Sample{{Name: "/sched/pauses/total/other:seconds"}}
	metrics.Read(samples)
	if samples[0].Value.Kind() == metrics.KindFloat64Histogram {
		for _, inBucket := range samples[0].Value.Float64Histogram().Counts {
			count += inBucket
		}
	}
	return count
}

func (watch *timerWatch) reset() {
	*watch = timerWatch{pauses: worldPauses()}
}

func (watch *timerWatch) start() {
	watch.switches++
	watch.since = time.Now()
}

func (watch *timerWatch) stop() {
	watch.switches++
	watch.counted += time.Since(watch.since)
}

func (watch *timerWatch) check(b *testing.B) error {
	const testingsOwnPauses = 3
	timer, isKnown := any(b).(interface{ Elapsed() time.Duration }) // from Go 1.20
	if !isKnown {
		return nil
	}
	untimed := watch.counted - timer.Elapsed()
	wasSwitched := worldPauses() > watch.pauses+watch.switches+testingsOwnPauses
	if untimed < timer.Elapsed()/20 || (untimed < noticeable && !wasSwitched) {
		return nil
	}
	return fmt.Errorf("the counters ran for %v that b's timer left out. Call Open just before the "+
		"loop, and use its Stop, Start and Reset in place of b's", untimed.Round(time.Microsecond))
}

// watchOtherThreads gives a check that the calling thread did most of the process's work meanwhile.
func watchOtherThreads(b *testing.B) (func() error, error) {
	clock := []string{"task-clock"}
	process, err := startSet(b, clock, true)
	if err != nil {
		return nil, err
	}
	thread, err := startSet(b, clock, false)
	return func() error {
		var all, own [1]int64
		if err := process.Read(all[:]); err != nil {
			return err
		}
		if err := thread.Read(own[:]); err != nil {
			return err
		}
		others := time.Duration(all[0] - own[0])
		if others < 2*time.Duration(own[0])+time.Millisecond {
			return nil
		}
		return fmt.Errorf("other threads used %v of CPU time, and the counted one %v. Use Open",
			others.Round(time.Microsecond), time.Duration(own[0]).Round(time.Microsecond))
	}, err
}
