package papi_test

import (
	"testing"

	"papigen/bindings/go/papi"
)

func TestMeasuresAndSetsTakeLists(t *testing.T) {
	for list, names := range map[string][]string{
		"@os":                    must(papi.FindGroup("os")).Events,
		"task-clock,page-faults": {taskClock, pageFaults},
	} {
		counts := must(papi.Measure(func() { touch(1000) }, list))
		equal(t, counts.Names, names)
		about(t, must(counts.Get(pageFaults)), 1000)

		counts = must(papi.MeasureProcess(func() { touch(1000) }, list))
		equal(t, counts.Names, names)
		faults := must(counts.Get(pageFaults))
		expect(t, 1000 <= faults && faults < 1500, counts)

		set := newSet(t, list)
		equal(t, must(set.EventNames()), names)
		counts = papi.Counts{Names: names, Values: count(t, set, func() { touch(1000) })}
		about(t, must(counts.Get(pageFaults)), 1000)
	}
}

func TestWithNoListAMeasureReadsTheVariableAndASetIsEmpty(t *testing.T) {
	if !inChild(t, "PAPI_EVENTS=task-clock,page-faults") {
		return
	}
	counts := must(papi.Measure(func() { touch(1000) }))
	equal(t, counts.Names, []string{taskClock, pageFaults})
	about(t, counts.Values[1], 1000)
	equal(t, must(newSet(t).NumEvents()), 0)
}

func TestChoosingEvents(t *testing.T) {
	choice := must(papi.ChooseEvents("page-faults,no-such", true, true))
	equal(t, choice.Events, []string{pageFaults})
	equal(t, choice.Labels, []string{"page-faults"})
	equal(t, choice.LeftOut, []string{"no-such"})
	fails(t, errorOf(papi.ChooseEvents("page-faults,no-such", false, true)), papi.ENOEVNT)
}

func TestAProfilerWithNoEventSamplesTheTaskClock(t *testing.T) {
	profiler := must(papi.CreateProfiler(0))
	defer profiler.Close()
	ok(t, profiler.Run(func() {
		for end := papi.GetVirtUsec() + 100_000; papi.GetVirtUsec() < end; {
		}
	}))
	modules := must(profiler.Modules())
	expect(t, len(modules) > 0 && modules[0].Event == taskClock, modules)
}
