package papi_test

import (
	"testing"

	"papigen/bindings/go/papi"
)

func TestWorkersAddWorkUnderAnotherGoroutinesRegion(t *testing.T) {
	for _, options := range []papi.RecorderOptions{{}, {Process: true}} {
		recorder := must(papi.NewRecorderWith(options, pageFaults))
		defer recorder.Close()
		ok(t, recorder.DefineWork("items"))
		ok(t, recorder.DefineMetric("each", "{page-faults} / {items}"))
		contains(t, fails(t, recorder.DefineMetric("bad", "1 + + 2"), papi.EINVAL).Error(), "column 5")

		solve := recorder.Region("solve")
		ok(t, elsewhere(func() error {
			if err := recorder.Add("items", 7); options.Process != (err == nil) {
				t.Error("only a region of the process takes another goroutine's work:", err)
			}
			sweep := recorder.RegionUnder([]string{"solve"}, "sweep")
			defer sweep.End()
			touch(5000)
			return recorder.Add("items", 50)
		}))
		ok(t, recorder.BeginUnder([]string{"solve"}, "sweep"))
		ok(t, recorder.End("sweep"))
		ok(t, solve.End())
		equal(t, isLocked(), false)

		report := must(recorder.Report())
		defer report.Close()
		equal(t, must(report.Work()), []string{"items"})
		equal(t, must(report.Formulas()), []string{"{perf::PAGE-FAULTS} / {items}"})
		sweep := must(report.Totals())[1]
		equal(t, sweep.Region, []string{"solve", "sweep"})
		expect(t, sweep.Calls == 2 && 100 <= sweep.Ratios[0] && sweep.Ratios[0] <= 110, sweep)
	}
}

func TestARecorderTakesAGroup(t *testing.T) {
	group := must(papi.FindGroup("os"))
	recorder := must(papi.NewRecorder("@os"))
	defer recorder.Close()
	report := must(recorder.Report())
	defer report.Close()
	equal(t, must(report.Events()), group.Events)
	equal(t, must(report.Ratios()), group.Metrics)
	equal(t, must(papi.ChooseEvents([]any{"@os"}, false, true)).Events, group.Events)
	expect(t, len(group.Metrics) > 0 && len(must(papi.ListGroups())) >= 6, group)
	each, isAmount, err := papi.MetricPerCall("2 * {a}", []string{"a"}, []int64{600}, 10, 1)
	expect(t, err == nil && each == 120 && isAmount, each)
	fails(t, errorOf(papi.FindGroup("none")), papi.ENOEVNT)
}
