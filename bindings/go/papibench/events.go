package papibench

import (
	"math"
	"strings"
	"testing"
	"time"

	"papigen/bindings/go/papi"
)

// selection is what a benchmark counts and computes.
type selection struct {
	events, units     []string
	metrics, formulas []string
}

func isSimulated() bool { return papi.SimulatedModel() != "" }

// A unit has no spaces.
func unitOf(label string) string {
	if isSimulated() {
		label = "simulated-" + label
	}
	return strings.Join(strings.Fields(label), "_")
}

// choose gives the events that count together here, their groups' metrics, and why the others do not.
func choose(asked []any) (chosen selection, gaps []string) {
	const skipUnavailable, inOneSet = true, true
	choice, err := papi.ChooseEvents(asked, skipUnavailable, inOneSet)
	if err != nil {
		return chosen, []string{"nothing is counted: " + err.Error()}
	}
	for i, name := range choice.LeftOut {
		gaps = append(gaps, "left out "+name+": "+choice.Reasons[i])
	}
	for i, name := range choice.Events {
		kind, _ := papi.EventKind(name)
		component, _ := papi.GetEventComponent(name)
		isOfSockets := kind == "node" && component == 0
		if kind != "thread" && !isOfSockets {
			gaps = append(gaps, "left out "+name+": it is not a count of a thread's own work")
		} else {
			chosen.events = append(chosen.events, name)
			chosen.units = append(chosen.units, unitOf(choice.Labels[i]))
		}
	}
	chosen.metrics, chosen.formulas = choice.Metrics, choice.Formulas
	return chosen, gaps
}

// report gives b each event's count for one operation, and each metric that has a value.
func (chosen selection) report(b *testing.B, sums []int64, elapsed time.Duration) {
	for i, unit := range chosen.units {
		b.ReportMetric(float64(sums[i])/float64(b.N), unit+"/op")
	}
	for i, name := range chosen.metrics {
		value, isAmount, err := papi.MetricPerCall(
			chosen.formulas[i], chosen.events, sums, int64(b.N), elapsed.Nanoseconds())
		switch {
		case err != nil:
			logOnce(b, "left out "+name+": "+err.Error())
		case math.IsNaN(value):
		case isAmount:
			b.ReportMetric(value, unitOf(name)+"/op")
		default:
			b.ReportMetric(value, unitOf(name))
		}
	}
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
