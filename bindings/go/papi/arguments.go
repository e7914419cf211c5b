//go:build linux && cgo

package papi

// #include <stdlib.h>
import "C"

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"unsafe"
)

// arguments checks the arguments of one call that C could not receive intact, and keeps the first
// refusal.
type arguments struct {
	call    string
	refusal *Error
}

func (args *arguments) refuse(cause, cure string) {
	if args.refusal == nil {
		args.refusal = newError(EINVAL, args.call, cause, cure)
	}
}

func (args *arguments) integer(name string, value int) C.int {
	if err := checkInt32(args.call, name, value); err != nil {
		args.refuse(err.Cause, err.Cure)
	}
	return C.int(value)
}

func (args *arguments) integers(name string, values []int) []C.int {
	return convertList(values, func(value int) C.int { return args.integer(name, value) })
}

func (args *arguments) text(name, value string) string {
	if at := strings.IndexByte(value, 0); at >= 0 {
		args.refuse(fmt.Sprintf("%s has a NUL at byte %d", name, at), "Remove the NUL.")
	}
	return value
}

// texts gives C strings, which freeTexts releases.
func (args *arguments) texts(name string, values []string) []*C.char {
	return convertList(values, func(value string) *C.char {
		return C.CString(args.text(name, value))
	})
}

func freeTexts(texts []*C.char) {
	for _, text := range texts {
		C.free(unsafe.Pointer(text))
	}
}

// event gives an event as the core takes it: a name, or a code in decimal.
func (args *arguments) event(name string, event any) string {
	switch value := reflect.ValueOf(event); {
	case value.Kind() == reflect.String:
		return args.text(name, value.String())
	case value.CanInt():
		return strconv.FormatInt(value.Int(), 10)
	case value.CanUint():
		return strconv.FormatUint(value.Uint(), 10)
	}
	args.refuse(fmt.Sprintf("a value of type %T is not an event", event),
		"Pass a name, a papi.Event or an integer code.")
	return ""
}

// events gives a list of events as C strings, which freeTexts releases.
func (args *arguments) events(name string, events any) []*C.char {
	return convertList(flattenEvents(events), func(event any) *C.char {
		return C.CString(args.event(name, event))
	})
}
