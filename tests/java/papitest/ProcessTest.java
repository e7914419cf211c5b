package papitest;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static papitest.Support.FAULTS;
import static papitest.Support.touchPages;

import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import papi.Counts;
import papi.EventSet;
import papi.Papi;
import papi.Profiler;
import papi.Recorder;
import papi.Region;
import papi.Report;

/** Process scope, and what a result says that it leaves out. */
class ProcessTest {
    private static final int PAGES = 20_000;
    private static final Runnable TOUCH = () -> touchPages(PAGES);

    private static void assertWithinTwoPercent(long pages, long counted) {
        assertTrue(counted >= pages && counted <= pages * 1.02, counted + " for " + pages);
    }

    private static void onNewThread(Runnable work) {
        CompletableFuture.runAsync(work, task -> new Thread(task).start()).join();
    }

    /** The interpreter alone, because a JIT compiler's threads take faults that count too. */
    @Forked(options = "-Xint")
    void oldThreadsNewThreadsAndAChildAddUp() throws Exception {
        ExecutorService old = Executors.newSingleThreadExecutor();
        Runnable threads = () -> {
            CompletableFuture.runAsync(TOUCH, old).join();
            onNewThread(TOUCH);
        };
        threads.run();
        Runnable child = () -> Command.output("sh", "-c", "for i in $(seq 100); do ls; done");
        child.run();
        long ofChild = Papi.measureProcess(child, FAULTS).get(FAULTS);
        assertTrue(ofChild > 100 * 30, "each ls takes dozens of faults, not " + ofChild);
        Counts counts = Papi.measureProcess(threads, FAULTS);
        old.shutdown();
        assertWithinTwoPercent(2 * PAGES, counts.get(FAULTS));
        assertFalse(counts.toString().contains("Other threads"));
    }

    @Forked
    void aProfilerCanBeTheFirstCall() {
        try (Profiler profiler = Profiler.create(FAULTS, 100)) {
            profiler.run(TOUCH);
            assertFalse(profiler.modules().isEmpty());
        }
    }

    @Test
    void aThreadsMeasureTellsOfOtherThreads() {
        Counts counts = Papi.measure(() -> onNewThread(TOUCH), FAULTS);
        assertTrue(counts.toString().contains("use Papi.measureProcess"), counts.toString());
        assertTrue(counts.coverage().contains("Only user code"));
    }

    @Test
    void anyThreadUsesASetOfTheProcess() {
        try (EventSet set = EventSet.create(FAULTS)) {
            set.attachProcess(0);
            assertEquals(ProcessHandle.current().pid(), set.getProcess());
            onNewThread(set::start);
            onNewThread(TOUCH);
            assertTrue(set.stop()[0] >= PAGES);
        }
    }

    @Test
    void aReportOfTheProcessSaysSo() {
        try (Recorder recorder = Recorder.create(List.of(FAULTS), Recorder.Option.PROCESS)) {
            recorder.run("work", () -> onNewThread(TOUCH));
            Report report = recorder.report();
            assertTrue(report.count(FAULTS, "work") >= PAGES);
            assertTrue(report.countsProcesses());
            assertEquals(1, report.coverage().size());
            assertEquals(List.of(Papi.eventKind(FAULTS)), report.kinds());
            assertEquals(List.of(Papi.eventUnit(FAULTS)), report.units());
        }
    }

    @Forked(java = 21, options = "-Djdk.virtualThreadScheduler.parallelism=1")
    void virtualThreadsNeedNoPinning() throws Exception {
        ExecutorService threads = (ExecutorService)
                Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
        Recorder recorder = Recorder.create(List.of(FAULTS), Recorder.Option.PROCESS);
        Callable<Void> nest = () -> {
            try (Region outer = recorder.region("outer")) {
                assertNotNull(outer);
                LockSupport.parkNanos(1_000_000);
                recorder.run("inner", () -> LockSupport.parkNanos(1_000_000));
            }
            return null;
        };
        for (Future<Void> result : threads.invokeAll(Collections.nCopies(20, nest))) {
            result.get();
        }
        assertEquals(2, recorder.report().rows().size());
        // With one carrier, a pinned thread would wait for ever for the other.
        Runnable elsewhere = () -> CompletableFuture.runAsync(TOUCH, threads).join();
        threads.submit(() -> {
            assertTrue(Papi.measureProcess(elsewhere, FAULTS).get(FAULTS) >= PAGES);
            try (Profiler profiler = Profiler.create(FAULTS, 100)) {
                profiler.attachProcess(0);
                profiler.run(elsewhere);
                assertFalse(profiler.modules().isEmpty());
            }
            try (EventSet set = EventSet.create(FAULTS)) {
                set.attachProcess(0);
                set.start();
                elsewhere.run();
                assertTrue(set.stop()[0] >= PAGES);
            }
        }).get();
    }
}
