package papi;

import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Adds up calls, wall time and events for named regions, on any number of threads.
 *
 * <pre>{@code
 * try (Recorder recorder = Recorder.create("perf::PAGE-FAULTS")) {
 *     try (Region load = recorder.region("load")) {
 *         work();
 *     }
 *     recorder.report().write("run.json");
 * }
 * }</pre>
 *
 * <p>A region that a thread has seen before allocates nothing. A virtual thread must use
 * {@link #run}, unless the recorder has {@link Option#PROCESS}.
 */
public final class Recorder extends RecorderCalls {
    /** How a recorder treats its events. */
    public enum Option {
        /** Leaves out events that cannot be counted, and names them in the report. */
        SKIP_UNAVAILABLE,
        /** Allows more events than there are counters. The counts are then estimates. */
        MULTIPLEX,
        /**
         * Makes each region count every thread of the process and of its descendants. Calls that
         * overlap count once, and virtual threads need no pinning.
         */
        PROCESS
    }

    private static final String[] OUTERMOST = {};
    private static final int MOST_KEPT_REGIONS = 100_000;

    private final ConcurrentHashMap<String, Region> regions = new ConcurrentHashMap<>();
    private final boolean hasProcessScope;

    Recorder(long handle) {
        super(handle);
        hasProcessScope = countsProcess();
    }

    /**
     * Creates a recorder of the events in {@code PAPI_EVENTS}, or else of the default events.
     *
     * @return the recorder
     */
    public static Recorder create() {
        return create(new String[0]);
    }

    /**
     * Creates a recorder of these events, or fails naming the one that cannot be counted.
     *
     * @param events the events' names, or {@code @NAME} for a group
     * @return the recorder
     */
    public static Recorder create(String... events) {
        return Papi.recorderNew(events, false, false);
    }

    /**
     * Creates a recorder of these presets, or fails naming the one that cannot be counted.
     *
     * @param events the presets
     * @return the recorder
     */
    public static Recorder create(Event... events) {
        return create(Arguments.events(events));
    }

    /**
     * Creates a recorder with options.
     *
     * @param events any mix of names, codes and presets, or none to choose as {@link #create()} does
     * @param options the options
     * @return the recorder
     */
    public static Recorder create(Collection<?> events, Option... options) {
        List<Option> chosen = Arrays.asList(Arguments.present(options, "recorder_new", "options"));
        boolean skips = chosen.contains(Option.SKIP_UNAVAILABLE);
        boolean multiplexes = chosen.contains(Option.MULTIPLEX);
        return chosen.contains(Option.PROCESS)
                ? Papi.recorderNewProcess(Arguments.events(events), skips, multiplexes)
                : Papi.recorderNew(Arguments.events(events), skips, multiplexes);
    }

    /** Whether the open call is known by its virtual thread's ID, and not by its carrier. */
    private boolean goesById() {
        return VirtualThreads.isCurrent() && (hasProcessScope || Carriers.isTiming());
    }

    @Override
    public void begin(String name) {
        if (hasProcessScope && VirtualThreads.isCurrent()) {
            beginFor(VirtualThreads.currentId(), name);
        } else {
            super.begin(name);
        }
    }

    @Override
    public void end(String name) {
        if (goesById()) {
            endFor(VirtualThreads.currentId(), name);
        } else {
            super.end(name);
        }
    }

    @Override
    public void beginUnder(String[] parent, String name) {
        if (hasProcessScope && VirtualThreads.isCurrent()) {
            beginUnderFor(VirtualThreads.currentId(), parent, name);
        } else {
            super.beginUnder(parent, name);
        }
    }

    @Override
    public void add(String name, long amount) {
        if (goesById()) {
            addFor(VirtualThreads.currentId(), name, amount);
        } else {
            super.add(name, amount);
        }
    }

    /**
     * Begins a region under one that another thread has open, for try-with-resources.
     *
     * @param parent that region's names, from the outermost region inwards
     * @param name the region's name
     * @return what ends the region when it is closed
     * @throws EnosuppException on a virtual thread, unless the recorder counts the process
     */
    public Region regionUnder(String[] parent, String name) {
        Region region = regionNamed(name);
        beginUnder(parent, name);
        return region;
    }

    /**
     * Begins a region on the calling thread, for try-with-resources.
     *
     * @param name the region's name
     * @return what ends the region when it is closed
     * @throws EnosuppException on a virtual thread, unless the recorder counts the process
     */
    public Region region(String name) {
        Region region = regionNamed(name);
        begin(name);
        return region;
    }

    /** A new name's object is made before the region begins, which keeps it out of the counts. */
    private Region regionNamed(String name) {
        Region known = regions.get(Arguments.present(name, "begin", "name"));
        return known != null ? known : new Region(this, name);
    }

    /** Keeps a region for its next call. Only names that the core accepted come here. */
    void remember(String name, Region region) {
        if (regions.size() >= MOST_KEPT_REGIONS) {
            regions.clear();
        }
        regions.putIfAbsent(name, region);
    }

    /**
     * Runs the work as a region, which ends even if the work throws. A virtual thread stays pinned
     * to its carrier meanwhile, unless the recorder counts the process. Where waiting calls would
     * keep the carriers from other work, most of them are only timed, and are not pinned.
     *
     * @param name the region's name
     * @param work what to count
     */
    public void run(String name, Runnable work) {
        runUnder(OUTERMOST, name, work);
    }

    /**
     * As {@link #run}, under a region that another thread has open.
     *
     * @param parent that region's names, from the outermost region inwards
     * @param name the region's name
     * @param work what to count
     */
    public void runUnder(String[] parent, String name, Runnable work) {
        Arguments.present(work, "run", "work");
        if (hasProcessScope || !VirtualThreads.isCurrent()) {
            beginUnder(parent, name);
            runAndEnd(name, work);
            return;
        }
        Carriers.run(Arguments.present(name, "begin_under", "name"), () -> {
            if (Carriers.isTiming()) {
                beginUnderFor(VirtualThreads.currentId(), parent, name);
            } else {
                beginUnderPinned(parent, name);
            }
            runAndEnd(name, work);
        });
    }

    private void runAndEnd(String name, Runnable work) {
        try {
            work.run();
        } catch (Throwable failure) {
            try {
                end(name);
            } catch (PapiException e) {
                failure.addSuppressed(e);
            }
            throw failure;
        }
        end(name);
    }
}
