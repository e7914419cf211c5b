// Package bench is the Go driver. benchmarks/harness/drivers.py says what a driver does.
package bench

// #cgo CFLAGS: -I${SRCDIR}/../c
// #cgo LDFLAGS: -lbaseline -lpapi
// #include <stdlib.h>
// #include "bare.h"
// #include "baseline.h"
// static void nothing(void) {}
import "C"

import "unsafe"

const sdeEvent = C.BASELINE_SDE_EVENT

var perfEvents = []string{C.BASELINE_FIRST_EVENT, C.BASELINE_SECOND_EVENT}

// workload is one case, open on the calling thread.
type workload struct {
	run   func(operations int)
	close func()
}

func openRaw(name string) workload {
	text := C.CString(name)
	defer C.free(unsafe.Pointer(text))
	C.baseline_open(text)
	return workload{
		run:   func(operations int) { C.baseline_run(C.long(operations)) },
		close: func() { C.baseline_close() },
	}
}

func openBare(name string) workload {
	work := openRaw(name)
	leader := C.baseline_leader()
	isRead := name == "bare_read"
	work.run = func(operations int) {
		for i := 0; i < operations; i++ {
			if isRead && C.bare_read(leader) != 0 ||
				!isRead && (C.bare_start(leader) != 0 || C.bare_stop(leader) != 0) {
				panic("a system call failed")
			}
		}
	}
	return work
}

func runEmptyCall(operations int) {
	for i := 0; i < operations; i++ {
		C.nothing()
	}
}

func mallocs() int64 {
	return int64(C.baseline_allocations())
}
