package papitest;

import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static papitest.Support.FAULTS;
import static papitest.Support.assertFaults;
import static papitest.Support.touchPages;

import java.util.Collections;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;
import papi.EnoevstException;
import papi.EventSet;
import papi.Papi;

/** Counts stay right, and misuse stays harmless, with many threads. */
class ThreadsTest {
    /** Runs the work on that many threads at once, and fails if any does. */
    static void together(int threads, Callable<?> work) throws Exception {
        ExecutorService pool = Executors.newFixedThreadPool(threads);
        CyclicBarrier start = new CyclicBarrier(threads);
        Callable<Object> task = () -> {
            start.await();
            return work.call();
        };
        try {
            for (Future<Object> result : pool.invokeAll(Collections.nCopies(threads, task))) {
                result.get();
            }
        } finally {
            pool.shutdown();
        }
    }

    @Test
    void eightThreadsThatSleepAndBlockCountRight() throws Exception {
        Semaphore narrow = new Semaphore(2);
        together(8, () -> {
            long[] counts = new long[1];
            for (int run = 0; run < 200; run++) {
                try (EventSet events = EventSet.create(FAULTS)) {
                    Thread.sleep(1);
                    events.start();
                    touchPages(100);
                    narrow.acquire();
                    Thread.sleep(run % 2);
                    narrow.release();
                    touchPages(100);
                    events.stop(counts);
                }
                assertFaults(200, counts[0]);
            }
            return null;
        });
    }

    @Forked
    void manyThreadsMayMakeTheFirstCall() throws Exception {
        touchPages(1);
        together(8, () -> {
            assertFaults(300, Papi.measure(() -> touchPages(300), FAULTS).get(FAULTS));
            return null;
        });
    }

    @Test
    void closingWhileAnotherThreadReadsIsAnErrorThere() throws Exception {
        for (int round = 0; round < 50; round++) {
            EventSet events = EventSet.create(FAULTS);
            CountDownLatch started = new CountDownLatch(1);
            FutureTask<Void> reader = new FutureTask<>(() -> {
                events.start();
                started.countDown();
                for (long[] counts = new long[1]; ; ) {
                    events.read(counts);
                }
            });
            new Thread(reader).start();
            started.await();
            events.close();
            events.close();
            Throwable failure = assertThrows(ExecutionException.class, reader::get).getCause();
            assertInstanceOf(EnoevstException.class, failure);
        }
    }
}
