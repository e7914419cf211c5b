package papi;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;

/**
 * The low-level calls of papi-java, which return a status. {@link EventSet} does the same, and says
 * why a call failed.
 */
public final class Wrapper {
    /** The sets by number. This also keeps the garbage collector from closing them. */
    private static final Map<Long, EventSet> SETS = new ConcurrentHashMap<>();

    // Linking a method reference takes many page faults, which must not happen while a set counts.
    private static final BiConsumer<EventSet, long[]> START = (set, unused) -> set.start();
    private static final BiConsumer<EventSet, long[]> RESET = (set, unused) -> set.reset();
    private static final BiConsumer<EventSet, long[]> STOP = EventSet::stop;
    private static final BiConsumer<EventSet, long[]> READ = Wrapper::readEvenIfStopped;
    private static final BiConsumer<EventSet, long[]> ACCUM = EventSet::addAndZero;

    private Wrapper() {}

    private static void readEvenIfStopped(EventSet set, long[] values) {
        long[] counts = set.countsIfStopped(values, "read");
        if (counts == null) {
            set.read(values);
        } else {
            System.arraycopy(counts, 0, values, 0, counts.length);
        }
    }

    private static <T> int call(BiConsumer<EventSet, T> method, long set, T argument) {
        EventSet found = SETS.get(set);
        if (found == null) {
            return Constants.PAPI_ENOEVST;
        }
        try {
            method.accept(found, argument);
            return Constants.PAPI_OK;
        } catch (PapiException e) {
            return e.code();
        }
    }

    /**
     * Initialises PAPI.
     *
     * @param version {@link Constants#PAPI_VER_CURRENT}
     * @return that version, or a negative status
     */
    public static int initLibrary(int version) {
        if (version != Constants.PAPI_VER_CURRENT) {
            return Constants.PAPI_EINVAL;
        }
        try {
            Papi.init();
            return version;
        } catch (PapiException e) {
            return e.code();
        }
    }

    /**
     * Creates an empty event set.
     *
     * @param set an array of length 1, which receives the set's number
     * @return the status
     */
    public static int eventSetCreate(long[] set) {
        if (set == null || set.length != 1) {
            return Constants.PAPI_EINVAL;
        }
        try {
            EventSet created = EventSet.create();
            SETS.put(created.handle, created);
            set[0] = created.handle;
            return Constants.PAPI_OK;
        } catch (PapiException e) {
            return e.code();
        }
    }

    /**
     * Adds all of the events, or none.
     *
     * @param set the set's number
     * @param events the events' codes
     * @return the status
     */
    public static int eventSetAddEvents(long set, int[] events) {
        return call(EventSet::add, set, events);
    }

    /**
     * Starts counting the calling thread.
     *
     * @param set the set's number
     * @return the status
     */
    public static int eventSetStart(long set) {
        return call(START, set, null);
    }

    /**
     * Sets the counts to zero.
     *
     * @param set the set's number
     * @return the status
     */
    public static int eventSetReset(long set) {
        return call(RESET, set, null);
    }

    /**
     * Stops and releases the set. Its number is never valid again.
     *
     * @param set the set's number
     * @return the status
     */
    public static int eventSetDestroy(long set) {
        int status = call((found, unused) -> found.close(), set, null);
        SETS.remove(set);
        return status;
    }

    /**
     * Stops counting.
     *
     * @param set the set's number
     * @param values receives a count for each event
     * @return the status
     */
    public static int eventSetStop(long set, long[] values) {
        return call(STOP, set, values);
    }

    /**
     * Reads the counts, and goes on counting. A stopped set gives those at its last stop.
     *
     * @param set the set's number
     * @param values receives a count for each event
     * @return the status
     */
    public static int eventSetRead(long set, long[] values) {
        return call(READ, set, values);
    }

    /**
     * Adds the counts to the values, then sets the counts to zero.
     *
     * @param set the set's number
     * @param values has each event's count added to it
     * @return the status
     */
    public static int eventSetAccum(long set, long[] values) {
        return call(ACCUM, set, values);
    }
}
