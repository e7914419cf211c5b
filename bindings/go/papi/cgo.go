//go:build linux && cgo

package papi

// #cgo CFLAGS: -std=gnu11 -I${SRCDIR}/../../../c_core -I${SRCDIR}/../../../c_core/include
// #cgo LDFLAGS: -lpthread
// #include "glue.h"
import "C"

import (
	"runtime"
	"unsafe"
)

// This file and arguments.go hold the conversions that the generated calls use.

type number interface {
	~int | ~int32 | ~int64 | ~uint32 | ~uint64 | ~uintptr | ~float32 | ~float64
}

// noescape passes the caller's buffer to C without moving it to the heap, as "#cgo noescape" does
// from Go 1.24. The result is a pointer, so Go updates it if the stack moves before the call. For
// a move during the call, see go_counts in glue.h.
//
//go:nosplit
//go:nocheckptr
//go:norace
func noescape(values []int64) *C.int64_t {
	address := *(*uintptr)(unsafe.Pointer(&values))
	return *(**C.int64_t)(unsafe.Pointer(&address))
}

// restoreCounts copies the counts that C could not write, because the stack moved during the call.
func restoreCounts(values []int64, saved C.go_saved_counts) {
	copy(values, unsafe.Slice((*int64)(unsafe.Pointer(saved.values)), saved.length))
	C.free(unsafe.Pointer(saved.values))
}

// first gives the address of a list's first element, or nil.
func first[T any](list []T) *T {
	if len(list) == 0 {
		return nil
	}
	return &list[0]
}

// release frees a result that the core gave.
func release[T any](result *T) {
	C.papigen_free(unsafe.Pointer(result))
}

// unlockThread undoes the calls of LockOSThread that no pin needs any more (see pins.h).
func unlockThread(spareLocks C.int) {
	for ; spareLocks > 0; spareLocks-- {
		runtime.UnlockOSThread()
	}
}

func convertList[From, To any](list []From, convert func(From) To) []To {
	converted := make([]To, len(list))
	for i, element := range list {
		converted[i] = convert(element)
	}
	return converted
}

func convertNumbers[To, From number](list []From) []To {
	return convertList(list, func(from From) To { return To(from) })
}

func cBool(from bool) C.bool {
	return C.bool(from)
}

func copyList[From, To any](list *From, length C.size_t, copyOne func(*From) To) []To {
	from := unsafe.Slice(list, length)
	copied := make([]To, len(from))
	for i := range from {
		copied[i] = copyOne(&from[i])
	}
	return copied
}

func copyNumbers[To, From number](list *From, length C.size_t) []To {
	return convertNumbers[To](unsafe.Slice(list, length))
}

func copyBool(from *C.bool) bool {
	return bool(*from)
}

func copyText(from **C.char) string {
	return C.GoString(*from)
}

// takeError converts and frees an error that a wrapper gave.
func takeError(from *C.papigen_error) error {
	if from != &C.go_out_of_memory {
		defer C.free(unsafe.Pointer(from))
	}
	return &Error{
		Code:    Errno(from.code),
		Name:    C.GoString(&from.name[0]),
		Call:    C.GoString(&from.call[0]),
		Event:   C.GoString(&from.event[0]),
		Cause:   C.GoString(&from.cause[0]),
		Cure:    C.GoString(&from.cure[0]),
		message: C.GoString(&from.message[0]),
	}
}

// loadMembers gives the constants by group, as the C compiler saw them.
func loadMembers() map[string][]member {
	var count C.size_t
	constants := C.papigen_constants(&count)
	members := map[string][]member{}
	for _, constant := range unsafe.Slice(constants, count) {
		group := C.GoString(constant.group)
		members[group] = append(members[group], member{
			name:     C.GoString(constant.name),
			doc:      C.GoString(constant.doc),
			value:    int32(constant.value),
			isAbsent: !bool(constant.defined),
		})
	}
	return members
}
