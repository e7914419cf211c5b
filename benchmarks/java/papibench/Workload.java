package papibench;

import java.util.function.IntConsumer;
import papi.EventSet;
import papi.Papi;
import papi.PublishedCounter;
import papi.Recorder;
import papi.Region;

/** One case, open on the calling thread. */
final class Workload implements AutoCloseable {
    private static final int WARM_UP = 100;

    private final IntConsumer loop;
    private final Runnable closer;

    private Workload(IntConsumer loop, Runnable closer) {
        this.loop = loop;
        this.closer = closer;
        loop.accept(WARM_UP);
    }

    /** Opens the case, and warms it. */
    static Workload open(String name) {
        Papi.init();
        if (name.startsWith("raw_")) {
            Baseline.open(name);
            return new Workload(Baseline::run, Baseline::close);
        }
        switch (name) {
            case "bare_read":
                Baseline.open(name);
                return new Workload(Workload::runBareReads, Baseline::close);
            case "bare_start_stop":
                Baseline.open(name);
                return new Workload(Workload::runBareStartsAndStops, Baseline::close);
            case "empty_call":
                return new Workload(Workload::runEmptyCalls, () -> {});
            case "update":
                PublishedCounter counter = Papi.publish("bench", "updates");
                return new Workload(operations -> runUpdates(counter, operations), counter::close);
            case "sde_read":
                return openRead(EventSet.create(Baseline.SDE_EVENT));
            case "read":
                return openRead(EventSet.create(Baseline.PERF_EVENTS));
            case "start_stop":
                return openStartStop(EventSet.create(Baseline.PERF_EVENTS));
            case "region":
                Recorder recorder = Recorder.create(Baseline.PERF_EVENTS);
                return new Workload(operations -> runRegions(recorder, operations), recorder::close);
            default:
                throw new IllegalArgumentException("there is no case " + name);
        }
    }

    void run(int operations) {
        loop.accept(operations);
    }

    @Override
    public void close() {
        closer.run();
    }

    private static void runEmptyCalls(int operations) {
        for (int i = 0; i < operations; i++) {
            Baseline.nothing();
        }
    }

    private static void runUpdates(PublishedCounter counter, int operations) {
        for (int i = 0; i < operations; i++) {
            counter.add(1);
        }
    }

    private static void runBareReads(int operations) {
        int leader = Baseline.leader();
        for (int i = 0; i < operations; i++) {
            check(Baseline.bareRead(leader));
        }
    }

    private static void runBareStartsAndStops(int operations) {
        int leader = Baseline.leader();
        for (int i = 0; i < operations; i++) {
            check(Baseline.bareStart(leader));
            check(Baseline.bareStop(leader));
        }
    }

    private static void check(int status) {
        if (status != 0) {
            throw new IllegalStateException("a system call failed");
        }
    }

    private static Workload openRead(EventSet set) {
        long[] values = new long[set.numEvents()];
        set.start();
        return new Workload(operations -> {
            for (int i = 0; i < operations; i++) {
                set.read(values);
            }
        }, set::close);
    }

    private static Workload openStartStop(EventSet set) {
        long[] values = new long[set.numEvents()];
        return new Workload(operations -> {
            for (int i = 0; i < operations; i++) {
                set.start();
                set.stop(values);
            }
        }, set::close);
    }

    @SuppressWarnings("try")
    static void runRegions(Recorder recorder, int operations) {
        for (int i = 0; i < operations; i++) {
            try (Region region = recorder.region("empty")) {
                // An empty region.
            }
        }
    }
}
