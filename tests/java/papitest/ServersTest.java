package papitest;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static papitest.Support.FAULTS;
import static papitest.Support.touchPages;
import static papitest.VirtualThreadsTest.onVirtualThreads;

import java.util.concurrent.Phaser;
import java.util.concurrent.locks.LockSupport;
import papi.Recorder;
import papi.RegionTotal;

/** Regions leave a program its carriers. */
class ServersTest {
    @Forked(java = 21, options = "-Djdk.virtualThreadScheduler.parallelism=2")
    void callsThatWaitForEachOtherAllFindACarrier() throws Exception {
        Recorder recorder = Recorder.create(FAULTS);
        recorder.defineWork("items");
        Phaser everyone = new Phaser(100);
        Runnable reply = () -> recorder.add("items", 1);
        Runnable request = () -> {
            everyone.arriveAndAwaitAdvance();
            recorder.run("reply", reply);
        };
        // So the region is not known to wait, and its calls take every carrier.
        onVirtualThreads(1, () -> {
            recorder.run("request", reply);
            return null;
        });
        recorder.reset();
        onVirtualThreads(100, () -> {
            recorder.run("request", request);
            return null;
        });
        assertEquals(100, recorder.report().count("items", "request", "reply"));
        assertTrue(recorder.report().prometheus().contains("calls_total{region=\"request\"} 100"));
        RegionTotal total = recorder.take().totals().get(0);
        assertEquals(100, total.calls());
        assertTrue(total.countedCalls() <= 2, total::toString);
        assertTrue(total.isEstimate());
    }

    @Forked(java = 21, options = "-Djdk.virtualThreadScheduler.parallelism=1")
    void aLoneCarrierIsNotHeldThroughEveryWait() throws Exception {
        Recorder recorder = Recorder.create(FAULTS);
        onVirtualThreads(100, () -> {
            recorder.run("request", () -> LockSupport.parkNanos(100_000_000));
            return null;
        });
        RegionTotal total = recorder.take().totals().get(0);
        assertEquals(100, total.calls());
        assertTrue(total.countedCalls() < 10, total::toString);
    }

    @Forked(java = 21, options = "-Djdk.virtualThreadScheduler.parallelism=2")
    void callsThatDoNotWaitAreAllCounted() throws Exception {
        Recorder recorder = Recorder.create(FAULTS);
        touchPages(1);
        onVirtualThreads(500, () -> {
            recorder.run("work", () -> touchPages(100));
            return null;
        });
        RegionTotal total = recorder.take().totals().get(0);
        assertFalse(total.isEstimate(), total::toString);
        assertTrue(total.counts().get(0) >= 50_000, total::toString);
    }
}
