// This program reads into a buffer on the stack, while an event's callback moves that stack.
package main

/*
#cgo LDFLAGS: -ldl
int define_event(void);
*/
import "C"

import (
	"fmt"
	"unsafe"

	"papigen/bindings/go/papi"
)

var (
	level int64
	depth int
)

//go:noinline
func descend(frames int) byte {
	var padding [256]byte
	if frames > 0 {
		padding[frames%len(padding)] = descend(frames - 1)
	}
	return padding[depth%len(padding)]
}

//export giveLevel
func giveLevel(unsafe.Pointer) C.longlong {
	descend(depth)
	return C.longlong(level)
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func main() {
	if C.define_event() != 0 {
		panic("libsde refused the event")
	}
	set, err := papi.NewEventSet("sde:::papigen::CALLED")
	check(err)
	check(set.Start())
	values := [2]int64{-1, -1}

	// Each call needs a larger stack than the last.
	level, depth = 5, 1<<8
	check(set.Read(values[:]))
	fmt.Println(values[0], values[1])
	level, depth = 20, 1<<11
	check(set.Accum(values[:]))
	fmt.Println(values[0], values[1])
	level, depth = 300, 1<<14
	check(set.Stop(values[:]))
	fmt.Println(values[0], values[1])
}
