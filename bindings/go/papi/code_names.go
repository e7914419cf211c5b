//go:build linux && cgo

package papi

// #include <stdlib.h>
// #include "profile/names.h"
//
// extern void papigenNameGoCode(uintptr_t address, pg_bucket *bucket);
import "C"

import (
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
func papigenNameGoCode(address C.uintptr_t, bucket *C.pg_bucket) {
	function := runtime.FuncForPC(uintptr(address))
	if function == nil {
		return
	}
	file, line := function.FileLine(uintptr(address))
	cName, cFile := C.CString(function.Name()), C.CString(file)
	defer C.free(unsafe.Pointer(cName))
	defer C.free(unsafe.Pointer(cFile))
	C.pg_bucket_name(bucket, cName, cFile, C.int(line))
}
