// Package papi counts hardware and software events through PAPI.
//
// [Measure] counts one piece of work:
//
//	counts, err := papi.Measure(work, "perf::PAGE-FAULTS", papi.TOT_CYC)
//
// An [EventSet] starts, reads and stops when you choose:
//
//	set, err := papi.NewEventSet("perf::PAGE-FAULTS")
//	defer set.Close()
//	values := make([]int64, 1)
//	err = set.Start()
//	work()
//	err = set.Stop(values)
//
// [Events] lists what counts on this machine, and [Doctor] explains what does not. Each function
// PAPI_foo_bar of papi.h is FooBar here, and a method of EventSet if it takes a set. Each constant
// PAPI_FOO is FOO.
//
// Importing the package loads nothing: the first call that needs PAPI loads and initialises it.
//
// # Events
//
// A parameter of type any that stands for an event takes a name, an [Event] or an integer code.
// Names may be spelled loosely: "tot_cyc", "PAPI_TOT_CYC" and "page-faults" all work. A list of
// events also takes slices of these, names with commas between them, and groups such as "@os".
//
// # Goroutines
//
// A set counts the goroutine that starts it, which stays on its OS thread until it stops or closes
// the set. Other goroutines are not counted, even those that it starts, and cannot read or stop
// the set. Any goroutine can close it.
//
// # Errors
//
// Every error is an [*Error] that holds the cause and the cure. Test its code with errors.Is:
//
//	if errors.Is(err, papi.ENOTRUN) { ... }
//
// Functions with no error result, such as the timers, panic with an *Error if PAPI cannot be
// loaded. Call [Init] first to get that error as a value.
//
// # Where nothing counts
//
// The package also builds without cgo and for systems other than Linux. There [Available] is false,
// regions do nothing, and the other calls fail with [ENOSUPP].
package papi
