package papi_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"papigen/bindings/go/papi"
)

func TestInitAndVersion(t *testing.T) {
	ok(t, papi.Init())
	expect(t, papi.IsInitialized()&papi.LOW_LEVEL_INITED != 0)
	version := must(papi.GetLibVersion())
	equal(t, version&^0xffff, papi.VER_CURRENT)
	equal(t, papi.Available(), true)
	equal(t, papi.SimulatedModel(), "")
	contains(t, papi.Doctor(), fmt.Sprintf("%d.%d", version>>24, version>>16&0xff))
}

func TestStrerror(t *testing.T) {
	expect(t, papi.Strerror(int(papi.ENOEVNT)) != papi.Strerror(int(papi.EINVAL)))
	contains(t, papi.Strerror(-9999), "-9999")
}

func TestPerror(t *testing.T) {
	ok(t, papi.Perror("TestPerror prints this on purpose"))
	fails(t, papi.Perror("a\x00b"), papi.EINVAL)
}

func TestDebugLevel(t *testing.T) {
	ok(t, papi.SetDebug(papi.VERB_ECONT))
	equal(t, must(papi.GetDebug()), papi.VERB_ECONT)
	ok(t, papi.SetDebug(papi.QUIET))
	equal(t, must(papi.GetDebug()), papi.QUIET)
}

func TestTimers(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	read := func() []int64 {
		return []int64{
			papi.GetRealNsec(), papi.GetRealUsec(), papi.GetRealCyc(),
			papi.GetVirtNsec(), papi.GetVirtUsec(), papi.GetVirtCyc(),
		}
	}
	before := read()
	touch(2000)
	time.Sleep(10 * time.Millisecond)
	after := read()
	expect(t, after[0]-before[0] >= 9_000_000 && after[1]-before[1] >= 9_000, before, after)
	for i := range before {
		expect(t, after[i] > before[i], i, before, after)
	}
}

func TestThreads(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	contains(t, fmt.Sprint(must(papi.ListThreads())), fmt.Sprint(papi.ThreadId()))
}

func TestDefaultsForNewSets(t *testing.T) {
	if !inChild(t) {
		return
	}
	ok(t, papi.SetDomain(papi.DOM_USER))
	ok(t, papi.SetCmpDomain(papi.DOM_USER, 0))
	equal(t, must(papi.GetCmpDomain(0)), papi.DOM_USER)
	ok(t, papi.SetGranularity(papi.GRN_THR))
	ok(t, papi.SetCmpGranularity(papi.GRN_THR, 0))
	equal(t, must(papi.GetCmpGranularity(0)), papi.GRN_THR)
	fails(t, papi.SetCmpDomain(papi.DOM_USER, 999), papi.ENOCMP)
	if both := papi.DOM_USER | papi.DOM_KERNEL; papi.SetDomain(both) == nil {
		equal(t, must(papi.GetCmpDomain(0)), both)
	}
}

func TestImportingLoadsNothing(t *testing.T) {
	if !inChild(t) {
		return
	}
	isLoaded := func() bool {
		return strings.Contains(string(must(os.ReadFile("/proc/self/maps"))), "/libpapi.so")
	}
	equal(t, isLoaded(), false)
	ok(t, papi.Init())
	equal(t, isLoaded(), true)
}

func TestDisablingAComponent(t *testing.T) {
	if !inChild(t) {
		return
	}
	equal(t, papi.IsInitialized(), papi.NOT_INITED)
	ok(t, papi.DisableComponent(1))
	ok(t, papi.DisableComponentByName("perf_event"))
	for component := 0; component < 2; component++ {
		expect(t, must(papi.GetComponentInfo(component)).Disabled != 0, component)
	}
	expect(t, papi.DisableComponent(2) != nil, "it was too late")
}

func TestCacheAttributes(t *testing.T) {
	want := []papi.MHAttrs{papi.MH_TYPE_DATA, papi.MH_TYPE_WB, papi.MH_TYPE_LRU, papi.MH_TYPE_PREF}
	all := want[0] | want[1] | want[2] | want[3]
	cache := papi.CacheInfo{Type: all}
	equal(t, want, []papi.MHAttrs{
		cache.CacheType(), cache.CacheWritePolicy(), cache.CacheReplacementPolicy(),
		cache.CacheUsage(),
	})
	tlb := papi.TLBInfo{Type: all}
	equal(t, want, []papi.MHAttrs{
		tlb.CacheType(), tlb.CacheWritePolicy(), tlb.CacheReplacementPolicy(), tlb.CacheUsage(),
	})
}

func TestHardware(t *testing.T) {
	hardware := papi.GetHardwareInfo()
	expect(t, int(hardware.TotalCPUs) >= runtime.NumCPU(), hardware)
	equal(t, must(papi.GetMaxCpus()), int(hardware.CPUs))
	equal(t, must(papi.GetClockrate()), hardware.CPUMaxMHz)
	for _, level := range hardware.MemHierarchy {
		for _, cache := range level.Cache {
			expect(t, cache.Type != papi.MH_TYPE_EMPTY, cache)
		}
	}
}

func TestProcess(t *testing.T) {
	equal(t, papi.GetExecutableInfo().FullName, must(os.Executable()))
	equal(t, must(papi.GetPreload()).LibPreloadEnv, "LD_PRELOAD")
	libraries := must(papi.GetSharedLibInfo())
	equal(t, len(libraries.Map), libraries.Count)
	contains(t, fmt.Sprint(libraries.Map), "libc")
	memory := must(papi.GetDmemInfo())
	expect(t, memory.PageSize == int64(os.Getpagesize()) && memory.Resident > 0, memory)
}

func TestComponents(t *testing.T) {
	for index := 0; index < papi.NumComponents(); index++ {
		equal(t, must(papi.GetComponentIndex(must(papi.GetComponentInfo(index)).Name)), index)
	}
	cpu := must(papi.GetComponentInfo(must(papi.GetEventComponent(pageFaults))))
	equal(t, cpu.Name, "perf_event")
	contains(t, strings.Join(cpu.PMUNames, " "), "perf")
	equal(t, must(papi.NumCmpHwctrs(cpu.CmpIdx)), cpu.NumCntrs)
	equal(t, must(papi.NumHwctrs()), cpu.NumCntrs)
	fails(t, errorOf(papi.GetComponentInfo(papi.NumComponents())), papi.ENOCMP)
}

func TestEventInfo(t *testing.T) {
	info := must(papi.GetEventInfo("tot_cyc"))
	equal(t, info.EventCode, papi.TOT_CYC)
	equal(t, info.Symbol, "PAPI_TOT_CYC")
	equal(t, len(info.Name), int(info.Count))
	equal(t, papi.TOT_CYC.Description(), info.LongDescr)

	native := must(papi.EventNameToCode("page-faults"))
	equal(t, native.String(), pageFaults)
	expect(t, native.CountsHere() && must(papi.CountsHere(pageFaults)))
	expect(t, native.Description() != "")
	ok(t, papi.QueryEvent(native))
	ok(t, papi.QueryNamedEvent(pageFaults))
	fails(t, papi.QueryNamedEvent("no-such"), papi.ENOEVNT)
	equal(t, papi.Event(7).String(), "0x7")
}

func TestEvents(t *testing.T) {
	listed := must(papi.Events("page-faults", false))
	contains(t, fmt.Sprint(listed), pageFaults)
	for _, event := range listed {
		expect(t, event.CountsHere && !event.IsPreset, event)
	}
	presets := must(papi.Events("PAPI_TOT_*", true))
	expect(t, len(presets) >= 3, presets)
	for _, preset := range presets {
		equal(t, preset.CountsHere, must(papi.EventNameToCode(preset.Name)).CountsHere())
		equal(t, preset.CountsHere, preset.Reason == "")
	}
}

func TestEnumerations(t *testing.T) {
	presets := must(papi.EnumEvent(papi.PRESET_MASK, papi.ENUM_EVENTS))
	equal(t, presets, papi.Presets())
	var walked []papi.Event
	presets.All()(func(event papi.Event) bool {
		walked = append(walked, event)
		return len(walked) < 3
	})
	equal(t, walked, presets[:3])

	natives := must(papi.EnumCmpEvent(papi.NATIVE_MASK, papi.ENUM_EVENTS, 0))
	contains(t, fmt.Sprint(natives), pageFaults)
	masks := must(papi.EnumEvent(pageFaults, papi.NTV_ENUM_UMASKS))
	contains(t, fmt.Sprint(masks), pageFaults+":u")
}

// named finds a constant at run time, since a tree generated from PAPI 6.0 does not declare it.
func named[T interface {
	~int32
	fmt.Stringer
}](t *testing.T, name string) T {
	for value := T(0); value < 1000; value++ {
		if value.String() == "PAPI_"+name {
			return value
		}
	}
	t.Fatal("no value is called PAPI_" + name)
	return 0
}

func TestDevices(t *testing.T) {
	needComponent(t, "sysdetect")
	types := must(papi.EnumDevType(named[papi.DeviceFilter](t, "DEV_TYPE_ENUM__CPU")))
	equal(t, types, []papi.DeviceType{named[papi.DeviceType](t, "DEV_TYPE_ID__CPU")})
	nameAttribute := named[papi.DeviceTypeAttribute](t, "DEV_TYPE_ATTR__CHAR_NAME")
	name := must(papi.GetDevTypeAttr(types[0], nameAttribute))
	expect(t, name.IsText && name.Text != "", name)
	socketsAttribute := named[papi.DeviceAttribute](t, "DEV_ATTR__CPU_UINT_SOCKET_COUNT")
	sockets := must(papi.GetDevAttr(types[0], 0, socketsAttribute))
	expect(t, !sockets.IsText && sockets.Number >= 1, sockets)
}

func TestRates(t *testing.T) {
	if !withSoftwarePresets(t) {
		return
	}
	type rateCall func() (realTime, cpuTime float32, count int64, rate float32, err error)
	for _, call := range []rateCall{
		func() (float32, float32, int64, float32, error) { return papi.Ipc() },
		func() (float32, float32, int64, float32, error) { return papi.FlipsRate(papi.FP_INS) },
		func() (float32, float32, int64, float32, error) { return papi.FlopsRate("fp_ops") },
		func() (float32, float32, int64, float32, error) {
			realTime, cpuTime, _, _, count, rate, err := papi.Epc(pageFaults)
			return realTime, cpuTime, count, rate, err
		},
	} {
		_, _, first, _, err := call()
		ok(t, err)
		equal(t, first, 0)
		for round := 0; round < 3; round++ {
			touch(1000)
			wander()
			realTime, cpuTime, count, rate, err := call()
			ok(t, err)
			about(t, count, 1000)
			expect(t, realTime > 0 && cpuTime > 0 && rate > 0, realTime, cpuTime, rate)
			equal(t, isLocked(), true)
		}
		ok(t, papi.RateStop())
		equal(t, isLocked(), false)
	}
	_, _, _, _, err := papi.FlipsRate("no-such")
	expect(t, err != nil && papi.RateStop() != nil && !isLocked(), err)
}

func TestPAPIsOwnRegions(t *testing.T) {
	if !inChild(t, "PAPI_EVENTS="+pageFaults, "PAPI_OUTPUT_DIRECTORY="+t.TempDir()) {
		return
	}
	if must(papi.GetLibVersion())>>24 < 6 {
		t.Skip("this PAPI has no regions of its own")
	}
	ok(t, papi.HlRegionBegin("outer"))
	ok(t, papi.HlRegionBegin("inner"))
	touch(1000)
	ok(t, papi.HlRead("inner"))
	ok(t, papi.HlRegionEnd("inner"))
	ok(t, papi.HlRegionEnd("outer"))
	equal(t, isLocked(), true)
	ok(t, papi.HlStop())
	equal(t, isLocked(), false)

	ok(t, papi.HlFinish())
	reports := must(filepath.Glob(os.Getenv("PAPI_OUTPUT_DIRECTORY") + "/*/*"))
	equal(t, len(reports), 1)
	contains(t, string(must(os.ReadFile(reports[0]))), "inner")
}
