package papi;

import java.nio.file.Path;

/**
 * Samples where events happen, with call stacks, on each thread that starts it, or after {@code
 * attachProcess(0)} on all threads.
 *
 * <pre>{@code
 * try (Profiler profiler = Profiler.create("perf::TASK-CLOCK", 1_000_000)) {
 *     profiler.run(() -> work());
 *     System.out.print(profiler.top(10));
 *     profiler.writePprof("run.pprof");
 * }
 * }</pre>
 *
 * <p>It names Java methods, whether interpreted, compiled or inlined. The callers of compiled ones
 * need {@code -XX:+PreserveFramePointer}. The JVM keeps exact records of inlining only from the
 * first profiler on, so create that before the code gets hot.
 */
public final class Profiler extends ProfilerCalls {
    private volatile boolean hasProcess;

    Profiler(long handle) {
        super(handle);
    }

    /**
     * Creates a profiler with no events, for {@code addEvent} or {@code merge}. If it starts with
     * none, it samples the task clock.
     *
     * @return the profiler
     */
    public static Profiler create() {
        return withBucketBytes(0);
    }

    /**
     * Creates a profiler with no events and a chosen resolution.
     *
     * @param bucketBytes the bytes of code that a histogram bucket covers: a power of two up to
     *     65536, or 0 for the default of 1
     * @return the profiler
     */
    public static Profiler withBucketBytes(int bucketBytes) {
        NativeLibrary.require();
        Native.watchCode();
        return Papi.profilerCreate(bucketBytes);
    }

    /**
     * Creates a profiler for one event, or fails saying why it cannot be sampled.
     *
     * @param event the event's name
     * @param period how many events make one sample, or 0 for a number that suits the event
     * @return the profiler
     */
    public static Profiler create(String event, long period) {
        Profiler profiler = create();
        try {
            profiler.addEvent(event, period, ProfileFlag.POSIX);
        } catch (RuntimeException e) {
            profiler.close();
            throw e;
        }
        return profiler;
    }

    /**
     * Creates a profiler for one preset, or fails saying why it cannot be sampled.
     *
     * @param event the preset
     * @param period how many events make one sample, or 0 for a number that suits the event
     * @return the profiler
     */
    public static Profiler create(Event event, long period) {
        return create(Arguments.event(event), period);
    }

    /**
     * Creates a profiler for one event, or fails saying why it cannot be sampled.
     *
     * @param event the event's code
     * @param period how many events make one sample, or 0 for a number that suits the event
     * @return the profiler
     */
    public static Profiler create(int event, long period) {
        return create(Arguments.event(event), period);
    }

    /**
     * Samples the calling thread while it runs the work, and stops even if the work throws. A
     * virtual thread stays pinned to its carrier meanwhile, unless the process is sampled.
     *
     * @param work what to sample
     */
    public void run(Runnable work) {
        Arguments.present(work, "run", "work");
        if (hasProcess) {
            sample(work);
        } else {
            VirtualThreads.runPinned(() -> sample(work));
        }
    }

    @Override
    public void attachProcess(long pid) {
        super.attachProcess(pid);
        hasProcess = true;
    }

    @Override
    public void start() {
        if (!hasProcess) {
            VirtualThreads.refuse("start");
        }
        startPinned();
    }

    private void sample(Runnable work) {
        startPinned();
        try {
            work.run();
        } catch (Throwable failure) {
            try {
                stop();
            } catch (PapiException e) {
                failure.addSuppressed(e);
            }
            throw failure;
        }
        stop();
    }

    /**
     * Writes the results for go tool pprof, whole or not at all.
     *
     * @param path the file
     */
    public void writePprof(Path path) {
        writePprof(Arguments.present(path, "write_pprof", "path").toString());
    }

    /**
     * Writes a line for each stack, as flame graph tools read them, whole or not at all.
     *
     * @param path the file
     */
    public void writeCollapsed(Path path) {
        writeCollapsed(Arguments.present(path, "write_collapsed", "path").toString());
    }

    /**
     * Writes the results, whole or not at all, to a file that a later run can merge.
     *
     * @param path the file
     */
    public void save(Path path) {
        save(Arguments.present(path, "save", "path").toString());
    }

    /**
     * Adds a saved profile to the results, whole or not at all.
     *
     * @param path the file
     */
    public void merge(Path path) {
        merge(Arguments.present(path, "merge", "path").toString());
    }
}
