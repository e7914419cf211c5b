package papitest;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static papitest.Support.FAULTS;
import static papitest.Support.assertFaults;
import static papitest.Support.onAnotherThread;
import static papitest.Support.touchPages;

import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import papi.EinvalException;
import papi.EnosuppException;
import papi.EnotrunException;
import papi.Event;
import papi.Papi;
import papi.Recorder;
import papi.Region;
import papi.RegionTotal;
import papi.RegionTotal;
import papi.Report;

/** Named regions and their reports. */
@SuppressWarnings("try")
class RegionsTest {
    private static void nest(Recorder recorder) {
        try (Region outer = recorder.region("outer")) {
            touchPages(300);
            recorder.run("inner", () -> touchPages(500));
            throw new IllegalStateException("lost");
        }
    }

    @Test
    void aWorkerAddsWorkUnderAnotherThreadsRegion() throws Exception {
        String[] solve = {"solve"};
        try (Recorder recorder = Recorder.create(FAULTS)) {
            recorder.defineWork("items");
            recorder.defineMetric("each", "{page-faults} / {items}");
            try (Region outer = recorder.region("solve")) {
                onAnotherThread(() -> {
                    try (Region sweep = recorder.regionUnder(solve, "sweep")) {
                        touchPages(5000);
                        recorder.add("items", 50);
                    }
                    return null;
                });
                recorder.beginUnder(solve, "sweep");
                recorder.end("sweep");
            }
            recorder.runUnder(solve, "sweep", () -> recorder.add("items", 0));
            Report report = recorder.report();
            assertEquals(List.of("items"), report.work());
            assertEquals(List.of("{perf::PAGE-FAULTS} / {items}"), report.formulas());
            RegionTotal sweep = report.totals().get(1);
            assertEquals(List.of("solve", "sweep"), sweep.region());
            assertEquals(2, sweep.threads().members());
            assertEquals(3, sweep.calls());
            assertEquals(102, sweep.ratios().get(0), 2);
        }
    }

    @Test
    void aRecorderTakesAGroup() {
        try (Recorder recorder = Recorder.create("@os")) {
            assertEquals(Papi.findGroup("os").metrics(), recorder.report().ratios());
            assertTrue(recorder.report().ratios().contains("cpus"));
        }
        assertTrue(Papi.listGroups().stream().anyMatch(group -> group.name().equals("tlb")));
        assertEquals(120, Papi.metricPerCall("2 * {a}", new String[] {"a"}, new long[] {600}, 10, 1).value());
    }

    @Test
    void regionsNestAndAnExceptionEndsThem() {
        try (Recorder recorder = Recorder.create(FAULTS)) {
            assertThrows(IllegalStateException.class, () -> nest(recorder));
            recorder.reset();
            assertThrows(IllegalStateException.class, () -> nest(recorder));
            assertThrows(NumberFormatException.class,
                    () -> recorder.run("failing", () -> Integer.parseInt("none")));
            try (Report report = recorder.report()) {
                assertFaults(800, report.count(FAULTS, "outer"));
                assertFaults(500, report.count("page-faults", "outer", "inner"));
                assertEquals(List.of("failing"), report.rows().get(2).region());
                assertFalse(report.totals().stream().anyMatch(RegionTotal::isPartial));
            }
        }
    }

    @Test
    void aMismatchedEndLosesNothing() throws Exception {
        try (Recorder recorder = Recorder.create(FAULTS)) {
            recorder.begin("work");
            assertThrows(EinvalException.class, () -> recorder.end("other"));
            assertThrows(EinvalException.class, () -> recorder.region(null));
            onAnotherThread(() -> assertThrows(EnotrunException.class, () -> recorder.end("work")));
            recorder.end("work");
            assertEquals(1, recorder.report().totals().get(0).calls());
            assertTrue(recorder.report().warnings().get(0).startsWith("2 calls"));
        }
    }

    @Forked(softwarePresets = true)
    void reportsHaveEveryForm() throws Exception {
        Recorder recorder = Recorder.create(
                List.of(Event.TOT_INS, "nonsense", "tot_cyc"), Recorder.Option.SKIP_UNAVAILABLE);
        recorder.run("\uD83D\uDE80=", () -> touchPages(100));
        Report report = recorder.report();
        recorder.close();
        assertEquals(List.of("PAPI_TOT_INS", "PAPI_TOT_CYC"), report.events());
        assertEquals(List.of("ipc"), report.ratios());
        assertEquals("nonsense", report.skipped().get(0).event());
        assertFalse(report.isMultiplexed());
        assertFalse(report.isSimulated());
        assertEquals(report.table(), report.toString());
        assertTrue(report.csv().contains(",\"\uD83D\uDE80=\","));
        Path file = Files.createTempFile("report", ".json");
        assertEquals(report.json(), Files.readString(report.write(file)));
        Files.delete(file);
    }

    @Forked(options = "-Xint")
    void aRegionAlreadySeenAllocatesNothing() {
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        Recorder recorder = Recorder.create(FAULTS);
        long[] allocated = new long[2];
        for (int round = 0; round < allocated.length; round++) {
            recorder.reset();
            long before = threads.getCurrentThreadAllocatedBytes();
            recorder.region("empty").close();
            allocated[round] = threads.getCurrentThreadAllocatedBytes() - before;
        }
        assertEquals(0, allocated[1]);
        assertEquals(0, recorder.report().count(FAULTS, "empty"));
    }

    @Forked(java = 21, options = "-Djdk.virtualThreadScheduler.parallelism=4")
    void aVirtualThreadIsPinnedOrRefused() throws Exception {
        Recorder recorder = Recorder.create(FAULTS);
        Runnable blocking = () -> {
            touchPages(100);
            LockSupport.parkNanos(200_000);
            touchPages(100);
        };
        Callable<Object> task = () -> {
            blocking.run();
            recorder.run("outer", () -> recorder.run("inner", blocking));
            return assertThrows(EnosuppException.class, () -> recorder.region("refused"));
        };
        ExecutorService threads = (ExecutorService)
                Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
        for (Future<Object> result : threads.invokeAll(Collections.nCopies(100, task))) {
            result.get();
        }
        List<RegionTotal> totals = recorder.report().totals();
        assertEquals(2, totals.size());
        assertEquals(100, totals.get(1).calls());
        // A busy machine makes the waits long enough for some calls to be only timed.
        long counted = recorder.report().rows().stream()
                .filter(row -> row.region().size() == 2 && !row.isEstimate())
                .mapToLong(row -> row.counts().get(0))
                .sum();
        long pages = 200 * totals.get(1).countedCalls();
        assertTrue(pages > 0 && counted >= pages && counted <= pages + 400, () -> "" + counted);
    }
}
