package papi_test

import (
	"errors"
	"fmt"
	"math"
	"os"
	"runtime"
	"testing"

	"papigen/bindings/go/gopapi"
	papigen "papigen/bindings/go/papi"
	"papigen/tests/go/instructions"
)

// These tests use every name of go-papi, with the types that it has there. They are a package
// of their own, because importing gopapi initialises PAPI.

var (
	_ error = papi.Errno(int32(0))
	_       = []fmt.Stringer{
		papi.Errno(int32(0)), papi.Event(int32(0)), papi.EventModifier(int32(0)),
		papi.MHAttrs(int32(0)),
	}
	_ = []papi.EventModifier{
		papi.ENUM_EVENTS, papi.ENUM_FIRST, papi.PRESET_ENUM_AVAIL,
		papi.PRESET_BIT_MSC, papi.PRESET_BIT_INS, papi.PRESET_BIT_IDL, papi.PRESET_BIT_BR,
		papi.PRESET_BIT_CND, papi.PRESET_BIT_MEM, papi.PRESET_BIT_CACH, papi.PRESET_BIT_L1,
		papi.PRESET_BIT_L2, papi.PRESET_BIT_L3, papi.PRESET_BIT_TLB, papi.PRESET_BIT_FP,
		papi.NTV_ENUM_UMASKS, papi.NTV_ENUM_UMASK_COMBOS, papi.NTV_ENUM_IARR, papi.NTV_ENUM_DARR,
		papi.NTV_ENUM_OPCM, papi.NTV_ENUM_IEAR, papi.NTV_ENUM_DEAR, papi.NTV_ENUM_GROUPS,
	}
	_ = []papi.MHAttrs{
		papi.MH_TYPE_EMPTY, papi.MH_TYPE_INST, papi.MH_TYPE_DATA, papi.MH_TYPE_VECTOR,
		papi.MH_TYPE_TRACE, papi.MH_TYPE_UNIFIED, papi.MH_TYPE_WT, papi.MH_TYPE_WB,
		papi.MH_TYPE_UNKNOWN, papi.MH_TYPE_LRU, papi.MH_TYPE_PSEUDO_LRU, papi.MH_TYPE_TLB,
		papi.MH_TYPE_PREF,
	}
	_ = []func() int64{papi.GetRealCyc, papi.GetRealUsec, papi.GetVirtCyc, papi.GetVirtUsec}
	_ = []func() (float32, float32, int64, float32, error){papi.Flips, papi.Flops, papi.Ipc}
)

func TestGoPapiWithoutPAPI(t *testing.T) {
	if inChild(t, "PAPI_DIR="+t.TempDir()) {
		equal(t, papi.NumCounters, 0)
		expect(t, papi.StartCounters([]papi.Event{papi.TOT_CYC}) != nil)
	}
}

func TestGoPapiEventSet(t *testing.T) {
	papi.InitMultiplex()
	faults, clock := must(papi.StringToEvent(pageFaults)), must(papi.StringToEvent(taskClock))
	var set papi.EventSet = must(papi.CreateEventSet())
	ok(t, set.AssignComponent(0))
	ok(t, set.SetMultiplex())
	equal(t, must(set.GetMultiplex()), true)
	ok(t, set.AddEvent(clock))
	ok(t, set.AddEvents([]papi.Event{faults}))
	ok(t, set.AddEvents([]papi.Event{}))
	ok(t, set.RemoveEvents(nil))
	equal(t, must(set.ListEvents()), []papi.Event{clock, faults})
	ok(t, set.RemoveEvent(clock))
	equal(t, must(set.NumEvents()), 1)

	values := make([]int64, 1)
	ok(t, set.Start())
	touch(1000)
	fails(t, set.Stop([]int64{}), papi.EBUF)
	ok(t, set.Stop(values))
	about(t, values[0], 1000)
	ok(t, set.RemoveEvents([]papi.Event{faults}))
	ok(t, set.CleanupEventSet())

	stale := set
	ok(t, set.DestroyEventSet())
	newSet(t, pageFaults)
	fails(t, stale.Start(), papi.ENOEVST)
}

func TestGoPapiCounters(t *testing.T) {
	events := []papi.Event{must(papi.StringToEvent(pageFaults))}
	values := []int64{777, 777}
	fails(t, papi.ReadCounters(values), papi.ENOTRUN)
	fails(t, papi.AccumCounters(values), papi.ENOTRUN)
	fails(t, papi.StartCounters(nil), papi.EINVAL)

	ok(t, papi.StartCounters(events))
	fails(t, papi.StartCounters(events), papi.EISRUN)
	touch(100)
	wander()
	fails(t, papi.ReadCounters(nil), papi.EBUF)
	fails(t, elsewhere(func() error { return papi.ReadCounters(values) }), papi.ENOTRUN)
	ok(t, papi.ReadCounters(values))
	about(t, values[0], 100)
	equal(t, values[1], 777)
	touch(200)
	ok(t, papi.AccumCounters(values))
	about(t, values[0], 300)
	touch(400)
	fails(t, papi.StopCounters(nil), papi.EBUF)
	ok(t, papi.StopCounters(values))
	about(t, values[0], 400)
	expect(t, papi.StopCounters(values) != nil && !isLocked())

	for round := 0; round < 20; round++ { // each goroutine ends while counting
		ok(t, elsewhere(func() error { return papi.StartCounters(events) }))
	}
}

func TestGoPapiRates(t *testing.T) {
	if !withSoftwarePresets(t) {
		return
	}
	for _, call := range []func() (float32, float32, int64, float32, error){
		func() (float32, float32, int64, float32, error) { return papi.Flips() },
		func() (float32, float32, int64, float32, error) { return papi.Flops() },
		papi.Ipc,
	} {
		_, _, _, _, err := call()
		ok(t, err)
		touch(1000)
		_, _, count, _, err := call()
		ok(t, err)
		about(t, count, 1000)
		ok(t, papi.StopCounters(nil))
		equal(t, isLocked(), false)
	}
}

func TestGoPapiEvents(t *testing.T) {
	var mask papi.EventMask = papi.PRESET_MASK
	equal(t, must(papi.EnumEvents(mask, papi.ENUM_EVENTS)), papigen.Presets())
	natives := must(papi.EnumEvents(papi.NATIVE_MASK|papi.ComponentMask(0), papi.ENUM_EVENTS))
	contains(t, fmt.Sprint(natives), pageFaults)
	for _, component := range []int{-1, papi.GetNumComponents(), math.MaxInt} {
		mask = papi.NATIVE_MASK | papi.ComponentMask(component)
		fails(t, errorOf(papi.EnumEvents(mask, papi.ENUM_EVENTS)), papi.ENOCMP)
	}
	expect(t, errors.Is(errorOf(papi.StringToEvent("no-such")), papi.ENOEVNT))

	var info papi.EventInfo = must(papi.GetEventInfo(papi.BR_MSP))
	equal(t, info.EventCode, papi.BR_MSP)
	equal(t, info.EventType.String(), "PAPI_PRESET_BIT_BR|PAPI_PRESET_BIT_CND")
	texts := []string{
		info.Symbol, info.ShortDescr, info.LongDescr, info.Derived, info.Postfix, info.Note,
	}
	equal(t, texts[0], papi.BR_MSP.String())
	equal(t, len([]uint32(info.Code)), len([]string(info.Name)))
}

func TestGoPapiProcess(t *testing.T) {
	equal(t, []int{papi.QUIET, papi.VERB_ECOND, papi.VERB_ESTOP}, []int{0, papi.VERB_ECONT, 2})
	ok(t, papi.SetDebugLevel(papi.QUIET))
	fails(t, papi.SetDebugLevel(math.MinInt), papi.EINVAL)

	var program papi.ProgramInfo = papi.GetExecutableInfo()
	var layout papi.AddressMap = program.AddressInfo
	contains(t, program.FullName, layout.Name)
	addresses := []uintptr{
		layout.TextStart, layout.TextEnd, layout.DataStart, layout.DataEnd,
		layout.BssStart, layout.BssEnd,
	}
	here, _, _, _ := runtime.Caller(0)
	expect(t, addresses[0] <= here && here < addresses[1], here, addresses)

	var m papi.DynMemInfo = must(papi.GetDynMemInfo())
	sizes := []int64{
		m.PageSize, m.Peak, m.Size, m.Resident, m.HighWaterMark, m.Shared, m.Text, m.Library, m.Heap,
		m.Locked, m.Stack, m.PTE,
	}
	equal(t, sizes[0], int64(os.Getpagesize()))
}

func TestGoPapiHardware(t *testing.T) {
	var h papi.HardwareInfo = papi.GetHardwareInfo()
	numbers := []int32{
		h.TotalCPUs, h.CPUs, h.Threads, h.Cores, h.Sockets, h.NUMANodes, h.Vendor, h.Model,
		h.CPUIDFamily, h.CPUIDModel, h.CPUIDStepping, h.ClockMHz,
	}
	expect(t, numbers[0] > 0, []string{h.VendorName, h.ModelName}, []float32{h.Revision, h.MHz})
	for _, level := range []papi.MHLevelInfo(h.MemHierarchy) {
		expect(t, len([]papi.TLBInfo(level.TLB))+len([]papi.CacheInfo(level.Cache)) <= 12, level)
	}

	cache := papi.CacheInfo{Type: papi.MH_TYPE_DATA, Size: 1, LineSize: 1, NumLines: 1, Associativity: 1}
	tlb := papi.TLBInfo{NumEntries: 1, PageSize: 4, Associativity: papi.FullyAssociative}
	equal(t, cache.CacheType(), papi.MH_TYPE_DATA)
	equal(t, tlb.CacheType(), papi.MH_TYPE_EMPTY)

	var c papi.ComponentInfo = must(papi.GetComponentInfo(0))
	counters := 0
	if instructions.ExpectsPMU() {
		counters = c.NumCntrs
	}
	equal(t, []int{c.CmpIdx, papi.NumCounters, papi.GetNumCounters(0)}, []int{0, counters, counters})
	equal(t, []int{c.DefaultDomain, c.DefaultGranularity},
		[]int{int(papigen.DOM_USER), int(papigen.GRN_THR)})
	expect(t, c.Name == "perf_event" && c.NumNativeEvents > 0, []bool{c.POSIX1bTimers, c.CPU})
	equal(t, papi.GetNumComponents(), papigen.NumComponents())
}
