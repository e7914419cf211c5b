// Package papi has go-papi's names, so that a program written for it changes only its import path.
// New programs use the package in ../papi, on which this one is built and whose types it shares.
//
// Importing this package initialises PAPI, to fill [NumCounters].
package papi

import (
	"fmt"

	papigen "papigen/bindings/go/papi"
)

const (
	// VERB_ECOND is another spelling of VERB_ECONT.
	VERB_ECOND = VERB_ECONT
	// FullyAssociative is the associativity of a fully associative cache or TLB.
	FullyAssociative = 32767
)

// NumCounters is how many counters the CPU has, or 0 if none can be used or PAPI cannot be loaded.
var NumCounters = GetNumCounters(0)

// GetRealCyc gives the wall-clock time in cycles.
func GetRealCyc() int64 { return papigen.GetRealCyc() }

// GetRealUsec gives the wall-clock time in microseconds.
func GetRealUsec() int64 { return papigen.GetRealUsec() }

// GetVirtCyc gives the thread's CPU time in cycles.
func GetVirtCyc() int64 { return papigen.GetVirtCyc() }

// GetVirtUsec gives the thread's CPU time in microseconds.
func GetVirtUsec() int64 { return papigen.GetVirtUsec() }

// GetExecutableInfo describes the running program.
func GetExecutableInfo() ProgramInfo { return papigen.GetExecutableInfo() }

// GetHardwareInfo describes the machine.
func GetHardwareInfo() HardwareInfo { return papigen.GetHardwareInfo() }

// GetDynMemInfo describes the process's memory.
func GetDynMemInfo() (DynMemInfo, error) { return papigen.GetDmemInfo() }

// GetNumComponents tells how many components PAPI has.
func GetNumComponents() int { return papigen.NumComponents() }

// GetComponentInfo describes a component.
func GetComponentInfo(idx int) (ComponentInfo, error) { return papigen.GetComponentInfo(idx) }

// GetNumCounters tells how many counters a component has, or gives 0 after an error.
func GetNumCounters(idx int) int {
	// libpapi goes by the CPU's model, even in a virtual machine that hides the counters.
	if idx == 0 {
		if counts, _ := papigen.CountsHere("perf::INSTRUCTIONS"); !counts {
			return 0
		}
	}
	counters, _ := papigen.NumCmpHwctrs(idx)
	return counters
}

// StringToEvent gives the event of that name.
func StringToEvent(name string) (Event, error) { return papigen.EventNameToCode(name) }

// GetEventInfo describes an event.
func GetEventInfo(event Event) (EventInfo, error) { return papigen.GetEventInfo(event) }

// InitMultiplex prepares for multiplexing. A failure shows in a set's SetMultiplex.
func InitMultiplex() { _ = papigen.MultiplexInit() }

// SetDebugLevel sets what libpapi does on an error: QUIET, VERB_ECONT or VERB_ESTOP.
func SetDebugLevel(level int) error {
	if int(int32(level)) != level {
		return newError(EINVAL, "set_debug", fmt.Sprint(level, " is not a debug level"),
			"Pass QUIET, VERB_ECONT or VERB_ESTOP.")
	}
	return papigen.SetDebug(Verbosity(level))
}

// An EventMask holds a component's index in these bits.
const componentBits = NATIVE_MASK - 1

// ComponentMask is what to add to NATIVE_MASK to choose a component in [EnumEvents].
func ComponentMask(cid int) EventMask {
	if cid < 0 || cid > int(componentBits) {
		return componentBits // no component has this index, so EnumEvents fails
	}
	return EventMask(cid)
}

// EnumEvents lists events. The mask is PRESET_MASK or NATIVE_MASK|ComponentMask(cid).
func EnumEvents(mask EventMask, modifier EventModifier) ([]Event, error) {
	return papigen.EnumCmpEvent(mask&^componentBits, modifier, int(mask&componentBits))
}

// EventSet is a set of events that are counted together. Start, Stop and its other methods come
// from the set that it embeds.
type EventSet struct{ papigen.EventSet }

// CreateEventSet creates an empty set.
func CreateEventSet() (EventSet, error) {
	set, err := papigen.CreateEventset()
	return EventSet{set}, err
}

// CleanupEventSet removes all of the set's events.
func (set EventSet) CleanupEventSet() error { return set.CleanupEventset() }

// DestroyEventSet stops and releases the set.
func (set EventSet) DestroyEventSet() error { return set.DestroyEventset() }

// AssignComponent binds an empty set to a component.
func (set EventSet) AssignComponent(idx int) error { return set.AssignEventsetComponent(idx) }

func newError(code Errno, call, cause, cure string) error {
	return &papigen.Error{Code: code, Name: code.String(), Call: call, Cause: cause, Cure: cure}
}
