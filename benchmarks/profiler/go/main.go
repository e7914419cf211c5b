// This program times the same work plain and sampled at 1 kHz, in alternating order. Given
// "locked" after the number of pairs, it only locks the thread in place of sampling.
package main

import (
	"fmt"
	"log"
	"os"
	"runtime"
	"strconv"
	"time"

	"papigen/bindings/go/papi"
)

var value uint64 = 2

func work() {
	local := value
	for step := 0; step < 20_000_000; step++ {
		local = local*local + 1
	}
	value = local
}

func lockedWork() {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	work()
}

func timed(action func()) int64 {
	start := time.Now()
	action()
	return time.Since(start).Nanoseconds()
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	pairs, err := strconv.Atoi(os.Args[1])
	check(err)
	profiler, err := papi.NewProfiler("perf::TASK-CLOCK", 1_000_000)
	check(err)
	actions := [2]func(){work, func() { check(profiler.Run(work)) }}
	if len(os.Args) > 2 && os.Args[2] == "locked" {
		actions[1] = lockedWork
	}
	for pair := 0; pair < pairs; pair++ {
		var times [2]int64
		for turn := 0; turn < 2; turn++ {
			which := (pair + turn) % 2
			times[which] = timed(actions[which])
		}
		fmt.Println(times[0], times[1])
	}
}
