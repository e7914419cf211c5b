package papi;

/** The methods of {@link EventSet} that exist for papi-java programs. */
abstract class PapiJavaEventSet extends EventSetCalls {
    /** The counts at the last stop. It has its size before the set starts. */
    long[] lastCounts = {};

    /** False from a start until {@link #stop(long[])}, so also if the set stopped some other way. */
    private boolean lastCountsAreCurrent = true;

    private boolean wasZeroedSinceStop;

    PapiJavaEventSet(long handle) {
        super(handle);
    }

    final void prepareLastCounts() {
        int size = numEvents();
        if (lastCounts.length != size) {
            lastCounts = new long[size];
        }
    }

    @Override
    void startPinned() {
        prepareLastCounts();
        super.startPinned();
        lastCountsAreCurrent = false;
    }

    @Override
    public void stop(long[] values) {
        super.stop(values);
        long[] last = lastCounts;
        System.arraycopy(values, 0, last, 0, Math.min(values.length, last.length));
        lastCountsAreCurrent = true;
        wasZeroedSinceStop = false;
    }

    @Override
    public void reset() {
        super.reset();
        wasZeroedSinceStop = true;
    }

    /** Reads as papi-java did: a set that is not running gives the counts at its last stop. */
    final void readEvenIfStopped(long[] values) {
        if (!useLastCounts(values, false)) {
            read(values);
        }
    }

    private boolean useLastCounts(long[] values, boolean adds) {
        if (!lastCountsAreCurrent || values == null) {
            return false;
        }
        prepareLastCounts();
        if (values.length < lastCounts.length) {
            throw new Failure(Constants.PAPI_EBUF, adds ? "accum" : "read", "",
                    "the array is shorter than the set's " + lastCounts.length + " events",
                    "Pass an element for each event.").toException();
        }
        for (int i = 0; i < lastCounts.length; i++) {
            values[i] = (adds ? values[i] : 0) + (wasZeroedSinceStop ? 0 : lastCounts[i]);
        }
        wasZeroedSinceStop |= adds;
        return true;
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

    /**
     * Is papi-java's {@link #accum(long[])}. A set that is not running adds the counts at its last
     * stop, once.
     *
     * @param values has each event's count added to it
     */
    public void addAndZero(long[] values) {
        if (!useLastCounts(values, true)) {
            accum(values);
        }
    }

    /**
     * Is papi-java's name for {@link #numEvents()}.
     *
     * @return the number of events in the set
     */
    public int size() {
        return numEvents();
    }

    /** Is papi-java's name for {@link #close()}. */
    public void destroy() {
        close();
    }
}
