package papi;

/** A region that {@link Recorder#region} has begun. All calls with one name may share it. */
public final class Region implements AutoCloseable {
    private final Recorder recorder;
    private final String name;
    private boolean isRemembered;

    Region(Recorder recorder, String name) {
        this.recorder = recorder;
        this.name = name;
    }

    /** Ends the region. Call it once for each begin, on the thread that began it. */
    @Override
    public void close() {
        recorder.end(name);
        if (!isRemembered) {
            isRemembered = true;
            recorder.remember(name, this);
        }
    }
}
