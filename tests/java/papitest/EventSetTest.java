package papitest;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assertions.fail;
import static papitest.Support.CLOCK;
import static papitest.Support.FAULTS;
import static papitest.Support.MINOR_FAULTS;
import static papitest.Support.SDE_COUNT;
import static papitest.Support.SDE_LEVEL;
import static papitest.Support.SLACK;
import static papitest.Support.assertFaults;
import static papitest.Support.assumeSde;
import static papitest.Support.touchPages;

import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import papi.Counts;
import papi.Domain;
import papi.EinvalException;
import papi.EnocmpException;
import papi.EventSet;
import papi.Granularity;
import papi.Papi;
import papi.PapiException;
import papi.State;

/** A set's contents and options. */
class EventSetTest {
    @Test
    void addingListingAndRemoving() {
        int faults = Papi.eventNameToCode(FAULTS);
        int clock = Papi.eventNameToCode(CLOCK);
        try (EventSet events = Papi.createEventset()) {
            assertEquals(0, events.numEvents());
            events.addEvent(clock);
            events.addNamedEvent(MINOR_FAULTS);
            events.addEvents("perf::MAJOR-FAULTS", "perf::CPU-CLOCK");
            assertSame(events, events.add(faults));
            assertEquals(5, events.numEvents());
            events.removeNamedEvent("major-faults");
            events.removeEvents(List.of(MINOR_FAULTS, "cpu-clock"));
            assertEquals(List.of(clock, faults), events.listEvents());
            events.removeEvent(clock);
            assertEquals(List.of(FAULTS), events.eventNames());
            assertEquals("EventSet[" + FAULTS + "]", events.toString());
            assertFaults(1000, events.measure(() -> touchPages(1000)).get(FAULTS));
            events.cleanupEventset();
            assertEquals(List.of(), events.eventNames());
            events.destroyEventset();
            assertEquals("EventSet(closed)", events.toString());
        }
    }

    @Test
    void readTsGivesTheClockWithTheCounts() {
        long[] counts = new long[1];
        try (EventSet events = EventSet.create(FAULTS)) {
            events.start();
            assertEquals(Set.of(State.RUNNING), events.state());
            long before = Papi.getRealCyc();
            events.reset();
            touchPages(1000);
            long cycles = events.readTs(counts);
            assertTrue(before < cycles && cycles <= Papi.getRealCyc());
            assertFaults(1000, counts[0]);
        }
    }

    @Test
    void aSetKnowsItsComponent() {
        int cpu = Papi.getEventComponent(FAULTS);
        try (EventSet events = EventSet.create()) {
            events.assignEventsetComponent(cpu);
            assertEquals(cpu, events.getEventsetComponent());
            assertThrows(EnocmpException.class,
                    () -> EventSet.create().assignEventsetComponent(99));
        }
    }

    @Forked
    void softwareDefinedEventsAreWrittenAndReadAsFloats() {
        assumeSde();
        try (EventSet events = EventSet.create(SDE_COUNT)) {
            events.start();
            events.write(40);
            Support.addToSdeCount(2);
            assertArrayEquals(new long[] {42}, events.stop());

            events.addEvent(SDE_LEVEL);
            assertEquals(List.of(false, true), events.floatEvents());
            assertThrows(EinvalException.class, () -> events.measure(() -> fail("it ran")));
            events.start();
            Support.addToSdeCount(3);
            Support.setSdeLevel(2.5);
            assertEquals(List.of(3.0, 2.5), events.readFloats());
            assertEquals(List.of(3.0, 2.5), events.stopFloats());
        }
    }

    @Forked
    void aLevelIsNotAddedUp() {
        assumeSde();
        Support.addToSdeCount(7);
        long[] values = {100};
        try (EventSet events = EventSet.create(SDE_COUNT + "=instant")) {
            events.start();
            events.accum(values);
            events.addAndZero(values);
            assertArrayEquals(new long[] {7}, values);
            events.stop();
            events.addAndZero(values);
            assertArrayEquals(new long[] {7}, values);
        }
    }

    @Forked
    void multiplexing() {
        Papi.multiplexInit();
        try (EventSet events = EventSet.create(FAULTS, MINOR_FAULTS)) {
            assertFalse(events.getMultiplex());
            events.setMultiplex();
            assertTrue(events.getMultiplex());
            Runnable work = () -> touchPages(1000);
            Counts counts = events.measure(work);
            assertFaults(1000, counts.get(FAULTS));
            assertFaults(1000, counts.get(MINOR_FAULTS));
        }
    }

    @Forked
    void inheritCountsTheThreadsStartedMeanwhile() throws Exception {
        // Starting a thread takes page faults too, so the difference is what is exact.
        try (EventSet events = EventSet.create(FAULTS)) {
            assertFalse(events.getInherit());
            assertTrue(withChild(events, 5000) < 1000);
            events.setInherit(true);
            assertTrue(events.getInherit());
            long overhead = withChild(events, 1);
            assertEquals(5000, withChild(events, 5001) - overhead, SLACK);
        }
    }

    private static long withChild(EventSet events, int pages) throws InterruptedException {
        Thread child = new Thread(() -> touchPages(pages));
        events.start();
        child.start();
        child.join();
        return events.stop()[0];
    }

    @Forked
    void attachCountsAnotherThread() throws Exception {
        ExecutorService other = Executors.newSingleThreadExecutor();
        Runnable work = () -> touchPages(1000);
        other.submit(work).get();
        long thread = other.submit(Support::kernelThreadId).get();
        try (EventSet events = EventSet.create(FAULTS)) {
            events.attach(thread);
            assertEquals(thread, events.getAttach());
            events.start();
            touchPages(5000);
            other.submit(work).get();
            assertFaults(1000, events.stop()[0]);
            events.detach();
            assertEquals(0, events.getAttach());
            assertFaults(1000, events.measure(work).get(FAULTS));
        }
    }

    @Forked
    void domainAndGranularity() {
        try (EventSet events = EventSet.create(FAULTS)) {
            assertEquals(Set.of(Domain.USER), events.getDomain());
            events.setGranularity(Granularity.THR);
            assertEquals(Set.of(Granularity.THR), events.getGranularity());
            Support.assumeKernelDomain();
            events.setDomain(Domain.KERNEL);
            assertEquals(Set.of(Domain.KERNEL), events.getDomain());
            assertFaults(0, events.measure(() -> touchPages(1000)).get(FAULTS));
            events.setDomain(EnumSet.of(Domain.USER, Domain.KERNEL));
            assertEquals(Set.of(Domain.USER, Domain.KERNEL), events.getDomain());
            assertFaults(1000, events.measure(() -> touchPages(1000)).get(FAULTS));
        }
    }

    @Forked
    void aSetCanCountOneCpu() throws InterruptedException {
        try (EventSet events = EventSet.create("perf::CPU-CLOCK")) {
            assertEquals(-1, events.getCpu());
            Support.assumeWholeCpu();
            events.attachCpu(0);
            assertEquals(0, events.getCpu());
            events.start();
            Thread.sleep(50);
            // That clock runs while this thread sleeps.
            assertTrue(events.stop()[0] > 40_000_000);
        }
    }

    @Test
    void optionsWorkOrSayWhyNot() {
        List<Consumer<EventSet>> options = List.of(EventSet::setMultiplex,
                set -> set.setInherit(true), set -> set.attach(Support.kernelThreadId()));
        Runnable work = () -> touchPages(1000);
        for (Consumer<EventSet> option : options) {
            try (EventSet events = EventSet.create(FAULTS)) {
                try {
                    option.accept(events);
                } catch (PapiException e) {
                    assertTrue(e.cause().contains("hardware counters"), e.getMessage());
                }
                assertFaults(1000, events.measure(work).get(FAULTS));
            }
        }
    }
}
