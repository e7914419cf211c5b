// This program samples the event that it is given, while a caller works 3:1 in two functions or has
// a third touch pages. With "workers" it samples goroutines as a process, beside runtime/pprof.
package main

import (
	"log"
	"os"
	"runtime/pprof"
	"sync"
	"syscall"

	"papigen/bindings/go/papi"
)

const steps = 2_000_000

// square is inlined.
func square(value uint64, steps int) uint64 {
	for step := 0; step < steps; step++ {
		value = value*value + 1
	}
	return value
}

//go:noinline
func heavy(value uint64) uint64 {
	return square(value, 3*steps)
}

//go:noinline
func light(value uint64) uint64 {
	return square(value, steps)
}

//go:noinline
func toucher(memory []byte) {
	for at := 0; at < len(memory); at += 4096 {
		memory[at] = 1
	}
}

//go:noinline
func caller(touches bool) {
	if touches {
		memory, err := syscall.Mmap(-1, 0, 20_000*4096, syscall.PROT_READ|syscall.PROT_WRITE,
			syscall.MAP_PRIVATE|syscall.MAP_ANON)
		check(err)
		check(syscall.Madvise(memory, syscall.MADV_NOHUGEPAGE))
		toucher(memory)
		return
	}
	value := uint64(2)
	for round := 0; round < 40; round++ {
		value = light(heavy(value))
	}
}

func workers() {
	file, err := os.Create("runtime.pprof")
	check(err)
	check(pprof.StartCPUProfile(file))
	var group sync.WaitGroup
	for i := 0; i < 4; i++ {
		group.Add(1)
		go func() {
			defer group.Done()
			caller(false)
		}()
	}
	group.Wait()
	pprof.StopCPUProfile()
	check(file.Close())
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	mode := os.Args[1]
	event, period, work := "task-clock", int64(250_000), func() { caller(mode == "page-faults") }
	if mode == "page-faults" {
		event, period = mode, 50
	}
	profiler, err := papi.NewProfiler(event, period)
	check(err)
	if mode == "workers" {
		check(profiler.AttachProcess(0))
		work = workers
	}
	check(profiler.Run(work))
	check(profiler.Save("run.profile"))
	check(profiler.WritePprof("run.pprof"))
}
