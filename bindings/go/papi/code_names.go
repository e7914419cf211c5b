//go:build linux && cgo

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

// nameGoCode has profiles ask the runtime for the names of Go functions.
func nameGoCode() {
	C.pg_set_code_namer(C.pg_code_namer(C.papigenNameGoCode))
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
	// CallersFrames takes return addresses, and gives inlined callers only if another one follows.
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
