package papi

import (
	"fmt"
	"runtime"
	"strings"
)

// NewEventSet creates a set of these events, or fails naming the one that cannot be counted. With
// none, the set is empty. The caller closes it.
func NewEventSet(events ...any) (EventSet, error) {
	return newEventset(events...)
}

// Counts is what [Measure] or [MeasureProcess] counted.
type Counts struct {
	// Names has the events, in the order in which they were given, and then those of groups.
	Names []string
	// Values has a count for each name.
	Values []int64
	// Coverage has a line for each thing that the counts leave out, such as other goroutines' work.
	Coverage string
}

// Measure runs work on the calling goroutine and counts the events. With none it counts those in
// PAPI_EVENTS, or else [DefaultEvents]. Goroutines that work starts are not counted. If an event
// cannot be counted, work does not run. If work panics or ends the goroutine, counting stops and
// nothing leaks.
func Measure(work func(), events ...any) (Counts, error) {
	// A set that starts on the thread that filled it need not be built a second time.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	return measure(work, events, false)
}

// MeasureProcess is [Measure] for the whole process: every goroutine and thread, the runtime's own
// included, and its child processes. It holds no goroutine on its thread.
func MeasureProcess(work func(), events ...any) (Counts, error) {
	return measure(work, events, true)
}

func measure(work func(), events []any, isProcess bool) (Counts, error) {
	if work == nil {
		return Counts{}, newError(EINVAL, "measure", "work is nil", "Pass the function to measure.")
	}
	set, err := newMeasure(events, isProcess)
	if err != nil {
		return Counts{}, err
	}
	defer set.Close()
	names, err := set.EventNames()
	if err != nil {
		return Counts{}, err
	}
	values := make([]int64, len(names))
	if err := set.beginMeasure(false); err != nil {
		return Counts{}, err
	}

	if err := set.Start(); err != nil {
		return Counts{}, err
	}
	work()
	if err := set.Stop(values); err != nil {
		return Counts{}, err
	}
	coverage, err := set.endMeasure("MeasureProcess")
	if err != nil {
		return Counts{}, err
	}
	return Counts{Names: names, Values: values, Coverage: coverage}, nil
}

// Get gives the count of an event, however it is spelled. It fails if that event was not counted.
func (counts Counts) Get(event any) (int64, error) {
	for i, name := range counts.Names {
		if event == any(name) {
			return counts.Values[i], nil
		}
	}
	place, err := findCount(event, counts.Names)
	if err != nil {
		return 0, err
	}
	return counts.Values[place], nil
}

// String gives the counts as name=value pairs, and under them their coverage.
func (counts Counts) String() string {
	pairs := make([]string, len(counts.Names))
	for i, name := range counts.Names {
		pairs[i] = fmt.Sprintf("%s=%d", name, counts.Values[i])
	}
	return strings.TrimSpace(strings.Join(pairs, " ") + "\n" + counts.Coverage)
}
