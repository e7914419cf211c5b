// Package instructions brings tests/support/instructions.c to test files, which cannot use cgo.
package instructions

// #include "../../support/instructions.c"
import "C"

// Run runs exactly that many instructions, and a few besides.
func Run(count int) { C.run_instructions(C.long(count)) }

// ExpectsPMU tells whether tests of hardware events must pass here.
func ExpectsPMU() bool { return C.expects_pmu() != 0 }
