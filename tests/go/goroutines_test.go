package papi_test

import (
	"errors"
	"fmt"
	"runtime"
	"sync"
	"testing"

	"papigen/bindings/go/papi"
)

func countWhileWandering(pages int) error {
	set, err := papi.NewEventSet(pageFaults)
	if err != nil {
		return err
	}
	defer set.Close()
	wander()
	if err := set.Start(); err != nil {
		return err
	}
	touch(pages / 2)
	wander()
	touch(pages / 2)
	wander()
	var values [1]int64
	if err := set.Stop(values[:]); err != nil || isAbout(values[0], pages) {
		return err
	}
	return fmt.Errorf("counted %d of %d page faults", values[0], pages)
}

func TestGoroutinesThatSleepAndBlock(t *testing.T) {
	var group sync.WaitGroup
	for goroutine := 0; goroutine < 8; goroutine++ {
		group.Add(1)
		go func(pages int) {
			defer group.Done()
			for run := 0; run < 200; run++ {
				if err := countWhileWandering(pages); err != nil {
					t.Error(err)
					return
				}
			}
		}(120 + 20*goroutine)
	}
	group.Wait()
}

func TestEachWayOfEndingLetsTheGoroutineGo(t *testing.T) {
	for name, end := range map[string]func(papi.EventSet) error{
		"Stop":            func(set papi.EventSet) error { return set.Stop(make([]int64, 1)) },
		"StopFloats":      func(set papi.EventSet) error { return errorOf(set.StopFloats()) },
		"Close":           papi.EventSet.Close,
		"DestroyEventset": papi.EventSet.DestroyEventset,
	} {
		t.Run(name, func(t *testing.T) {
			set := newSet(t, pageFaults)
			ok(t, set.Start())
			equal(t, isLocked(), true)
			ok(t, end(set))
			equal(t, isLocked(), false)
		})
	}
}

func TestFailuresLeaveTheLockAsItWas(t *testing.T) {
	set, second := newSet(t, pageFaults), newSet(t, taskClock)
	fails(t, newSet(t).Start(), papi.EINVAL)
	fails(t, papi.EventSet{}.Start(), papi.ENOEVST)
	equal(t, isLocked(), false)

	ok(t, set.Start())
	fails(t, set.Start(), papi.EISRUN)
	ok(t, second.Start())
	ok(t, second.Stop(make([]int64, 1)))
	fails(t, second.Stop(make([]int64, 1)), papi.ENOTRUN)
	fails(t, set.Stop(nil), papi.EBUF)
	ok(t, second.Close())
	equal(t, isLocked(), true)
	ok(t, set.Stop(make([]int64, 1)))
	equal(t, isLocked(), false)
}

func TestTheProgramsOwnLockIsKept(t *testing.T) {
	runtime.LockOSThread()
	set := newSet(t, pageFaults)
	count(t, set, func() {})
	fails(t, set.Stop(make([]int64, 1)), papi.ENOTRUN)
	ok(t, set.Close())
	ok(t, set.Close())
	equal(t, isLocked(), true)
	runtime.UnlockOSThread()
	equal(t, isLocked(), false)
}

func TestAnotherGoroutineCannotReadOrStop(t *testing.T) {
	set := newSet(t, pageFaults)
	values := count(t, set, func() {
		touch(100)
		for _, call := range []func([]int64) error{set.Read, set.Accum, set.Stop} {
			call := call
			fails(t, elsewhere(func() error { return call(make([]int64, 1)) }), papi.EINVAL)
		}
		fails(t, elsewhere(set.Reset), papi.EINVAL)
		equal(t, isLocked(), true)
	})
	about(t, values[0], 100)
}

func TestCloseFromAnotherGoroutine(t *testing.T) {
	endings := []func(papi.EventSet) error{papi.EventSet.Close, papi.EventSet.DestroyEventset}
	for _, end := range endings {
		set, end := newSet(t, pageFaults), end
		ok(t, set.Start())
		ok(t, elsewhere(func() error {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			if err := end(set); err != nil || isLocked() {
				return err
			}
			return errors.New("closing took the closer's own lock")
		}))
		fails(t, set.Stop(make([]int64, 1)), papi.ENOEVST)
		equal(t, isLocked(), false)
	}
}

func TestCloseWhileTheOwnerReads(t *testing.T) {
	for round := 0; round < 50; round++ {
		set := newSet(t, pageFaults)
		ok(t, set.Start())
		go set.Close()
		var err error
		for err == nil {
			err = set.Read(make([]int64, 1))
		}
		fails(t, err, papi.ENOEVST)
		ok(t, set.Close())
		equal(t, isLocked(), false)
	}
}

func TestNobodyInheritsFromAGoroutineThatEndsWhileCounting(t *testing.T) {
	for round := 0; round < 20; round++ {
		set := newSet(t, pageFaults)
		ok(t, elsewhere(set.Start))
		for heir := 0; heir < 10; heir++ {
			err := elsewhere(func() error {
				runtime.LockOSThread() // never unlocked, so that each heir has a new thread
				return set.Read(make([]int64, 1))
			})
			expect(t, errors.Is(err, papi.ENOTRUN) || errors.Is(err, papi.EINVAL), err)
		}
	}
}

func TestUserLocksHoldTheGoroutine(t *testing.T) {
	set := newSet(t, pageFaults)
	ok(t, papi.Lock(papi.USR1_LOCK))
	ok(t, papi.Lock(papi.USR2_LOCK))
	count(t, set, wander)
	expect(t, elsewhere(func() error { return papi.Unlock(papi.USR1_LOCK) }) != nil)
	ok(t, papi.Unlock(papi.USR1_LOCK))
	equal(t, isLocked(), true)
	ok(t, papi.Unlock(papi.USR2_LOCK))
	fails(t, papi.Lock(99), papi.EINVAL)
	equal(t, isLocked(), false)
}
