package papitest;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import papi.EinvalException;
import papi.EventSet;
import papi.Papi;
import papi.PublishedCounter;

/** Counts and levels that the program publishes. */
class PublishingTest {
    @BeforeEach
    void assumeLibsde() {
        Papi.init();
        assumeTrue(Support.otherToolHasSde(), "this PAPI has no sde component or no libsde");
    }

    private static void addOnFourThreads(PublishedCounter counter) throws InterruptedException {
        Thread[] threads = new Thread[4];
        for (int index = 0; index < threads.length; index++) {
            threads[index] = new Thread(() -> {
                for (int i = 0; i < 100_000; i++) {
                    counter.add(3);
                }
            });
            threads[index].start();
        }
        for (Thread thread : threads) {
            thread.join();
        }
    }

    @Test
    void rawLibpapiReadsACountExactly() throws InterruptedException {
        try (PublishedCounter counter = Papi.publish("solver", "iterations");
                EventSet events = EventSet.create("sde:::solver::iterations")) {
            assertEquals(0, Support.otherToolStart("sde:::solver::iterations"));
            addOnFourThreads(counter);
            assertEquals(1_200_000, Support.otherToolStop());
            events.start();
            addOnFourThreads(counter);
            assertArrayEquals(new long[] {1_200_000}, events.stop());
            assertThrows(EinvalException.class, () -> counter.add(-1));
        }
    }

    @Test
    void aLevelIsReadAsItIs() {
        PublishedCounter queue = Papi.publishLevel("solver", "queue");
        queue.set(40);
        assertEquals(0, Support.otherToolStart("sde:::solver::queue"));
        queue.add(-15);
        assertEquals(25, Support.otherToolStop());
    }
}
