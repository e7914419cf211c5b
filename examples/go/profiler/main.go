// This program shows where two goroutines spend their time, and writes the profile for pprof.
package main

import (
	"fmt"
	"log"
	"math/rand"
	"sort"

	"papigen/bindings/go/papi"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	profiler, err := papi.NewProfiler("perf::TASK-CLOCK", 1_000_000)
	check(err)
	defer profiler.Close()

	const workers = 2
	done := make(chan error)
	for i := 0; i < workers; i++ {
		go func() { done <- profiler.Run(func() { sort.Ints(rand.Perm(1_000_000)) }) }()
	}
	for i := 0; i < workers; i++ {
		check(<-done)
	}

	table, err := profiler.Top(10)
	check(err)
	fmt.Print(table)
	check(profiler.WritePprof("run.pprof"))
}
