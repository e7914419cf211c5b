package papitest;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static papitest.Support.CLOCK;
import static papitest.Support.FAULTS;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import papi.Constants;
import papi.DataType;
import papi.DeviceAttribute;
import papi.DeviceFilter;
import papi.DeviceType;
import papi.DeviceTypeAttribute;
import papi.DeviceValue;
import papi.EnoevntException;
import papi.Event;
import papi.EventInfo;
import papi.EventModifier;
import papi.EventSummary;
import papi.HardwareInfo;
import papi.Papi;

/** What PAPI says about the machine and its events, checked against other sources. */
class InformationTest {
    private static String tool(String name, String... options) {
        String prefix = System.getenv("PAPI_DIR");
        Path path = Path.of(prefix == null ? "/usr" : prefix, "bin", name);
        assumeTrue(Files.isExecutable(path), path + " is not installed");
        Command.Result result =
                Command.run(Stream.concat(Stream.of(path), Stream.of(options)).toList());
        assertEquals(0, result.status(), result.output());
        return result.output();
    }

    private static List<String> all(String pattern, String text) {
        return Pattern.compile(pattern, Pattern.MULTILINE).matcher(text).results()
                .map(match -> match.group(1).trim()).toList();
    }

    private static List<String> names(Iterable<Integer> codes) {
        List<String> names = new ArrayList<>();
        codes.forEach(code -> names.add(Papi.eventCodeToName(code)));
        return names;
    }

    @Test
    void presetsAndHardwareAgreeWithPapiAvail() {
        String listing = tool("papi_avail");
        assertEquals(all("^(PAPI_\\w+) +0x", listing),
                names(Papi.enumEvent(Constants.PAPI_PRESET_MASK, EventModifier.ENUM_EVENTS)));
        HardwareInfo hardware = Papi.getHardwareInfo();
        assertEquals(all("^Vendor string and code +: (.*) \\(", listing),
                List.of(hardware.vendorString()));
        assertEquals(all("^Total cores +: (\\d+)", listing), List.of("" + hardware.totalcpus()));
    }

    @Test
    void componentsAgreeWithPapiComponentAvail() {
        String compiledIn = tool("papi_component_avail").split("Active components")[0];
        List<String> names = IntStream.range(0, Papi.numComponents())
                .mapToObj(index -> Papi.getComponentInfo(index).name()).toList();
        assertEquals(all("^Name: +(\\S+)", compiledIn), names);
        assertEquals(names.size() - 1, Papi.getComponentIndex(names.get(names.size() - 1)));
    }

    @Test
    void nativeEventsAgreeWithPapiNativeAvail() {
        Pattern disabled = Pattern.compile("Name: +perf_event .*\\n.*Disabled");
        assumeFalse(disabled.matcher(tool("papi_component_avail")).find(),
                "libpapi alone lists no events on this CPU");
        List<String> expected = all("^\\| (perf::\\S+)", tool("papi_native_avail"));
        assertFalse(expected.isEmpty());
        List<String> listed = names(
                Papi.enumCmpEvent(Constants.PAPI_NATIVE_MASK, EventModifier.ENUM_EVENTS, 0));
        assertEquals(expected, listed.stream().filter(name -> name.startsWith("perf::")).toList());
    }

    @Test
    void cachesAgreeWithPapiMemInfo() {
        List<String> sizes = Papi.getHardwareInfo().memHierarchy().level().stream()
                .flatMap(level -> level.cache().stream())
                .map(cache -> Integer.toString(cache.size() >> 10)).toList();
        assertEquals(all("Total size: +(\\d+) KB", tool("papi_mem_info")), sizes);
    }

    @Test
    void unitMasksAndCategoriesAreEnumerated() {
        String cache = "perf::PERF_COUNT_HW_CACHE_L1D";
        assertTrue(names(Papi.enumEvent(cache, EventModifier.NTV_ENUM_UMASKS)).stream()
                .anyMatch(name -> name.endsWith("L1D:READ")));
        List<Integer> chosen = Papi.enumEvent(Constants.PAPI_PRESET_MASK,
                EnumSet.of(EventModifier.PRESET_BIT_TLB, EventModifier.PRESET_BIT_BR));
        assertTrue(chosen.containsAll(List.of(Event.TLB_DM.value(), Event.BR_MSP.value())));
        assertFalse(chosen.contains(Event.TOT_CYC.value()));
    }

    @Test
    void eventsAreDescribedAndTried() {
        EventInfo info = Papi.getEventInfo(Event.TOT_CYC);
        assertEquals("PAPI_TOT_CYC", info.symbol());
        assertEquals(Constants.PAPI_TOT_CYC, info.eventCode());
        assertEquals(info.count(), info.name().size());
        assertEquals(DataType.INT64, info.dataType());
        assertEquals(DataType.INT64.value(), info.dataTypeValue());
        Papi.queryEvent(Papi.eventNameToCode(FAULTS));
        Papi.queryNamedEvent(FAULTS);
        assertThrows(EnoevntException.class, () -> Papi.queryEvent("no-such-event"));
        assertThrows(EnoevntException.class, () -> Papi.queryNamedEvent("no-such-event"));

        List<EventSummary> counting = Papi.events();
        assertTrue(counting.stream().allMatch(EventSummary::countsHere));
        assertTrue(counting.stream().anyMatch(event -> event.name().equals(FAULTS)));
        assertTrue(Papi.events("papi_*", true).size() >= 108);
    }

    @Test
    void recordsAreImmutableValues() {
        HardwareInfo hardware = Papi.getHardwareInfo();
        assertEquals(hardware, Papi.getHardwareInfo());
        assertEquals(hardware.hashCode(), Papi.getHardwareInfo().hashCode());
        assertNotEquals(Papi.getEventInfo(FAULTS), Papi.getEventInfo(CLOCK));
        assertTrue(hardware.toString().contains("totalcpus=" + hardware.totalcpus() + ", "));
        assertEquals(hardware.memHierarchy().levels(), hardware.memHierarchy().level().size());
        assertThrows(UnsupportedOperationException.class,
                () -> hardware.memHierarchy().level().clear());
    }

    @Test
    void theProcessIsDescribed() throws IOException {
        assertEquals(Places.JAVA.toRealPath().toString(), Papi.getExecutableInfo().fullname());
        assertTrue(Papi.getSharedLibInfo().map().stream().anyMatch(
                map -> map.name().endsWith("libjvm.so") && map.textStart() < map.textEnd()));
        assertEquals(Command.output("getconf", "PAGESIZE").trim(),
                Long.toString(Papi.getDmemInfo().pagesize()));
        assertEquals("LD_PRELOAD", Papi.getPreload().libPreloadEnv());
        assertEquals(Papi.getHardwareInfo().ncpu(), Papi.getMaxCpus());
        assertEquals(Papi.getHardwareInfo().cpuMaxMhz(), Papi.getClockrate());
        assertEquals(Papi.getComponentInfo(0).numCntrs(), Papi.numCmpHwctrs(0));
        assertEquals(Papi.numCmpHwctrs(0), Papi.numHwctrs());
        assertEquals("", Papi.simulatedModel());
        assertTrue(Papi.doctor().contains("libpapi.so"));
    }

    @Test
    void devicesAreDescribed() {
        Support.assumeComponent("sysdetect");
        List<DeviceType> types = Papi.enumDevType(EnumSet.allOf(DeviceFilter.class));
        // By name, because a tree for PAPI 6.0 alone has none of these constants.
        DeviceType cpu = DeviceType.valueOf("CPU");
        assertTrue(types.contains(cpu), types.toString());
        DeviceValue name = Papi.getDevTypeAttr(cpu, DeviceTypeAttribute.valueOf("CHAR_NAME"));
        assertTrue(name.isText() && !name.text().isEmpty(), name.toString());
        DeviceValue sockets =
                Papi.getDevAttr(cpu, 0, DeviceAttribute.valueOf("CPU_UINT_SOCKET_COUNT"));
        assertEquals(Papi.getHardwareInfo().sockets(), sockets.number());
    }
}
