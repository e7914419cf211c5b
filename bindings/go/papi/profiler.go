package papi

// #include <stdlib.h>
// #include "profile/names.h"
//
// extern uintptr_t papigenNameGoCode(uintptr_t address, pg_place *place);
import "C"

import (
	"reflect"
	"runtime"
	"unsafe"
)

// NewProfiler creates a profiler that samples an event once in every period, or with a period of 0
// at one that suits the event. The caller closes it. Each goroutine to be sampled calls
// [Profiler.Start] and [Profiler.Stop], and is held on its thread in between. After
// [Profiler.AttachProcess] with 0, one Start samples all goroutines.
func NewProfiler(event any, period int64) (Profiler, error) {
	profiler, err := CreateProfiler(0)
	if err != nil {
		return profiler, err
	}
	if err = profiler.AddEvent(event, period, PROFIL_POSIX); err != nil {
		_ = profiler.Close() // cannot fail
	}
	return profiler, err
}

// CreateProfiler creates a profiler with no events, for [Profiler.AddEvent] or [Profiler.Merge].
// A histogram bucket covers bucketBytes of code: a power of two up to 65536, or 0 for the default
// of 1. The caller closes it.
func CreateProfiler(bucketBytes int) (Profiler, error) {
	C.pg_set_code_namer(C.pg_code_namer(C.papigenNameGoCode))
	return profilerCreate(bucketBytes)
}

// Run samples the calling goroutine while it runs work. Other goroutines are sampled only after
// [Profiler.AttachProcess]. If sampling cannot start, work does not run. If work panics, sampling
// stops.
func (profiler Profiler) Run(work func()) (err error) {
	if work == nil {
		return newError(EINVAL, "run", "work is nil", "Pass the function to sample.")
	}
	if err := profiler.Start(); err != nil {
		return err
	}
	defer func() { err = profiler.Stop() }()
	work()
	return nil
}

// papigenNameGoCode answers from the runtime's own tables, because go run and go test strip the
// ones that a symboliser reads.
//
//export papigenNameGoCode
func papigenNameGoCode(address C.uintptr_t, place *C.pg_place) C.uintptr_t {
	function := runtime.FuncForPC(uintptr(address))
	if function == nil {
		return 0
	}
	// It takes return addresses, and gives inlined callers only if another address follows.
	frames := runtime.CallersFrames([]uintptr{uintptr(address) + 1, 0})
	for more := true; more; {
		var frame runtime.Frame
		if frame, more = frames.Next(); frame.Function != "" {
			addToPlace(place, frame)
		}
	}
	return C.uintptr_t(function.Entry())
}

func addToPlace(place *C.pg_place, frame runtime.Frame) {
	name, file := C.CString(frame.Function), C.CString(frame.File)
	defer C.free(unsafe.Pointer(name))
	defer C.free(unsafe.Pointer(file))
	// go build -pgo needs the line on which a function begins, and the runtime does not export it.
	var firstLine int64
	if field := reflect.ValueOf(frame).FieldByName("startLine"); field.CanInt() {
		firstLine = field.Int()
	}
	C.pg_place_add(place, name, file, C.int(frame.Line), C.int(firstLine))
}
