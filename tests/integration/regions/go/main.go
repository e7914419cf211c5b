// One of four programs that record the same regions. It writes each path that it is given.
package main

import (
	"log"
	"os"
	"runtime"
	"sync"
	"syscall"

	"papigen/bindings/go/papi"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func touch(pages int) {
	size := os.Getpagesize()
	memory := must(syscall.Mmap(-1, 0, pages*size, syscall.PROT_READ|syscall.PROT_WRITE,
		syscall.MAP_PRIVATE|syscall.MAP_ANON))
	_ = syscall.Madvise(memory, syscall.MADV_NOHUGEPAGE) // fails only where there are none
	for page := 0; page < pages; page++ {
		memory[page*size] = 1
	}
}

func load(recorder papi.Recorder) {
	defer recorder.Region(`=load, "é"`).End()
	touch(500)
}

func solve(recorder papi.Recorder) {
	defer recorder.Region("solve").End()
	touch(1000)
	for i := 0; i < 3; i++ {
		load(recorder)
	}
}

func main() {
	recorder := must(papi.NewRecorder())
	var workers sync.WaitGroup
	for i := 0; i < 4; i++ {
		workers.Add(1)
		go func() {
			runtime.LockOSThread() // so that no two goroutines share a row
			defer workers.Done()
			solve(recorder)
		}()
	}
	workers.Wait()
	report := must(recorder.Report())
	for _, path := range os.Args[1:] {
		must(report.Write(path))
	}
}
