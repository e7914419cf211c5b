package papi_test

import (
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"testing"
	"time"

	"papigen/bindings/go/papi"
)

func newRecorder(t *testing.T, events ...any) papi.Recorder {
	recorder := must(papi.NewRecorder(events...))
	t.Cleanup(func() { ok(t, recorder.Close()) })
	return recorder
}

func reportOf(t *testing.T, recorder papi.Recorder) papi.Report {
	report := must(recorder.Report())
	t.Cleanup(func() { ok(t, report.Close()) })
	return report
}

func TestRegionsFollowGoroutinesThatBlock(t *testing.T) {
	recorder := newRecorder(t, pageFaults)
	work := func() {
		defer recorder.Region("outer").End()
		touch(100)
		time.Sleep(100 * time.Microsecond)
		defer recorder.Region("inner").End()
		runtime.Gosched()
		touch(200)
	}
	var workers sync.WaitGroup
	for worker := 0; worker < 8; worker++ {
		workers.Add(1)
		go func() {
			defer workers.Done()
			for round := 0; round < 25; round++ {
				work()
				touch(50)
			}
		}()
	}
	workers.Wait()

	report := reportOf(t, recorder)
	totals := must(report.Totals())
	equal(t, len(totals), 2)
	for i, pages := range []int64{300, 200} {
		equal(t, totals[i].Calls, 200)
		count := totals[i].Counts[0]
		expect(t, count >= 200*pages && count <= 200*pages+400, totals[i])
	}
	equal(t, totals[1].Region, []string{"outer", "inner"})
	equal(t, len(must(report.Warnings())), 0)
}

func TestAPanicEndsARegionAndFreesTheGoroutine(t *testing.T) {
	recorder := newRecorder(t, pageFaults)
	func() {
		defer func() { equal(t, recover(), any("lost")) }()
		defer recorder.Region("work").End()
		expect(t, isLocked())
		touch(300)
		panic("lost")
	}()
	expect(t, !isLocked())
	about(t, must(reportOf(t, recorder).Count("page-faults", []string{"work"})), 300)
	about(t, count(t, newSet(t, pageFaults), func() { touch(200) })[0], 200)
}

func TestRegionFailuresAreReturnedAndReported(t *testing.T) {
	recorder := newRecorder(t, pageFaults)
	unnamed := recorder.Region("")
	fails(t, unnamed.Err(), papi.EINVAL)
	fails(t, unnamed.End(), papi.EINVAL)
	expect(t, !isLocked())

	ok(t, recorder.Begin("work"))
	fails(t, recorder.End("other"), papi.EINVAL)
	fails(t, elsewhere(func() error { return recorder.End("work") }), papi.ENOTRUN)
	expect(t, isLocked() && must(reportOf(t, recorder).Rows())[0].IsPartial)
	ok(t, recorder.End("work"))
	contains(t, must(reportOf(t, recorder).Warnings())[0], "3 calls")

	ok(t, recorder.Reset())
	equal(t, len(must(reportOf(t, recorder).Rows())), 0)
	open := recorder.Region("work")
	ok(t, elsewhere(recorder.Close))
	fails(t, open.End(), papi.ENOEVST)
	expect(t, !isLocked())
}

func TestARegionAlreadySeenAllocatesNothing(t *testing.T) {
	recorder := newRecorder(t, pageFaults)
	equal(t, testing.AllocsPerRun(200, func() { defer recorder.Region("empty").End() }), 0)
	equal(t, must(reportOf(t, recorder).Totals())[0].Calls, 201)
}

func TestReportForms(t *testing.T) {
	if !withSoftwarePresets(t) {
		return
	}
	options := papi.RecorderOptions{SkipUnavailable: true}
	recorder := must(papi.NewRecorderWith(options, papi.TOT_INS, "nonsense", papi.TOT_CYC))
	ok(t, recorder.Region("caf\xe9").End())
	report := reportOf(t, recorder)
	ok(t, recorder.Close())

	equal(t, must(report.Events()), []string{"PAPI_TOT_INS", "PAPI_TOT_CYC"})
	equal(t, must(report.Ratios()), []string{"ipc"})
	equal(t, must(report.Skipped())[0].Event, "nonsense")
	equal(t, must(report.IsMultiplexed()), false)
	equal(t, must(report.IsSimulated()), false)
	equal(t, report.String(), must(report.Table()))
	contains(t, must(report.Csv()), `,"caf\xe9",`)
	path := must(report.Write(filepath.Join(t.TempDir(), "run.json")))
	equal(t, string(must(os.ReadFile(path))), must(report.Json()))
}
