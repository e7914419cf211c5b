package papitest;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static papitest.Support.FAULTS;
import static papitest.Support.assertFaults;
import static papitest.Support.touchPages;

import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.function.Executable;
import papi.Constants;
import papi.EnosuppException;
import papi.Event;
import papi.EventSet;
import papi.Lock;
import papi.Papi;
import papi.PapiException;
import papi.State;
import papi.Wrapper;

/** On a virtual thread a count is right, or the call is refused with the reason. */
class VirtualThreadsTest {
    /** By reflection, because the tests compile with Java 17. */
    static <T> void onVirtualThreads(int count, Callable<T> work) throws Exception {
        ExecutorService threads = (ExecutorService)
                Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
        for (Future<T> result : threads.invokeAll(Collections.nCopies(count, work))) {
            result.get();
        }
    }

    private static void blockingWork() {
        for (int step = 0; step < 4; step++) {
            touchPages(100);
            LockSupport.parkNanos(500_000);
            Thread.yield();
        }
    }

    @Forked(java = 21, options = "-Djdk.virtualThreadScheduler.parallelism=4")
    void measureStaysOnOneCarrierAndCountsOnlyItsOwnWork() throws Exception {
        onVirtualThreads(8, () -> Papi.measure(VirtualThreadsTest::blockingWork, FAULTS));
        onVirtualThreads(200, () -> {
            blockingWork();
            assertFaults(400, Papi.measure(VirtualThreadsTest::blockingWork, FAULTS).get(FAULTS));
            return null;
        });
    }

    @Forked(java = 21)
    void anExceptionPassesThroughThePinningFrame() throws Exception {
        onVirtualThreads(1, () -> {
            Runnable failing = () -> Integer.parseInt("none");
            assertThrows(NumberFormatException.class, () -> Papi.measure(failing, FAULTS));
            // The first measure that returns also pays for what the JVM loads and links.
            Runnable work = () -> touchPages(300);
            Papi.measure(work, FAULTS);
            assertFaults(300, Papi.measure(work, FAULTS).get(FAULTS));
            return null;
        });
    }

    @Forked(java = 21)
    void callsThatNeedOneOsThreadAreRefused() throws Exception {
        EventSet events = EventSet.create(FAULTS);
        List<Executable> calls = List.of(events::start, Papi::ipc, () -> Papi.epc(0),
                () -> Papi.flipsRate(Event.FP_INS), () -> Papi.flopsRate(Event.FP_OPS),
                () -> Papi.hlRegionBegin("x"), () -> Papi.lock(Lock.USR1_LOCK));
        onVirtualThreads(1, () -> {
            for (Executable call : calls) {
                PapiException e = assertThrows(EnosuppException.class, call);
                assertTrue(e.cause().contains("virtual thread") && e.cure().contains("measure"));
            }
            long[] set = new long[1];
            assertEquals(Constants.PAPI_OK, Wrapper.eventSetCreate(set));
            assertEquals(Constants.PAPI_ENOSUPP, Wrapper.eventSetStart(set[0]));
            return null;
        });
        assertEquals(Set.of(State.STOPPED), events.state());
    }
}
