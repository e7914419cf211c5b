//go:build linux && cgo

package papi

// #include "pins.h"
// #include "recorder/timed_callers.h"
import "C"

import (
	"runtime"
	"sync/atomic"
	"time"

	"papigen/bindings/go/internal/goroutine"
)

// A goroutine that waits in a counted region keeps its OS thread, and the run time starts another.
// This file decides which calls are counted on their thread, and which go by the goroutine's ID.

const (
	spareThreads = 16
	// Once threads are crowded, this many more may be held before calls are only timed.
	extraThreads = 80
	longestYield = 2 * time.Second
)

var crowd = int32(runtime.GOMAXPROCS(0) + spareThreads)

func init() {
	C.go_untallied_threads = C.int32_t(crowd)
}

func heldThreads() int32 {
	return atomic.LoadInt32((*int32)(&C.go_held_threads))
}

func hasTimedCalls() bool {
	return atomic.LoadInt32((*int32)(&C.pg_timed_callers)) > 0
}

// caller gives the goroutine's ID if the call goes by that, and 0 if it is counted on its thread.
func (recorder Recorder) caller(begins bool) int64 {
	if hasProcessRecorders.Load() || hasTimedCalls() || begins && heldThreads() >= crowd {
		return recorder.findCaller(begins)
	}
	return 0
}

func (recorder Recorder) findCaller(begins bool) int64 {
	if hasProcessRecorders.Load() {
		if countsProcess, _ := recorder.countsProcess(); countsProcess {
			return goroutine.ID()
		}
	}
	if C.go_has_pin(recorder.handle) {
		return 0
	}
	var id int64
	if hasTimedCalls() {
		id = goroutine.ID()
		if isTiming, _ := recorder.isTiming(id); isTiming {
			return id
		}
	}
	if !begins || mayHoldThread() {
		return 0
	}
	if id == 0 {
		id = goroutine.ID()
	}
	return id
}

// mayHoldThread first lets the goroutines that hold threads finish, as long as they are running.
// Otherwise a queue of goroutines that never wait would fill the threads just by being preempted.
func mayHoldThread() bool {
	if C.go_has_pin(C.GO_ANY_HANDLE) {
		return true
	}
	// The counts are estimates already, for which fewer calls will do.
	if hasTimedCalls() {
		return heldThreads() < crowd
	}
	for start := time.Now(); heldThreads() >= crowd && time.Since(start) < longestYield; {
		before := time.Now()
		runtime.Gosched()
		if time.Since(before) < time.Millisecond || !C.go_holders_are_running() {
			break
		}
	}
	return heldThreads() < crowd+extraThreads
}
