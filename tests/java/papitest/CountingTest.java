package papitest;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static papitest.Support.CLOCK;
import static papitest.Support.FAULTS;
import static papitest.Support.assertFaults;
import static papitest.Support.onAnotherThread;
import static papitest.Support.touchPages;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import papi.Constants;
import papi.Counts;
import papi.EnoevntException;
import papi.Event;
import papi.EventSet;
import papi.Papi;
import papi.PapiException;
import papi.State;

/** Exact counts through the real libpapi. These run against every PAPI release. */
class CountingTest {
    private final long[] counts = new long[2];

    @Forked
    void theFirstCountOfAProgramIsRight() {
        touchPages(1);
        try (EventSet events = EventSet.create(FAULTS)) {
            events.start();
            touchPages(1000);
            assertFaults(1000, events.stop()[0]);
        }
    }

    @Forked
    void theFirstMeasureOfAProgramIsRight() {
        touchPages(1);
        assertFaults(1000, Papi.measure(() -> touchPages(1000), FAULTS).get(FAULTS));
    }

    @Test
    void readResetAccumAndStop() {
        long[] first = new long[2];
        long[] second = new long[2];
        long[] sums = {5000, 0};
        try (EventSet events = EventSet.create(FAULTS, CLOCK)) {
            events.start();
            touchPages(1000);
            events.read(first);
            touchPages(300);
            long[] later = events.read();
            events.reset();
            touchPages(200);
            events.read(second);
            events.accum(sums);
            touchPages(100);
            events.stop(counts);

            assertFaults(1000, first[0]);
            assertFaults(1300, later[0]);
            assertTrue(0 < first[1] && first[1] < later[1]);
            assertFaults(200, second[0]);
            assertFaults(5200, sums[0]);
            assertFaults(100, counts[0]);
            assertArrayEquals(counts, events.getCounters());
        }
    }

    @Test
    void aLongerBufferKeepsItsOtherValues() {
        for (int length : new int[] {2, 32, 33, 100_000}) {
            long[] buffer = new long[length];
            Arrays.fill(buffer, -7);
            try (EventSet events = EventSet.create(FAULTS)) {
                events.start();
                touchPages(500);
                events.stop(buffer);
            }
            assertFaults(500, buffer[0]);
            assertTrue(Arrays.stream(buffer).skip(1).allMatch(value -> value == -7));
        }
    }

    @Test
    void aSetCountsTheThreadThatStartsIt() throws Exception {
        try (EventSet events = onAnotherThread(() -> EventSet.create(FAULTS))) {
            assertFaults(1000, events.measure(() -> touchPages(1000)).get(FAULTS));
            Runnable work = () -> touchPages(700);
            assertFaults(700, onAnotherThread(() -> events.measure(work)).get(FAULTS));
        }
    }

    @Test
    void countsAreFoundByAnySpelling() {
        Counts measured = Papi.measure(() -> touchPages(1000), " page-faults ", CLOCK);
        long faults = measured.get(FAULTS);
        assertFaults(1000, faults);
        assertEquals(faults, measured.get("page-faults"));
        assertEquals(faults, measured.get("PERF::Page-Faults"));
        assertEquals(faults, measured.get(Papi.eventNameToCode(FAULTS)));
        assertEquals(List.of(FAULTS, CLOCK), measured.names());
        assertEquals(Map.of(FAULTS, faults, CLOCK, measured.toArray()[1]), measured.toMap());
        PapiException missing = assertThrows(EnoevntException.class, () -> measured.get("cs"));
        assertTrue(missing.cure().contains(FAULTS), missing.getMessage());
    }

    @Test
    void measureWithNoEventsCountsTheDefaults() {
        Counts measured = Papi.measure(() -> touchPages(1000));
        assertEquals(Papi.defaultEvents(), measured.names());
        assertTrue(measured.toArray()[0] > 0);
    }

    @Test
    void emptyWorkTakesNoPageFaultAfterTheFirst() {
        Runnable nothing = () -> {};
        Papi.measure(nothing, FAULTS);
        long[] faults = new long[100];
        Arrays.setAll(faults, i -> Papi.measure(nothing, FAULTS).get(FAULTS));
        // The JVM takes a fault of its own now and then, as it decides to compile a method.
        long zeros = Arrays.stream(faults).filter(count -> count == 0).count();
        assertTrue(zeros >= 97, Arrays.toString(faults));
    }

    @Test
    void workThatThrowsLeavesNothingRunning() {
        RuntimeException failure = new IllegalStateException();
        Runnable failing = () -> {
            throw failure;
        };
        try (EventSet events = EventSet.create(FAULTS)) {
            assertSame(failure,
                    assertThrows(RuntimeException.class, () -> events.measure(failing)));
            assertEquals(Set.of(State.STOPPED), events.state());
        }
    }

    @Forked(softwarePresets = true)
    void presetsAreTakenAsConstantsCodesAndNames() {
        Runnable work = () -> touchPages(1000);
        assertFaults(1000, Papi.measure(work, Event.TOT_INS).get("tot_ins"));
        assertFaults(1000, Papi.measure(work, Constants.PAPI_TOT_INS).get(Event.TOT_INS));
        assertFaults(1000, Papi.measure(work, "papi_tot_ins").get(Constants.PAPI_TOT_INS));
        List<Object> mixed = List.of(CLOCK, Event.TOT_INS, Papi.eventNameToCode("major-faults"));
        assertFaults(1000, Papi.measure(work, mixed).toArray()[1]);
    }

    @Test
    void doublingALoopAddsItsInstructions() {
        assumeTrue(Support.expectsPmu(), "this machine has no hardware counters");
        long loop = 2_000_000;
        long once = countLoop(loop);
        assertTrue(loop <= once && once <= loop + 100_000, "counted " + once);
        assertEquals(loop, countLoop(2 * loop) - once, 1000.0);
    }

    /** The least of several counts, because the JVM links methods on their first call. */
    private static long countLoop(long length) {
        Runnable work = () -> Support.runInstructions(length);
        return LongStream.generate(() -> Papi.measure(work, Event.TOT_INS).get(Event.TOT_INS))
                .limit(5).min().getAsLong();
    }
}
