// This program samples the event that it is given, while a caller works 3:1 in two functions or has
// a third touch pages. With "workers" it samples goroutines as a process, beside runtime/pprof,
// and with "files" one that spends most of its time in system calls.
package main

import (
	"log"
	"os"
	"runtime/pprof"
	"sync"
	"syscall"
	"time"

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
	var group sync.WaitGroup
	for i := 0; i < 4; i++ {
		group.Add(1)
		go func() {
			defer group.Done()
			caller(false)
		}()
	}
	group.Wait()
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

//go:noinline
func writer(block []byte) {
	file, err := os.Create("written")
	check(err)
	for end := cpuTime() + 600*time.Millisecond; cpuTime() < end; {
		_, err = file.WriteAt(block, 0)
		check(err)
	}
	check(file.Close())
}

func files() {
	writer(make([]byte, 1<<20))
	for end := cpuTime() + 200*time.Millisecond; cpuTime() < end; {
		heavy(2)
	}
}

func besidePprof(work func()) {
	file, err := os.Create("runtime.pprof")
	check(err)
	check(pprof.StartCPUProfile(file))
	work()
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
	if compared := map[string]func(){"workers": workers, "files": files}[mode]; compared != nil {
		check(profiler.AttachProcess(0))
		work = func() { besidePprof(compared) }
	}
	check(profiler.Run(work))
	check(profiler.Save("run.profile"))
	check(profiler.WritePprof("run.pprof"))
}
