package papibench;

/** benchmarks/c/baseline.h, and Java's empty native call. */
final class Baseline {
    static final String SDE_EVENT = "sde:::papigen::COUNT";
    static final String[] PERF_EVENTS = {"perf::PAGE-FAULTS", "perf::TASK-CLOCK"};

    static {
        load();
    }

    private Baseline() {}

    @SuppressWarnings("restricted")
    private static void load() {
        System.loadLibrary("baseline_jni");
    }

    static native void open(String name);

    static native void run(int operations);

    static native void close();

    static native int leader();

    static native int bareRead(int leader);

    static native int bareStart(int leader);

    static native int bareStop(int leader);

    static native void nothing();

    static native long allocations();
}
