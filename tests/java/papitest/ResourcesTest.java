package papitest;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static papitest.Support.CLOCK;
import static papitest.Support.FAULTS;
import static papitest.Support.assertFaults;
import static papitest.Support.onAnotherThread;
import static papitest.Support.openCounters;
import static papitest.Support.touchPages;

import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.lang.ref.Reference;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.locks.LockSupport;
import papi.EisrunException;
import papi.EventSet;
import papi.Papi;

/** Allocations, memory and descriptors. */
class ResourcesTest {
    /** A heap that is all resident from the start leaves only native memory to grow. */
    private static final String RESIDENT = "-XX:+AlwaysPreTouch";
    private static final long MOST_GROWTH_KIB = 1024;

    @Forked(options = "-Xint")
    void theCountingCallsAllocateNothing() {
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        long[] counts = new long[2];
        long[] allocated = new long[2];
        EventSet events = EventSet.create(FAULTS, CLOCK);
        // The first round links the calls. With no JIT compiler, nothing hides an allocation.
        for (int round = 0; round < allocated.length; round++) {
            long before = threads.getCurrentThreadAllocatedBytes();
            events.start();
            events.read(counts);
            events.readTs(counts);
            events.accum(counts);
            events.addAndZero(counts);
            events.reset();
            events.stop(counts);
            events.start();
            events.stopAndRead(counts);
            Papi.getRealCyc();
            allocated[round] = threads.getCurrentThreadAllocatedBytes() - before;
        }
        assertEquals(0, allocated[1]);
    }

    /** The first round fills pools and caches. A leak grows in every later one. */
    private static void assertFlat(Callable<?> round) throws Exception {
        round.call();
        int descriptors = openCounters();
        long growth = Long.MAX_VALUE;
        for (int attempt = 0; attempt < 3 && growth >= MOST_GROWTH_KIB; attempt++) {
            System.gc();
            long before = Papi.getDmemInfo().resident();
            round.call();
            System.gc();
            growth = Papi.getDmemInfo().resident() - before;
        }
        assertTrue(growth < MOST_GROWTH_KIB, "grew by " + growth + " KiB");
        assertEventually(() -> openCounters() <= descriptors);
    }

    private static void assertEventually(Callable<Boolean> condition) throws Exception {
        for (int attempt = 0; attempt < 500 && !condition.call(); attempt++) {
            System.gc();
            Thread.sleep(10);
        }
        assertTrue(condition.call());
    }

    @Forked(options = {"-Xms32m", "-Xmx32m", RESIDENT})
    void aMillionReads() throws Exception {
        long[] counts = new long[1];
        EventSet events = EventSet.create(FAULTS);
        events.start();
        assertFlat(() -> {
            for (int i = 0; i < 1_000_000; i++) {
                events.read(counts);
            }
            return null;
        });
    }

    @Forked(options = {"-Xms32m", "-Xmx32m", RESIDENT})
    void tenThousandSetsResultsAndErrors() throws Exception {
        assertFlat(() -> {
            for (int i = 0; i < 10_000; i++) {
                try (EventSet events = EventSet.create(FAULTS)) {
                    events.start();
                    assertEquals(FAULTS, Papi.getEventInfo(events.eventNames().get(0)).symbol());
                    assertThrows(EisrunException.class, events::start);
                }
            }
            return null;
        });
        assertEquals(0, openCounters());
    }

    @Forked(options = {"-Xms32m", "-Xmx32m", RESIDENT})
    void aThousandShortLivedThreads() throws Exception {
        assertFlat(() -> {
            for (int i = 0; i < 1000; i++) {
                onAnotherThread(ResourcesTest::startAndDrop);
            }
            return null;
        });
        assertEventually(() -> openCounters() == 0 && Papi.listThreads().size() <= 2);
    }

    private static Void startAndDrop() {
        EventSet.create(FAULTS).start();
        return null;
    }

    @Forked
    void aDroppedSetIsReclaimedAndAHeldOneIsNot() throws Exception {
        EventSet held = EventSet.create(FAULTS);
        int before = openCounters();
        EventSet dropped = EventSet.create(FAULTS);
        dropped.start();
        assertTrue(openCounters() > before);
        Reference.reachabilityFence(dropped);
        dropped = null;
        assertEventually(() -> openCounters() == before);
        assertFaults(1000, held.measure(() -> touchPages(1000)).get(FAULTS));
    }

    @Forked(options = {"-XX:-TieredCompilation", "-XX:CompileThreshold=100", "-Xmx32m"})
    void aSetIsNotReclaimedDuringItsLastCall() throws Exception {
        Thread collector = new Thread(() -> {
            while (true) {
                System.gc();
                LockSupport.parkNanos(2_000_000);
            }
        });
        collector.setDaemon(true);
        collector.start();
        for (int i = 0; i < 2000; i++) {
            assertEquals(List.of(FAULTS), EventSet.create(FAULTS).eventNames());
        }
    }

    @Forked(options = "-Xms512m")
    void droppedSetsGiveWayWhenDescriptorsRunOut() {
        assertEquals(1, EventSet.create(FAULTS).measure(() -> {}).names().size());
        assertEquals(0, Support.limitDescriptors(200));
        for (int i = 0; i < 1000; i++) {
            EventSet events = EventSet.create(FAULTS);
            events.start();
            assertNotNull(events.stop());
        }
    }
}
