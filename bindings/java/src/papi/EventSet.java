package papi;

import java.util.Collection;
import java.util.List;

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
public final class EventSet extends EventSetCalls {
    /** The counts at the last stop. It is sized before a start, so that a stop allocates nothing. */
    private long[] lastCounts = {};

    /** False from a start until {@link #stop(long[])}. Other ways to stop leave no last counts. */
    private boolean hasLastCounts = true;

    private boolean wasZeroedSinceStop;

    EventSet(long handle) {
        super(handle);
        sizeLastCounts();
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
     * @param events names such as {@code page-faults}, lists with commas, or groups such as
     *     {@code @os}
     * @return the set
     */
    public static EventSet create(String... events) {
        return Reclaimer.createOrReclaim(() -> Papi.newEventset(events));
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
        sizeLastCounts();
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
     * @return a count for each event, or null if the set was not running.
     *     {@link #stop(long[])} throws instead.
     */
    public long[] stop() {
        return stopAndRead(lastCounts) ? getCounters() : null;
    }

    @Override
    public void stop(long[] values) {
        super.stop(values);
        System.arraycopy(values, 0, lastCounts, 0, Math.min(values.length, lastCounts.length));
        hasLastCounts = true;
        wasZeroedSinceStop = false;
    }

    /**
     * Stops counting, as {@link #stop(long[])} does, if the set is running.
     *
     * @param values receives a count for each event
     * @return false if the set was not running
     */
    public boolean stopAndRead(long[] values) {
        try {
            stop(values);
            return true;
        } catch (EnotrunException e) {
            return false;
        } catch (EbufException e) {
            if (state().contains(State.RUNNING)) {
                throw e;
            }
            return false;
        }
    }

    /**
     * Gives the counts at the last stop.
     *
     * @return a new array with a count for each event, all zero before the first stop
     */
    public long[] getCounters() {
        return lastCounts.clone();
    }

    @Override
    public void reset() {
        super.reset();
        wasZeroedSinceStop = true;
    }

    /**
     * Is {@link #accum(long[])}, but a set that is not running adds the counts at its last stop,
     * once.
     *
     * @param values has each event's count added to it
     */
    public void addAndZero(long[] values) {
        long[] counts = countsIfStopped(values, "accum");
        if (counts == null) {
            accum(values);
            return;
        }
        List<String> names = eventNames();
        long[] sums = new long[counts.length];
        for (int i = 0; i < counts.length; i++) {
            String kind = Papi.eventKind(names.get(i));
            if (kind.equals("formula") && values[i] != 0 && !wasZeroedSinceStop) {
                throw Failure.of(Errno.EINVAL, "accum", names.get(i),
                        "its formula is not a sum, so its values cannot be added up",
                        "Accumulate its terms, or read it without a reset.");
            }
            sums[i] = kind.equals("level") ? lastCounts[i] : values[i] + counts[i];
        }
        System.arraycopy(sums, 0, values, 0, sums.length);
        wasZeroedSinceStop = true;
    }

    /** Gives a stopped set's counts, after checking that they fit in values, or else null. */
    long[] countsIfStopped(long[] values, String call) {
        if (!hasLastCounts) {
            return null;
        }
        sizeLastCounts();
        if (Arguments.present(values, call, "values").length < lastCounts.length) {
            throw Failure.of(Errno.EBUF, call, "",
                    "the array is shorter than the set's " + lastCounts.length + " events",
                    "Pass an element for each event.");
        }
        return wasZeroedSinceStop ? new long[lastCounts.length] : lastCounts;
    }

    private void sizeLastCounts() {
        int size = numEvents();
        if (lastCounts.length != size) {
            lastCounts = new long[size];
        }
    }

    /**
     * Is {@link #numEvents()}.
     *
     * @return the number of events in the set
     */
    public int size() {
        return numEvents();
    }

    /** Is {@link #close()}. */
    public void destroy() {
        close();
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

    @Override
    void startPinned() {
        sizeLastCounts();
        super.startPinned();
        hasLastCounts = false;
    }

    private String count(Runnable work, long[] counts) {
        beginMeasure(false);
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
