package papitest;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static papitest.Support.CLOCK;
import static papitest.Support.FAULTS;
import static papitest.Support.MINOR_FAULTS;
import static papitest.Support.touchPages;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import papi.Constants;
import papi.Domain;
import papi.EbufException;
import papi.EinvalException;
import papi.EnoevntException;
import papi.Errno;
import papi.Event;
import papi.EventSet;
import papi.Papi;
import papi.PapiException;

/** Failures explain themselves, and bad arguments never reach C. */
class ErrorsTest {
    @Test
    void anErrorHasEveryFact() {
        PapiException e = assertThrows(EnoevntException.class,
                () -> EventSet.create(CLOCK, "perf::PAGE-FALTS"));
        assertEquals(Constants.PAPI_ENOEVNT, e.code());
        assertEquals(Optional.of(Errno.ENOEVNT), e.errno());
        assertEquals("PAPI_ENOEVNT", e.name());
        assertFalse(e.call().isEmpty());
        assertEquals("perf::PAGE-FALTS", e.event());
        assertTrue(e.cure().contains(FAULTS), e.cure());
        assertTrue(e.getMessage().contains(e.cause()) && e.getMessage().contains(e.cure()));
    }

    @Test
    void eachCodeHasAClassOfItsOwn() {
        Set<Class<?>> classes = new HashSet<>(Set.of(PapiException.class));
        Constants.ERRORS.forEach((code, name) -> {
            PapiException e =
                    assertThrows(PapiException.class, () -> PapiException.throwOnError(code, "x"));
            assertEquals(code, e.code());
            assertEquals(name, e.name());
            assertTrue(classes.add(e.getClass()), name);
        });
    }

    @Test
    void anUnknownCodeKeepsItsNumber() {
        PapiException e =
                assertThrows(PapiException.class, () -> PapiException.throwOnError(-999, "x"));
        assertEquals(PapiException.class, e.getClass());
        assertEquals(-999, e.code());
        assertEquals(Optional.empty(), e.errno());
        assertTrue(e.getMessage().contains("-999") && Papi.strerror(-999).contains("-999"));
    }

    @Test
    void anExceptionSurvivesSerialisation() throws Exception {
        PapiException e = assertThrows(PapiException.class, () -> Papi.queryEvent("nothing"));
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        new ObjectOutputStream(bytes).writeObject(e);
        Object copy =
                new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject();
        assertEquals(e.cure(), assertInstanceOf(EnoevntException.class, copy).cure());
    }

    @Test
    void textIsUnicodeBothWays() {
        String name = "\u00a1\u07ff\u0800\uffff\ud800\udc00\udbff\udfff";
        assertEquals(name, assertThrows(PapiException.class, () -> Papi.queryEvent(name)).event());
    }

    @Test
    void aShortOrNullBufferIsRefusedBeforeAnyWrite() {
        long[] tooShort = {-7};
        try (EventSet events = EventSet.create(FAULTS, CLOCK)) {
            List<Consumer<long[]>> calls = List.of(events::read, events::accum, events::stop,
                    events::readTs, events::stopAndRead, events::addAndZero);
            events.start();
            touchPages(1000);
            for (Consumer<long[]> call : calls) {
                assertThrows(EbufException.class, () -> call.accept(tooShort));
                assertThrows(EbufException.class, () -> call.accept(new long[0]));
                assertThrows(PapiException.class, () -> call.accept(null));
            }
            assertEquals(-7, tooShort[0]);
            assertTrue(events.stop()[0] >= 1000);
        }
    }

    @Test
    void nullsAndTextThatCCannotHoldAreRefused() {
        try (EventSet events = EventSet.create()) {
            assertRefused("NUL", () -> events.addEvent(FAULTS + "\0x"));
            assertRefused("surrogate", () -> events.addEvent("\ud83d"));
            assertRefused("surrogate", () -> events.addEvent("\ude00\ud83d"));
            assertRefused("too long", () -> events.add(FAULTS, "x".repeat(100_000)));
            assertRefused("event is null", () -> events.addEvent((String) null));
            assertRefused("event is null", () -> events.addEvent((Event) null));
            assertRefused("events is null", () -> events.add((int[]) null));
            assertRefused("events[1] is null", () -> events.add(FAULTS, null));
            assertRefused("not an event", () -> events.add(List.of(1.5)));
            assertRefused("domain is null", () -> events.setDomain((Domain) null));
            assertRefused("values is null", () -> events.write((long[]) null));
            assertRefused("work is null", () -> Papi.measure(null, FAULTS));
            assertEquals(0, events.numEvents());
        }
    }

    @Forked
    void argumentsThatOutgrowTheScratchMemoryAllArrive() {
        String padding = " ".repeat(400);
        try (EventSet events =
                EventSet.create(padding + FAULTS, padding + CLOCK, padding + MINOR_FAULTS)) {
            assertEquals(List.of(FAULTS, CLOCK, MINOR_FAULTS), events.eventNames());
        }
    }

    private static void assertRefused(String reason, Executable call) {
        PapiException e = assertThrows(EinvalException.class, call);
        assertTrue(e.cause().contains(reason), e.getMessage());
    }
}
