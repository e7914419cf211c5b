// Package instructions brings tests/support/instructions.c to test files, which cannot use cgo.
// The C files are links, because Go's cache sees a change only in the package's own folder.
package instructions

// #include "instructions.h"
import "C"

// Run runs exactly that many instructions, and a few besides.
func Run(count int) { C.run_instructions(C.long(count)) }

// ExpectsPMU tells whether tests of hardware events must pass here.
func ExpectsPMU() bool { return C.expects_pmu() != 0 }

// MayCountKernel tells whether the kernel lets this user count in it.
func MayCountKernel() bool { return C.kernel_domain_is_permitted() != 0 }

// MayCountCPU tells whether the kernel lets this user count a whole CPU.
func MayCountCPU() bool { return C.whole_cpu_is_permitted() != 0 }

// OpenTaskClock gives a descriptor of the kernel's own task clock for a thread and those it starts.
func OpenTaskClock(thread int) int { return int(C.open_task_clock(C.int(thread))) }
