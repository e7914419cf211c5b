// This program works 3:1 in Go and in a C library, or with "busy" keeps many goroutines and the
// garbage collector busy. It samples at 5 kHz, then saves the profile and its pprof form.
package main

// #include <stdint.h>
// uint64_t library_work(uint64_t value, int64_t steps);
import "C"

import (
	"log"
	"os"
	"runtime"
	"strconv"
	"sync"

	"papigen/bindings/go/papi"
)

const steps = 2_000_000

//go:noinline
func programWork(value uint64, steps int64) uint64 {
	for step := int64(0); step < steps; step++ {
		value = value*value + 1
	}
	return value
}

func ratio() {
	value := uint64(2)
	for round := 0; round < 40; round++ {
		value = uint64(C.library_work(C.uint64_t(programWork(value, 3*steps)), steps))
	}
}

type node struct {
	left, right *node
	label       string
}

func grow(depth int) *node {
	if depth == 0 {
		return nil
	}
	return &node{grow(depth - 1), grow(depth - 1), strconv.Itoa(1000 + depth)}
}

// size checks every label, so that a damaged heap shows even when it does not crash.
func (tree *node) size(depth int) int {
	if tree == nil {
		return 0
	}
	if tree.label != strconv.Itoa(1000+depth) {
		log.Fatalf("the heap is damaged: %q", tree.label)
	}
	return 1 + tree.left.size(depth-1) + tree.right.size(depth-1)
}

// churn works on a small stack that the collector keeps moving.
func churn() {
	for round := 0; round < 20; round++ {
		if size := grow(10).size(10); size != 1023 {
			log.Fatalf("the heap is damaged: %d nodes", size)
		}
		programWork(2, steps/50)
		runtime.Gosched()
	}
}

func busy(profiler papi.Profiler) {
	var group sync.WaitGroup
	for i := 0; i < 64; i++ {
		group.Add(1)
		go func(isSampled bool) {
			defer group.Done()
			if isSampled {
				check(profiler.Run(churn))
			} else {
				churn()
			}
		}(i%4 != 0)
	}
	group.Wait()
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	profiler, err := papi.NewProfiler("perf::TASK-CLOCK", 200_000)
	check(err)
	if len(os.Args) > 1 && os.Args[1] == "busy" {
		busy(profiler)
	} else {
		check(profiler.Run(ratio))
	}
	check(profiler.Save("run.profile"))
	check(profiler.WritePprof("run.pprof"))
	check(profiler.Close())
}
