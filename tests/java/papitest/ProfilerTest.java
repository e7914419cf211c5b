package papitest;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static papitest.Support.CLOCK;
import static papitest.Support.FAULTS;
import static papitest.Support.onAnotherThread;
import static papitest.Support.touchPages;

import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.zip.GZIPInputStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import papi.EcnflctException;
import papi.EinvalException;
import papi.EnosuppException;
import papi.EnotrunException;
import papi.Papi;
import papi.ProfileEntry;
import papi.ProfileFlag;
import papi.Profiler;

/** Sampling from Java. tests/integration checks the names of Java methods. */
class ProfilerTest {
    /** Loading it takes page faults of its own. */
    @BeforeAll
    static void loadLibrary() {
        touchPages(1);
    }

    private static void assertSamples(Profiler profiler, long expected, long margin) {
        ProfileEntry top = profiler.functions().get(0);
        assertEquals("touch_pages", top.function());
        assertEquals(expected, top.samples(), margin);
    }

    @Test
    void faultsLandInTheFunctionThatTookThem(@TempDir Path folder) throws Exception {
        try (Profiler profiler = Profiler.create(FAULTS, 100)) {
            profiler.start();
            touchPages(20_000);
            onAnotherThread(() -> assertThrows(EnotrunException.class, profiler::stop));
            profiler.stop();
            assertSamples(profiler, 200, 2);
            assertTrue(profiler.modules().get(0).module().endsWith("libpages.so"));
            assertTrue(profiler.lines().get(0).file().endsWith("pages.c"));
            assertTrue(profiler.top(1).contains("touch_pages"));
            assertEquals(List.of(), profiler.warnings().stream()
                    .filter(warning -> !warning.contains("-XX:+PreserveFramePointer")).toList());

            Path pprof = folder.resolve("run.pprof");
            profiler.writePprof(pprof);
            try (InputStream input = new GZIPInputStream(Files.newInputStream(pprof))) {
                assertTrue(new String(input.readAllBytes(), StandardCharsets.ISO_8859_1)
                        .contains("touch_pages"));
            }

            profiler.save(folder.resolve("run.profile"));
            profiler.merge(folder.resolve("run.profile"));
            assertSamples(profiler, 400, 4);
        }
    }

    @Test
    void aProcessHasAllItsThreadsSampled(@TempDir Path folder) throws Exception {
        try (Profiler profiler = Profiler.create(FAULTS, 100)) {
            profiler.attachProcess(0);
            profiler.start();
            onAnotherThread(Executors.callable(() -> touchPages(20_000)));
            profiler.stop();
            assertTrue(profiler.functions().stream().anyMatch(entry ->
                    entry.function().equals("touch_pages") && entry.samples() > 150));
            profiler.writeCollapsed(folder.resolve("run.folded"));
            assertTrue(Files.readString(folder.resolve("run.folded")).contains("touch_pages "));
        }
    }

    @Test
    void runStopsWhenTheWorkThrows() {
        try (Profiler profiler = Profiler.create(Papi.eventNameToCode(FAULTS), 10)) {
            assertThrows(IllegalStateException.class, () -> profiler.run(() -> {
                touchPages(1000);
                throw new IllegalStateException();
            }));
            assertSamples(profiler, 100, 2);
        }
    }

    @Test
    void theSetUpIsCheckedAndDescribed() {
        Set<ProfileFlag> flags = Papi.profileFlagNamed("PAPI_PROFIL_WEIGHTED");
        assertTrue(flags.contains(ProfileFlag.WEIGHTED));
        try (Profiler profiler = Profiler.withBucketBytes(16)) {
            assertThrows(EnosuppException.class,
                    () -> profiler.addEvent(CLOCK, 0, ProfileFlag.FORCE_SW));
            profiler.addEvent(CLOCK, 0, flags);
            assertThrows(EcnflctException.class, () -> profiler.addEvent(CLOCK, 0, flags));
            assertTrue(profiler.describe().contains("scale  8192"));
        }
        assertThrows(EinvalException.class, () -> Profiler.create(CLOCK, 10));
    }

    @Forked(java = 21)
    void aVirtualThreadIsSampledOnlyWhilePinned() throws Exception {
        loadLibrary();
        ExecutorService threads = (ExecutorService)
                Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
        try (Profiler profiler = Profiler.create(FAULTS, 10)) {
            Callable<Object> work = Executors.callable(() -> {
                assertThrows(EnosuppException.class, profiler::start);
                profiler.run(() -> {
                    touchPages(500);
                    Thread.yield();
                    touchPages(500);
                });
            });
            for (Future<Object> result : threads.invokeAll(Collections.nCopies(4, work))) {
                result.get();
            }
            assertSamples(profiler, 400, 8);
        }
    }
}
