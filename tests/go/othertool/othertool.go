// Package othertool brings tests/support/other_tool.c to test files, as package instructions does.
package othertool

// #cgo LDFLAGS: -ldl
// #include <stdlib.h>
// #include "other_tool.h"
import "C"

import (
	"runtime"
	"unsafe"
)

// HasSDE tells whether libpapi has the sde component, and libsde lies beside it.
func HasSDE() bool { return C.other_tool_has_sde() != 0 }

// Count gives raw libpapi's count of an event during the work, or its status if it fails.
func Count(event string, work func()) int64 {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	name := C.CString(event)
	defer C.free(unsafe.Pointer(name))
	if status := C.other_tool_start(name); status != 0 {
		return int64(status)
	}
	work()
	return int64(C.other_tool_stop())
}
