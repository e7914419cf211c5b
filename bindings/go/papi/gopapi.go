//go:build !papi_nocompat

// The names that exist only so that programs written for go-papi compile.

package papi

import (
	"runtime"
	"sync"
)

// VERB_ECOND is go-papi's spelling of VERB_ECONT.
//
// Deprecated: Use [VERB_ECONT].
const VERB_ECOND = VERB_ECONT

// FullyAssociative is the associativity of a fully associative cache or TLB.
const FullyAssociative = 32767

// NumCounters is go-papi's name for what [NumHwctrs] gives, or 0 if PAPI cannot be loaded.
//
// Filling it initialises PAPI as the program starts, which is too early for [DisableComponent]. The
// build tag papi_nocompat leaves it out, with go-papi's other names.
var NumCounters = GetNumCounters(0)

func init() {
	if Init() == nil {
		importNote = "Build with -tags papi_nocompat: otherwise importing the package " +
			"initialises PAPI, to fill go-papi's NumCounters."
	}
}

// GetDynMemInfo is go-papi's name for [GetDmemInfo].
//
// Deprecated: Use [GetDmemInfo].
func GetDynMemInfo() (DynMemInfo, error) { return GetDmemInfo() }

// GetNumComponents is go-papi's name for [NumComponents].
//
// Deprecated: Use [NumComponents].
func GetNumComponents() int { return NumComponents() }

// GetNumCounters is go-papi's form of [NumCmpHwctrs], which gives 0 in place of an error.
//
// Deprecated: Use [NumCmpHwctrs].
func GetNumCounters(idx int) int {
	counters, _ := NumCmpHwctrs(idx)
	return counters
}

// CreateEventSet is go-papi's name for [CreateEventset].
//
// Deprecated: Use [NewEventSet].
func CreateEventSet() (EventSet, error) { return CreateEventset() }

// StringToEvent is go-papi's name for [EventNameToCode].
//
// Deprecated: Use [EventNameToCode].
func StringToEvent(name string) (Event, error) { return EventNameToCode(name) }

// InitMultiplex is go-papi's form of [MultiplexInit]. It has no error result, so a failure shows
// in [EventSet.SetMultiplex].
//
// Deprecated: Use [MultiplexInit].
func InitMultiplex() { _ = MultiplexInit() }

// SetDebugLevel is go-papi's form of [SetDebug].
//
// Deprecated: Use [SetDebug].
func SetDebugLevel(level int) error {
	if err := checkInt32("set_debug", "level", level); err != nil {
		return err
	}
	return SetDebug(Verbosity(level))
}

// CleanupEventSet is go-papi's name for [EventSet.CleanupEventset].
//
// Deprecated: Use [EventSet.CleanupEventset].
func (set EventSet) CleanupEventSet() error { return set.CleanupEventset() }

// DestroyEventSet is go-papi's name for [EventSet.Close].
//
// Deprecated: Use [EventSet.Close].
func (set EventSet) DestroyEventSet() error { return set.DestroyEventset() }

// AssignComponent is go-papi's name for [EventSet.AssignEventsetComponent].
//
// Deprecated: Use [EventSet.AssignEventsetComponent].
func (set EventSet) AssignComponent(idx int) error { return set.AssignEventsetComponent(idx) }

// An EventMask holds a component's index in these bits.
const componentBits = NATIVE_MASK - 1

// ComponentMask is what go-papi adds to NATIVE_MASK to choose a component in [EnumEvents].
func ComponentMask(cid int) EventMask {
	if cid < 0 || cid > int(componentBits) {
		return componentBits // no component has this index, so EnumEvents fails
	}
	return EventMask(cid)
}

// EnumEvents is go-papi's form of [EnumCmpEvent]. The mask is PRESET_MASK or
// NATIVE_MASK|ComponentMask(cid).
//
// Deprecated: Use [EnumCmpEvent].
func EnumEvents(mask EventMask, modifier EventModifier) ([]Event, error) {
	return EnumCmpEvent(mask&^componentBits, modifier, int(mask&componentBits))
}

// The parts of an MHAttrs, which papi.h separates with function-like macros.
const (
	kindBits        MHAttrs = 0x000f
	writeBits       MHAttrs = 0x00f0
	replacementBits MHAttrs = 0x0f00
	usageBits       MHAttrs = 0xf000
)

// CacheType is the part of Type that says what the cache holds.
func (cache CacheInfo) CacheType() MHAttrs { return cache.Type & kindBits }

// CacheWritePolicy is the part of Type that says whether the cache writes through or back.
func (cache CacheInfo) CacheWritePolicy() MHAttrs { return cache.Type & writeBits }

// CacheReplacementPolicy is the part of Type that says which line the cache evicts.
func (cache CacheInfo) CacheReplacementPolicy() MHAttrs { return cache.Type & replacementBits }

// CacheUsage is the part of Type that marks a TLB or a prefetch buffer.
func (cache CacheInfo) CacheUsage() MHAttrs { return cache.Type & usageBits }

// CacheType is the part of Type that says what the TLB translates.
func (tlb TLBInfo) CacheType() MHAttrs { return tlb.Type & kindBits }

// CacheWritePolicy is the part of Type that says whether the TLB writes through or back.
func (tlb TLBInfo) CacheWritePolicy() MHAttrs { return tlb.Type & writeBits }

// CacheReplacementPolicy is the part of Type that says which entry the TLB evicts.
func (tlb TLBInfo) CacheReplacementPolicy() MHAttrs { return tlb.Type & replacementBits }

// CacheUsage is the part of Type that marks a TLB or a prefetch buffer.
func (tlb TLBInfo) CacheUsage() MHAttrs { return tlb.Type & usageBits }

// counters is what StartCounters started on one thread.
type counters struct {
	set  EventSet
	size int
}

// startedCounters maps a ThreadId to its *counters. A goroutine that ends while counting leaves a
// stopped set here, which a later thread with the same identifier must not take for its own.
var startedCounters sync.Map

// ownCounters gives the counters that this goroutine started, or nil.
func ownCounters() *counters {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if Init() != nil {
		return nil
	}
	found, ok := startedCounters.Load(ThreadId())
	if !ok {
		return nil
	}
	started := found.(*counters)
	if state, err := started.set.State(); err != nil || state&RUNNING == 0 {
		startedCounters.Delete(ThreadId())
		_ = started.set.Close() // its goroutine has ended, so there is nobody to tell
		return nil
	}
	return started
}

func notStarted(call string) error {
	return newError(ENOTRUN, call, "this goroutine has started no counters",
		"Call StartCounters on it first.")
}

// StartCounters starts counting the events on this goroutine, in a set that has no name.
func StartCounters(events []Event) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if ownCounters() != nil {
		return newError(EISRUN, "start_counters", "this goroutine has already started counters",
			"Call StopCounters first.")
	}
	set, err := NewEventSet(events)
	if err != nil {
		return err
	}
	startedCounters.Store(ThreadId(), &counters{set, len(events)})
	if err = set.Start(); err != nil {
		startedCounters.Delete(ThreadId())
		_ = set.Close() // the failure to start is the one to report
	}
	return err
}

// ReadCounters copies the counts of [StartCounters] into values, then sets them to zero.
func ReadCounters(values []int64) error {
	started := ownCounters()
	if started == nil {
		return notStarted("read_counters")
	}
	if len(values) >= started.size {
		for i := range values[:started.size] {
			values[i] = 0
		}
	}
	return started.set.Accum(values)
}

// AccumCounters adds the counts of [StartCounters] to values, then sets them to zero.
func AccumCounters(values []int64) error {
	started := ownCounters()
	if started == nil {
		return notStarted("accum_counters")
	}
	return started.set.Accum(values)
}

// StopCounters ends what [StartCounters] began and gives the final counts, or ends the counting
// that a rate call began.
func StopCounters(values []int64) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	started := ownCounters()
	if started == nil {
		return RateStop()
	}
	if err := started.set.Stop(values); err != nil {
		return err
	}
	startedCounters.Delete(ThreadId())
	return started.set.Close()
}

// Flips is go-papi's form of [FlipsRate], for FP_INS.
//
// Deprecated: Use [FlipsRate].
func Flips() (rtime, ptime float32, count int64, rate float32, err error) {
	return FlipsRate(FP_INS)
}

// Flops is go-papi's form of [FlopsRate], for FP_OPS.
//
// Deprecated: Use [FlopsRate].
func Flops() (rtime, ptime float32, count int64, rate float32, err error) {
	return FlopsRate(FP_OPS)
}
