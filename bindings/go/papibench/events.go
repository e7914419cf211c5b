package papibench

import (
	"fmt"
	"strings"
	"testing"

	"papigen/bindings/go/papi"
)

// choose gives the events that count together here, a unit for each, and why the others do not. A
// recorder knows groups and defaults, so one makes the choice.
func choose(asked []any) (names, units, gaps []string) {
	counted, skipped, err := tryRecorder(asked)
	if err != nil {
		return nil, nil, []string{"nothing is counted: " + err.Error()}
	}
	for _, event := range skipped {
		gaps = append(gaps, fmt.Sprintf("left out %s: %s", event.Event, event.Reason))
	}
	for _, name := range counted {
		if kind, _ := papi.EventKind(name); kind != "thread" {
			gaps = append(gaps, "left out "+name+": it is not a count of a thread's own work")
		} else {
			names, units = append(names, name), append(units, unitOf(name, asked))
		}
	}
	return names, units, gaps
}

func tryRecorder(asked []any) ([]string, []papi.SkippedEvent, error) {
	recorder, err := papi.NewRecorderWith(papi.RecorderOptions{SkipUnavailable: true}, asked...)
	if err != nil {
		return nil, nil, err
	}
	defer recorder.Close()
	report, err := recorder.Report()
	if err != nil {
		return nil, nil, err
	}
	defer report.Close()
	names, err := report.Events()
	if err != nil {
		return nil, nil, err
	}
	skipped, err := report.Skipped()
	return names, skipped, err
}

// unitOf spells an event as it was asked for, or else as perf does. A unit has no spaces.
func unitOf(name string, asked []any) string {
	unit := name
	if strings.HasPrefix(name, "perf::") {
		unit = strings.ToLower(strings.TrimPrefix(name, "perf::"))
	}
	for _, event := range asked {
		typed, isText := event.(string)
		if own, _ := papi.EventCodeToName(typed); isText && own == name {
			unit = typed
		}
	}
	return strings.Join(strings.Fields(unit), "_")
}

// startSet gives a running set that lasts as long as the benchmark.
func startSet(b *testing.B, names []string, isProcess bool) (papi.EventSet, error) {
	set, err := papi.NewEventSet(names)
	if err != nil {
		return set, err
	}
	b.Cleanup(func() { set.Close() })
	if isProcess {
		if err := set.AttachProcess(0); err != nil {
			return set, err
		}
	}
	return set, set.Start()
}
