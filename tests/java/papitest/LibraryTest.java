package papitest;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static papitest.Support.FAULTS;
import static papitest.Support.assertFaults;
import static papitest.Support.onAnotherThread;
import static papitest.Support.touchPages;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.LongSupplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import papi.Constants;
import papi.Domain;
import papi.Event;
import papi.EventSet;
import papi.Granularity;
import papi.InitLevel;
import papi.IpcResult;
import papi.Lock;
import papi.Papi;
import papi.PapiException;
import papi.Verbosity;

/** The functions of Papi that count, keep time or change the library's state. */
class LibraryTest {
    @Forked
    void initialisation() {
        assertEquals(Set.of(), Papi.isInitialized());
        assertFalse(Papi.isInit());
        Papi.init();
        assertTrue(Papi.isInitialized().contains(InitLevel.LOW_LEVEL_INITED));
        assertTrue(Papi.isInit());
        assertEquals(Constants.PAPI_VER_CURRENT, Papi.getLibVersion() & 0xffff0000);
    }

    @Forked
    void aComponentIsDisabledByName() {
        Papi.disableComponentByName("perf_event");
        assertNotEquals(0, Papi.getComponentInfo(0).disabled());
        assertFalse(Papi.countsHere(FAULTS));
    }

    @Forked
    void aComponentIsDisabledByIndex() {
        Papi.disableComponent(0);
        assertNotEquals(0, Papi.getComponentInfo(0).disabled());
        assertThrows(PapiException.class, () -> Papi.disableComponent(1));
    }

    @Forked
    void debugLevel() {
        assertEquals(Verbosity.QUIET, Papi.getDebug());
        Papi.setDebug(Verbosity.VERB_ECONT);
        assertEquals(Verbosity.VERB_ECONT, Papi.getDebug());
    }

    /** Run by the test below. */
    public static void main(String[] arguments) {
        Papi.perror("caf\u00e9 \u20ac \ud83d\ude00");
    }

    @Test
    void perrorPrintsItsTextAsUtf8() {
        String printed = Command.output(Places.JAVA, "-cp", System.getProperty("java.class.path"),
                LibraryTest.class.getName());
        assertTrue(printed.contains("caf\u00e9 \u20ac \ud83d\ude00: "), printed);
    }

    @Forked(standInPmu = true)
    void defaultsForNewSets() {
        Papi.setGranularity(Granularity.THR);
        Papi.setCmpGranularity(Set.of(Granularity.THR), 0);
        assertEquals(Set.of(Granularity.THR), Papi.getCmpGranularity(0));
        assertEquals(Set.of(Domain.USER), Papi.getCmpDomain(0));
        Support.assumeKernelDomain();
        assertTrue(Papi.getComponentInfo(0).availableDomains().contains(Domain.KERNEL));
        Papi.setDomain(EnumSet.of(Domain.USER, Domain.KERNEL));
        assertEquals(Set.of(Domain.USER, Domain.KERNEL), Papi.getCmpDomain(0));
        Papi.setCmpDomain(Domain.KERNEL, 0);
        assertEquals(Set.of(Domain.KERNEL), EventSet.create(FAULTS).getDomain());
    }

    @Test
    void wallClocksRunDuringSleepAndCpuClocksDuringWork() throws InterruptedException {
        long[] before = clocks();
        Thread.sleep(100);
        long[] slept = clocks();
        touchPages(10_000);
        long[] worked = clocks();
        assertTrue(slept[0] - before[0] >= 99_000_000);
        assertTrue(slept[1] - before[1] >= 99_000);
        assertTrue(slept[2] > before[2]);
        assertTrue(slept[3] - before[3] < 50_000_000 && worked[3] > slept[3]);
        assertTrue(slept[4] - before[4] < 50_000 && worked[4] > slept[4]);
        // libpapi multiplies by the clock rate, which some virtual machines hide.
        assertEquals(Papi.getClockrate() > 0, worked[5] > slept[5]);
    }

    private static long[] clocks() {
        return new long[] {Papi.getRealNsec(), Papi.getRealUsec(), Papi.getRealCyc(),
            Papi.getVirtNsec(), Papi.getVirtUsec(), Papi.getVirtCyc()};
    }

    @Test
    void threadsHaveTheirOwnIdentifiers() throws Exception {
        long mine = Papi.threadId();
        assertNotEquals(mine, onAnotherThread(Papi::threadId));
        assertTrue(Papi.listThreads().contains(mine));
    }

    @Test
    void aLockKeepsAnotherThreadWaiting() throws Exception {
        AtomicBoolean entered = new AtomicBoolean();
        Thread other = new Thread(() -> {
            Papi.lock(Lock.USR1_LOCK);
            entered.set(true);
            Papi.unlock(Lock.USR1_LOCK);
        });
        Papi.lock(Lock.USR1_LOCK);
        other.start();
        other.join(100);
        assertFalse(entered.get());
        Papi.unlock(Lock.USR1_LOCK);
        other.join();
        assertTrue(entered.get());
    }

    @Forked(softwarePresets = true)
    void rates() {
        IpcResult first = Papi.ipc();
        assertEquals(0, first.instructions());
        assertTrue(Papi.ipc().realTime() >= 0);
        touchPages(1000);
        IpcResult ipc = Papi.ipc();
        assertFaults(1000, ipc.instructions());
        assertTrue(ipc.ipc() > 0 && ipc.cpuTime() > 0 && ipc.realTime() > 0, ipc.toString());
        Papi.rateStop();

        assertRate(() -> Papi.epc(Event.TOT_INS).count());
        assertRate(() -> Papi.flipsRate(Event.FP_INS).instructions());
        assertRate(() -> Papi.flopsRate("fp_ops").operations());
        assertThrows(PapiException.class, Papi::rateStop);
    }

    private static void assertRate(LongSupplier count) {
        assertEquals(0, count.getAsLong());
        count.getAsLong();
        touchPages(1000);
        assertFaults(1000, count.getAsLong());
        Papi.rateStop();
    }

    @Forked(environment = {"PAPI_EVENTS=perf::PAGE-FAULTS", "PAPI_OUTPUT_DIRECTORY=$TEMP"})
    void papisOwnRegions() throws IOException {
        touchPages(1);
        Papi.hlRegionBegin("loading");
        touchPages(1000);
        Papi.hlRead("loading");
        Papi.hlRegionEnd("loading");
        Papi.hlStop();
        assertFaults(300, Papi.measure(() -> touchPages(300), FAULTS).get(FAULTS));
        Papi.hlFinish();

        try (Stream<Path> files = Files.walk(Path.of(System.getenv("PAPI_OUTPUT_DIRECTORY")))) {
            String report = Files.readString(files.filter(Files::isRegularFile).findAny().get());
            Matcher read = Pattern.compile("PAGE-FAULTS[^}]*\"read_1\": *\"(\\d+)").matcher(report);
            assertTrue(report.contains("loading") && read.find(), report);
            assertFaults(1000, Long.parseLong(read.group(1)));
        }
    }
}
