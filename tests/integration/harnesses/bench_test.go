//go:build linux

// Each of these touches 100 pages in an operation.
package bench

import (
	"os"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"papigen/bindings/go/papibench"
)

func touch(pages int) {
	size := os.Getpagesize()
	memory, err := syscall.Mmap(-1, 0, pages*size, syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	if err != nil {
		panic(err)
	}
	syscall.Madvise(memory, syscall.MADV_NOHUGEPAGE)
	for offset := 0; offset < len(memory); offset += size {
		memory[offset] = 1
	}
	syscall.Munmap(memory)
}

func serially(b *testing.B) {
	for i := 0; i < b.N; i++ {
		touch(100)
	}
}

func inParallel(b *testing.B) {
	b.RunParallel(func(next *testing.PB) {
		for next.Next() {
			touch(100)
		}
	})
}

func BenchmarkPaused(b *testing.B) {
	counters := papibench.Open(b, "page-faults,no-such-event")
	touch(5000)
	counters.Reset()
	for i := 0; i < b.N; i++ {
		counters.Stop()
		touch(200)
		counters.Start()
		touch(100)
	}
}

func BenchmarkSub(b *testing.B) {
	for name, run := range map[string]func(*testing.B){"serial": serially, "parallel": inParallel} {
		for _, scope := range []string{"process", "thread"} {
			b.Run(name+"_"+scope, func(b *testing.B) {
				if strings.HasSuffix(b.Name(), "thread") {
					papibench.OpenThread(b, "page-faults")
				} else {
					papibench.Open(b, "@os", "no-such-event")
				}
				run(b)
			})
		}
	}
}

func BenchmarkLoop(b *testing.B) {
	loop, isKnown := any(b).(interface{ Loop() bool })
	if !isKnown {
		b.Skip("b.Loop needs Go 1.24")
	}
	touch(5000)
	papibench.Open(b, "page-faults")
	for loop.Loop() {
		touch(100)
	}
}

// The set-up is a small share of the time, and would be a large one of the faults.
func BenchmarkSetUpBeforeLoop(b *testing.B) {
	loop, isKnown := any(b).(interface{ Loop() bool })
	if !isKnown {
		b.Skip("b.Loop needs Go 1.24")
	}
	papibench.Open(b, "page-faults")
	touch(5000)
	for loop.Loop() {
		touch(100)
		time.Sleep(time.Millisecond)
	}
}

// This one does nothing between its pauses.
func BenchmarkOnlyPauses(b *testing.B) {
	b.SetBytes(1000)
	counters := papibench.Open(b, "task-clock")
	for i := 0; i < b.N; i++ {
		counters.Stop()
		counters.Start()
	}
	counters.Stop()
	if timer, isKnown := any(b).(interface{ Elapsed() time.Duration }); isKnown {
		b.ReportMetric(float64(timer.Elapsed())/float64(b.N), "with-reads")
	}
}

// A posed socket counts the page faults of the thread that opens it.
func BenchmarkSockets(b *testing.B) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	papibench.Open(b, "@memory", "page-faults")
	serially(b)
}

func BenchmarkPausedBehindItsBack(b *testing.B) {
	papibench.Open(b, "page-faults")
	for i := 0; i < b.N; i++ {
		b.StopTimer()
		touch(200)
		b.StartTimer()
		touch(100)
	}
}
