package papitest;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static papitest.Support.CLOCK;
import static papitest.Support.FAULTS;
import static papitest.Support.assertFaults;
import static papitest.Support.touchPages;

import java.util.List;
import org.junit.jupiter.api.Test;
import papi.Counts;
import papi.EnoevntException;
import papi.EventChoice;
import papi.EventSet;
import papi.Papi;
import papi.Profiler;

/** Lists of events: commas, groups, and no list at all. */
class ListsTest {
    private static void assertCounts(String list, List<String> names) {
        Runnable work = () -> touchPages(1000);
        Counts counts = Papi.measure(work, list);
        assertEquals(names, counts.names());
        assertFaults(1000, counts.get(FAULTS));

        counts = Papi.measureProcess(work, list);
        assertEquals(names, counts.names());
        assertTrue(counts.get(FAULTS) >= 1000, counts.toString());

        try (EventSet events = EventSet.create(list)) {
            assertEquals(names, events.eventNames());
            events.start();
            work.run();
            assertFaults(1000, events.stop()[names.indexOf(FAULTS)]);
        }
    }

    @Test
    void measuresAndSetsTakeCommas() {
        assertCounts("task-clock,page-faults", List.of(CLOCK, FAULTS));
    }

    @Test
    void measuresAndSetsTakeAGroup() {
        assertCounts("@os", Papi.findGroup("os").events());
    }

    @Test
    void withNoListAMeasureChoosesAndASetIsEmpty() {
        List<String> chosen = Papi.chooseEvents(List.of(), false, true).events();
        assertEquals(Papi.defaultEvents(), chosen);
        assertEquals(chosen, Papi.measureProcess(() -> {}).names());
        try (EventSet events = EventSet.create()) {
            assertEquals(0, events.numEvents());
        }
    }

    @Test
    void aChoiceNamesWhatItLeftOut() {
        List<String> list = List.of("page-faults,no-such");
        EventChoice choice = Papi.chooseEvents(list, true, true);
        assertEquals(List.of(FAULTS), choice.events());
        assertEquals(List.of("no-such"), choice.leftOut());
        assertThrows(EnoevntException.class, () -> Papi.chooseEvents(list, false, true));
    }

    @Test
    void aProfilerWithNoEventSamplesTheTaskClock() {
        try (Profiler profiler = Profiler.create()) {
            profiler.run(() -> {
                long end = Papi.getVirtUsec() + 100_000;
                while (Papi.getVirtUsec() < end) {
                    Thread.onSpinWait();
                }
            });
            assertEquals(CLOCK, profiler.modules().get(0).event());
        }
    }
}
