package papibench

import (
	"strings"
	"testing"

	"papigen/bindings/go/papi"
)

// choose gives the events that count together here, a unit for each, and why the others do not.
func choose(asked []any) (names, units, gaps []string) {
	const skipUnavailable, inOneSet = true, true
	choice, err := papi.ChooseEvents(asked, skipUnavailable, inOneSet)
	if err != nil {
		return nil, nil, []string{"nothing is counted: " + err.Error()}
	}
	for i, name := range choice.LeftOut {
		gaps = append(gaps, "left out "+name+": "+choice.Reasons[i])
	}
	for i, name := range choice.Events {
		if kind, _ := papi.EventKind(name); kind != "thread" {
			gaps = append(gaps, "left out "+name+": it is not a count of a thread's own work")
		} else {
			unit := strings.Join(strings.Fields(choice.Labels[i]), "_") // A unit has no spaces.
			names, units = append(names, name), append(units, unit)
		}
	}
	return names, units, gaps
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
