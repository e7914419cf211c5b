package papi;

import java.util.Collection;

/**
 * Events that are counted together, on the thread that starts them.
 *
 * <pre>{@code
 * try (EventSet events = EventSet.create("perf::PAGE-FAULTS")) {
 *     events.start();
 *     work();
 *     long[] counts = events.stop();
 * }
 * }</pre>
 *
 * <p>Reading, resetting or stopping a set from another thread is an error, unless it is attached to
 * a process. Closing it is safe from any thread, and twice.
 * A set that the program drops is closed after a garbage collection.
 * {@link #start()} and the calls that fill the caller's array allocate nothing.
 */
public final class EventSet extends PapiJavaEventSet {
    EventSet(long handle) {
        super(handle);
    }

    /**
     * Creates an empty set.
     *
     * @return the set
     */
    public static EventSet create() {
        return create(new String[0]);
    }

    /**
     * Creates a set of these events, or fails naming the one that cannot be counted.
     *
     * @param events names such as {@code perf::PAGE-FAULTS}, {@code page-faults} or {@code tot_cyc}
     * @return the set
     */
    public static EventSet create(String... events) {
        EventSet set;
        try {
            set = Papi.newEventset(events);
        } catch (EcountException | EsysException e) {
            // This is how descriptors run out, and sets that were dropped may be holding them.
            if (!Reclaimer.reclaimNow()) {
                throw e;
            }
            set = Papi.newEventset(events);
        }
        set.prepareLastCounts();
        return set;
    }

    /**
     * Creates a set of these presets, or fails naming the one that cannot be counted.
     *
     * @param events the presets
     * @return the set
     */
    public static EventSet create(Event... events) {
        return create(Arguments.events(events));
    }

    /**
     * Creates a set of these events, or fails naming the one that cannot be counted.
     *
     * @param events the events' codes
     * @return the set
     */
    public static EventSet create(int... events) {
        return create(Arguments.events(events));
    }

    /**
     * Creates a set of these events, or fails naming the one that cannot be counted.
     *
     * @param events any mix of names, codes and presets
     * @return the set
     */
    public static EventSet create(Collection<?> events) {
        return create(Arguments.events(events));
    }

    /**
     * Adds all of the events, or none and fails naming the one that cannot be counted.
     *
     * @param events the events' names
     * @return this set
     */
    public EventSet add(String... events) {
        addEvents(events);
        prepareLastCounts();
        return this;
    }

    /**
     * Adds all of the presets, or none and fails naming the one that cannot be counted.
     *
     * @param events the presets
     * @return this set
     */
    public EventSet add(Event... events) {
        return add(Arguments.events(events));
    }

    /**
     * Adds all of the events, or none and fails naming the one that cannot be counted.
     *
     * @param events the events' codes
     * @return this set
     */
    public EventSet add(int... events) {
        return add(Arguments.events(events));
    }

    /**
     * Adds all of the events, or none and fails naming the one that cannot be counted.
     *
     * @param events any mix of names, codes and presets
     * @return this set
     */
    public EventSet add(Collection<?> events) {
        return add(Arguments.events(events));
    }

    /**
     * Gives the counts since the start or the last reset, and goes on counting. Unlike
     * {@link #read(long[])}, it allocates, which later counts may show.
     *
     * @return a count for each event
     */
    public long[] read() {
        long[] counts = new long[numEvents()];
        read(counts);
        return counts;
    }

    /**
     * Stops counting, and gives the final counts.
     *
     * @return a count for each event, or null if the set was not running, as in papi-java.
     *     {@link #stop(long[])} throws instead.
     */
    public long[] stop() {
        return stopAndRead(lastCounts) ? getCounters() : null;
    }

    /**
     * Starts the set, runs the work and stops the set, even if the work throws. A virtual thread
     * stays pinned to its carrier meanwhile, unless the set is attached to a process.
     *
     * @param work what to count
     * @return its counts
     */
    public Counts measure(Runnable work) {
        Arguments.present(work, "measure", "work");
        if (floatEvents().contains(true)) {
            throw Arguments.invalid("measure", "the set has an event with floating-point values",
                    "Use start and stopFloats.");
        }
        long[] counts = new long[numEvents()];
        String[] coverage = new String[1];
        Runnable counted = () -> coverage[0] = count(work, counts);
        if (getProcess() != 0) {
            counted.run();
        } else {
            VirtualThreads.runPinned(counted);
        }
        return new Counts(eventNames(), counts, coverage[0]);
    }

    /**
     * Starts counting from zero: the calling thread, unless the set is attached.
     *
     * @throws EnosuppException on a virtual thread, unless the set is attached to a process
     */
    @Override
    public void start() {
        if (VirtualThreads.isCurrent() && getProcess() == 0) {
            VirtualThreads.refuse("start");
        }
        startPinned();
    }

    private String count(Runnable work, long[] counts) {
        beginMeasure();
        startPinned();
        try {
            work.run();
        } catch (Throwable failure) {
            try {
                stop(counts);
            } catch (PapiException e) {
                failure.addSuppressed(e);
            }
            throw failure;
        }
        stop(counts);
        return endMeasure("Papi.measureProcess");
    }

    @Override
    int mostCounts() {
        return numEvents();
    }

    /**
     * Names the set's events.
     *
     * @return a text for people
     */
    @Override
    public String toString() {
        try {
            return "EventSet" + eventNames();
        } catch (EnoevstException e) {
            return "EventSet(closed)";
        }
    }
}
