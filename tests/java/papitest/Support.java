package papitest;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.stream.IntStream;
import papi.Papi;

/** Work with exact counts, and what else the tests share. */
@SuppressWarnings("restricted")
final class Support {
    static final String FAULTS = "perf::PAGE-FAULTS";
    static final String MINOR_FAULTS = "perf::MINOR-FAULTS";
    static final String CLOCK = "perf::TASK-CLOCK";
    static final String SDE_COUNT = "sde:::papigen::COUNT";
    static final String SDE_LEVEL = "sde:::papigen::LEVEL";
    /** The page faults that the JVM may add to a count. */
    static final int SLACK = 50;

    /** A forked JVM finds the compiled library here. */
    static final String LIBRARY_PROPERTY = "papitest.support";
    static final String LIBRARY = System.getProperty(LIBRARY_PROPERTY) == null
            ? compileLibrary() : System.getProperty(LIBRARY_PROPERTY);

    static {
        System.load(LIBRARY);
        touchPages(1);
    }

    private Support() {}

    private static native int touch(long pages);

    /** Runs exactly that many instructions, and a few besides. */
    static native void runInstructions(long count);

    /** Whether tests of hardware events must pass here. */
    static native boolean expectsPmu();

    private static native boolean mayCountKernel();

    private static native boolean mayCountCpu();

    static native long kernelThreadId();

    static native int limitDescriptors(long most);

    private static native boolean hasSde();

    static native void addToSdeCount(long amount);

    static native void setSdeLevel(double level);

    /** These three are tests/support/other_tool.h. */
    static native boolean otherToolHasSde();

    static native int otherToolStart(String event);

    static native long otherToolStop();

    /** Takes exactly that many page faults. */
    static void touchPages(long pages) {
        if (touch(pages) != 0) {
            throw new AssertionError("cannot map fresh pages");
        }
    }

    static void assertFaults(long pages, long counted) {
        assertTrue(pages <= counted && counted <= pages + SLACK,
                () -> "counted " + counted + " page faults for " + pages + " pages");
    }

    static void assumeSde() {
        assumeTrue(hasSde(), "libsde is not installed");
        assumeComponent("sde");
    }

    static void assumeKernelDomain() {
        assumeTrue(mayCountKernel(), "this user may not count in the kernel");
    }

    static void assumeWholeCpu() {
        assumeTrue(mayCountCpu(), "this user may not count a whole CPU");
    }

    static void assumeComponent(String name) {
        assumeTrue(IntStream.range(0, Papi.numComponents())
                        .anyMatch(index -> Papi.getComponentInfo(index).name().equals(name)),
                "this PAPI has no " + name + " component");
    }

    static <T> T onAnotherThread(Callable<T> work) throws Exception {
        FutureTask<T> task = new FutureTask<>(work);
        Thread thread = new Thread(task);
        thread.start();
        thread.join();
        return task.get();
    }

    static int openCounters() {
        int count = 0;
        for (File descriptor : new File("/proc/self/fd").listFiles()) {
            try {
                String target = Files.readSymbolicLink(descriptor.toPath()).toString();
                count += target.contains("perf_event") ? 1 : 0;
            } catch (IOException closedMeanwhile) {
                continue;
            }
        }
        return count;
    }

    private static String compileLibrary() {
        try {
            Path library = Files.createTempFile(Places.BUILD, "libjava_support", ".so");
            library.toFile().deleteOnExit();
            String include = System.getProperty("java.home") + "/include";
            Path shared = Places.BUILD.resolve("support");
            List<String> command = new ArrayList<>(List.of("cc", "-shared", "-fPIC",
                    "-I" + include, "-I" + include + "/linux", "tests/java/support.c",
                    "-o", library.toString(), "-L" + shared, "-Wl,-rpath," + shared,
                    "-Wl,-z,now", "-linstructions", "-lpages", "-lsde_events", "-lother_tool"));
            Command.Result result = Command.run(command);
            assertEquals(0, result.status(), result.output());
            return library.toString();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
