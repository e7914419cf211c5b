// PAPI 5's high-level calls. PAPI 6 dropped them, so these use event sets.

package papi

import (
	"runtime"
	"sync"

	papigen "papigen/bindings/go/papi"
)

// counters is what StartCounters started on one thread.
type counters struct {
	set  papigen.EventSet
	size int
}

// startedCounters maps a thread's ID to its *counters. A goroutine that ends while counting leaves
// a stopped set here, and a later thread may get the same ID.
var startedCounters sync.Map

// ownCounters gives the counters that this goroutine started, or nil.
func ownCounters() *counters {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if papigen.Init() != nil {
		return nil
	}
	found, ok := startedCounters.Load(papigen.ThreadId())
	if !ok {
		return nil
	}
	started := found.(*counters)
	if state, err := started.set.State(); err != nil || state&papigen.RUNNING == 0 {
		startedCounters.Delete(papigen.ThreadId())
		_ = started.set.Close() // its goroutine has ended, so there is nobody to tell
		return nil
	}
	return started
}

func notStarted(call string) error {
	return newError(ENOTRUN, call, "this goroutine has started no counters",
		"Call StartCounters on it first.")
}

// StartCounters starts counting the events on this goroutine.
func StartCounters(events []Event) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if ownCounters() != nil {
		return newError(EISRUN, "start_counters", "this goroutine has already started counters",
			"Call StopCounters first.")
	}
	set, err := papigen.CreateEventset()
	if err != nil {
		return err
	}
	startedCounters.Store(papigen.ThreadId(), &counters{set, len(events)})
	if err = set.AddEvents(events); err == nil {
		err = set.Start()
	}
	if err != nil {
		startedCounters.Delete(papigen.ThreadId())
		_ = set.Close() // the first failure is the one to report
	}
	return err
}

// ReadCounters copies the counts of [StartCounters] into values, then sets them to zero.
func ReadCounters(values []int64) error {
	started := ownCounters()
	if started == nil {
		return notStarted("read_counters")
	}
	if len(values) >= started.size {
		for i := range values[:started.size] {
			values[i] = 0
		}
	}
	return started.set.Accum(values)
}

// AccumCounters adds the counts of [StartCounters] to values, then sets them to zero.
func AccumCounters(values []int64) error {
	started := ownCounters()
	if started == nil {
		return notStarted("accum_counters")
	}
	return started.set.Accum(values)
}

// StopCounters ends what [StartCounters] began and gives the final counts, or ends the counting
// that a rate call began.
func StopCounters(values []int64) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	started := ownCounters()
	if started == nil {
		return papigen.RateStop()
	}
	if err := started.set.Stop(values); err != nil {
		return err
	}
	startedCounters.Delete(papigen.ThreadId())
	return started.set.Close()
}

// Flips gives the rate of floating-point instructions. The first call starts counting.
func Flips() (rtime, ptime float32, count int64, rate float32, err error) {
	return papigen.FlipsRate(FP_INS)
}

// Flops gives the rate of floating-point operations. The first call starts counting.
func Flops() (rtime, ptime float32, count int64, rate float32, err error) {
	return papigen.FlopsRate(FP_OPS)
}

// Ipc gives the instructions per cycle. The first call starts counting.
func Ipc() (rtime, ptime float32, count int64, rate float32, err error) {
	return papigen.Ipc()
}
