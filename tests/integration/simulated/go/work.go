// Package simulated is run under the simulator by test_simulation.py.
package simulated

// #cgo CFLAGS: -D_GNU_SOURCE=
// #include "../../../support/instructions.c"
import "C"

func runInstructions(count int) { C.run_instructions(C.long(count)) }
