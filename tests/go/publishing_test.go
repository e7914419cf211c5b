package papi_test

import (
	"sync"
	"testing"

	"papigen/bindings/go/papi"
	"papigen/tests/go/othertool"
)

func needPublishing(t *testing.T) {
	ok(t, papi.Init())
	if !othertool.HasSDE() {
		t.Skip("this PAPI has no sde component or no libsde")
	}
}

func TestRawLibpapiReadsAPublishedCountExactly(t *testing.T) {
	needPublishing(t)
	counter := must(papi.Publish("solver", "iterations"))
	defer func() { ok(t, counter.Close()) }()
	addOnFourGoroutines := func() {
		var workers sync.WaitGroup
		for worker := 0; worker < 4; worker++ {
			workers.Add(1)
			go func() {
				defer workers.Done()
				for i := 0; i < 100000; i++ {
					if err := counter.Add(3); err != nil {
						t.Error(err)
					}
				}
			}()
		}
		workers.Wait()
	}
	equal(t, othertool.Count("sde:::solver::iterations", addOnFourGoroutines), 1200000)
	equal(t, count(t, newSet(t, "sde:::solver::iterations"), addOnFourGoroutines), []int64{1200000})
	contains(t, fails(t, counter.Add(-1), papi.EINVAL).Error(), "cannot fall")
}

func TestAPublishedLevelIsReadAsItIs(t *testing.T) {
	needPublishing(t)
	queue := must(papi.PublishLevel("solver", "queue"))
	ok(t, queue.Set(40))
	equal(t, othertool.Count("sde:::solver::queue", func() { ok(t, queue.Add(-15)) }), 25)
}
