package papi_test

import (
	"runtime"
	"runtime/pprof"
	"sync"
	"testing"

	"papigen/bindings/go/papi"
)

func onGoroutines(count int, work func()) {
	var all sync.WaitGroup
	all.Add(count)
	for i := 0; i < count; i++ {
		go func() {
			defer all.Done()
			work()
		}()
	}
	all.Wait()
}

func takeTotals(t *testing.T, recorder papi.Recorder) []papi.RegionTotal {
	report := must(recorder.Take())
	defer report.Close()
	equal(t, len(must(report.Warnings())), 0)
	contains(t, must(report.Prometheus()), `papi_region_calls_total{region="request"}`)
	return must(report.Totals())
}

func TestWaitingGoroutinesDoNotEachTakeAThread(t *testing.T) {
	if !inChild(t, "GOMAXPROCS=2") {
		return
	}
	const requests = 1000
	recorder := newRecorder(t, pageFaults)
	ok(t, recorder.DefineWork("items"))
	var arrived sync.WaitGroup
	arrived.Add(requests)
	onGoroutines(requests, func() {
		defer recorder.Region("request").End()
		arrived.Done()
		arrived.Wait()
		defer recorder.Region("reply").End()
		touch(50)
		ok(t, recorder.Add("items", 1))
	})
	threads := pprof.Lookup("threadcreate").Count()
	expect(t, threads < 300, threads)
	equal(t, must(reportOf(t, recorder).Count("items", []string{"request", "reply"})), requests)
	totals := takeTotals(t, recorder)
	equal(t, len(totals), 2)
	reply := totals[1]
	expect(t, reply.Calls == requests && reply.IsEstimate && !reply.IsPartial, reply)
	expect(t, reply.CountedCalls >= 98 && reply.CountedCalls == totals[0].CountedCalls, reply)
	expect(t, reply.Counts[0] >= 50*requests && reply.Counts[0] < 55*requests, reply)

	ok(t, recorder.Region("request").End())
	expect(t, !takeTotals(t, recorder)[0].IsEstimate)
}

// With one run queue, the order of the turns does not depend on how busy the machine is.
func TestGoroutinesThatOnlyTakeTurnsAreAllCounted(t *testing.T) {
	if !inChild(t, "GOMAXPROCS=1") {
		return
	}
	recorder := newRecorder(t, pageFaults)
	onGoroutines(200, func() {
		defer recorder.Region("request").End()
		touch(500)
		runtime.Gosched() // as a preemption would
		touch(500)
	})
	total := takeTotals(t, recorder)[0]
	expect(t, total.CountedCalls == 200 && total.Counts[0] >= 200*1000, total)
}
