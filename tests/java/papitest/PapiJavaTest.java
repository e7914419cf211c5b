package papitest;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static papitest.Support.CLOCK;
import static papitest.Support.FAULTS;
import static papitest.Support.assertFaults;
import static papitest.Support.openCounters;
import static papitest.Support.touchPages;

import org.junit.jupiter.api.Test;
import papi.Constants;
import papi.EnoevstException;
import papi.EpermException;
import papi.Errno;
import papi.EventSet;
import papi.Papi;
import papi.PapiException;
import papi.PapiRuntimeException;
import papi.Wrapper;

/** Every name of papi-java, used as its programs use it, and none of its bugs. */
class PapiJavaTest {
    private final int faults = Papi.eventNameToCode(FAULTS);
    private final int clock = Papi.eventNameToCode(CLOCK);

    @Test
    void eventSet() {
        Papi.init();
        assertTrue(Papi.isInit());
        EventSet events = EventSet.create(faults, clock);
        long[] read = new long[events.size()];
        long[] sums = {5000, 0};
        long[] last = new long[2];
        events.start();
        touchPages(1000);
        events.read(read);
        events.addAndZero(sums);
        touchPages(300);
        assertTrue(events.stopAndRead(last));
        assertFaults(1000, read[0]);
        assertFaults(6000, sums[0]);
        assertFaults(300, last[0]);
        assertArrayEquals(last, events.getCounters());

        events.start();
        touchPages(1000);
        events.reset();
        touchPages(200);
        long[] stopped = events.stop();
        assertFaults(200, stopped[0]);
        stopped[0] = -1;
        assertFaults(200, events.getCounters()[0]);
        events.destroy();
    }

    @Test
    void aSetThatIsNotRunning() {
        EventSet events = EventSet.create(faults);
        assertNull(events.stop());
        assertFalse(events.stopAndRead(new long[1]));
        assertArrayEquals(new long[1], events.getCounters());
        events.reset();
        events.addEvent(clock);
        assertNull(events.stop());
        events.destroy();
    }

    @Test
    void aStoppedSetAddsItsLastCountsOnce() {
        EventSet events = EventSet.create(faults);
        long[] sums = {5000};
        events.start();
        touchPages(300);
        long last = events.stop()[0];
        events.addAndZero(sums);
        events.addAndZero(sums);
        assertTrue(last >= 300);
        assertEquals(5000 + last, sums[0]);
        assertEquals(last, events.getCounters()[0]);
        PapiException refusal =
                assertThrows(PapiException.class, () -> events.addAndZero(new long[0]));
        assertEquals(Constants.PAPI_EBUF, refusal.code());
        events.destroy();
    }

    @Test
    void aSecondDestroyHarmsNoOtherSet() {
        EventSet first = EventSet.create(faults);
        first.destroy();
        EventSet second = EventSet.create(faults);
        first.destroy();
        assertThrows(EnoevstException.class, first::start);
        assertFaults(1000, second.measure(() -> touchPages(1000)).get(faults));
        second.destroy();
    }

    @Test
    void aFailedCreateLeaksNothing() {
        int before = openCounters();
        for (int i = 0; i < 20; i++) {
            assertThrows(PapiException.class, () -> EventSet.create(faults, 0x4fffffff));
        }
        assertTrue(openCounters() <= before);
    }

    @Test
    void constantsCanLabelACase() {
        assertEquals("cycles", label(Constants.EVENTS.get("PAPI_TOT_CYC")));
        assertEquals("no event", label(Errno.ENOEVNT.value()));
        assertEquals("fine", label(0));
        assertEquals("PAPI_EINVAL", Constants.ERRORS.get(Constants.PAPI_EINVAL));
    }

    private static String label(int value) {
        switch (value) {
            case Constants.PAPI_TOT_CYC:
                return "cycles";
            case Constants.PAPI_ENOEVNT:
                return "no event";
            case Constants.PAPI_OK:
                return "fine";
            default:
                return "other";
        }
    }

    @Test
    void exceptions() {
        PapiException made = new PapiException(Constants.PAPI_EPERM, "opening");
        assertEquals(Constants.PAPI_EPERM, made.getPapiErrorCode());
        assertEquals(Papi.strerror(Constants.PAPI_EPERM), made.getPapiErrorMessage());
        assertEquals(made.getPapiErrorMessage(), PapiException.papiErrorMessage(made.code()));
        assertTrue(made.getMessage().startsWith("opening: "), made.getMessage());
        assertEquals(PapiException.UNKNOWN_PAPI_ERROR_MESSAGE, PapiException.papiErrorMessage(-999));
        PapiException.throwOnError(Constants.PAPI_OK, "nothing");
        assertThrows(EpermException.class, () -> PapiException.throwOnError(made.code(), "x"));
        try {
            throw new PapiRuntimeException(Constants.PAPI_EPERM, "opening");
        } catch (PapiException | PapiRuntimeException e) {
            assertEquals(made.getMessage(), e.getMessage());
        }
    }

    @Test
    void wrapper() {
        int version = Constants.PAPI_VER_CURRENT;
        assertEquals(version, Wrapper.initLibrary(version));
        assertEquals(Constants.PAPI_EINVAL, Wrapper.initLibrary(version + (1 << 16)));
        assertEquals(Constants.PAPI_EINVAL, Wrapper.eventSetCreate(new long[2]));
        long[] set = new long[1];
        assertEquals(Constants.PAPI_OK, Wrapper.eventSetCreate(set));
        assertEquals(Constants.PAPI_OK, Wrapper.eventSetAddEvents(set[0], new int[] {faults}));
        System.gc();

        long[] read = new long[1];
        long[] sums = {5000};
        long[] last = new long[1];
        int status = Wrapper.eventSetStart(set[0]);
        touchPages(700);
        status |= Wrapper.eventSetReset(set[0]);
        touchPages(1000);
        status |= Wrapper.eventSetRead(set[0], read);
        status |= Wrapper.eventSetAccum(set[0], sums);
        touchPages(300);
        status |= Wrapper.eventSetStop(set[0], last);
        assertEquals(Constants.PAPI_OK, status);
        assertFaults(1000, read[0]);
        assertFaults(6000, sums[0]);
        assertFaults(300, last[0]);

        assertEquals(Constants.PAPI_OK, Wrapper.eventSetRead(set[0], read));
        assertArrayEquals(last, read);
        assertEquals(Constants.PAPI_ENOTRUN, Wrapper.eventSetStop(set[0], last));
        assertEquals(Constants.PAPI_OK, Wrapper.eventSetDestroy(set[0]));
        assertEquals(Constants.PAPI_ENOEVST, Wrapper.eventSetDestroy(set[0]));
        assertEquals(Constants.PAPI_ENOEVST, Wrapper.eventSetStart(set[0]));
    }
}
