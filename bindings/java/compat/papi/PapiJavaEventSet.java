package papi;

/** The methods of {@link EventSet} that exist for papi-java programs. */
abstract class PapiJavaEventSet extends EventSetCalls {
    /** The counts at the last stop. It has its size before the set starts. */
    long[] lastCounts = {};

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
    }

    @Override
    public void stop(long[] values) {
        super.stop(values);
        long[] last = lastCounts;
        System.arraycopy(values, 0, last, 0, Math.min(values.length, last.length));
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
     * Is papi-java's name for {@link #accum(long[])}.
     *
     * @param values has each event's count added to it
     */
    public void addAndZero(long[] values) {
        accum(values);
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
