import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.TreeMap;
import papi.Profiler;

/** The JVM's part of benchmarks/profiler_overhead.py. */
public final class ProfilerOverhead {
    private static long value = 2;

    private ProfilerOverhead() {}

    private static void work() {
        long local = value;
        for (int step = 0; step < 20_000_000; step++) {
            local = local * local + 1;
        }
        value = local;
    }

    /** Has many methods compiled, and many stacks, which is what takes memory. */
    private static void variedWork() {
        for (int round = 0; round < 100; round++) {
            TreeMap<String, Object> map = new TreeMap<>();
            for (int i = 0; i < 5000; i++) {
                map.put(String.format("%d", i).intern(), new Throwable().getStackTrace());
            }
        }
    }

    private static Profiler create() {
        return Profiler.create("perf::TASK-CLOCK", 1_000_000);
    }

    private static void printTimes(int pairs) {
        Profiler profiler = create();
        Runnable[] actions = {ProfilerOverhead::work, () -> profiler.run(ProfilerOverhead::work)};
        for (int pair = 0; pair < pairs; pair++) {
            long[] times = new long[2];
            for (int turn = 0; turn < 2; turn++) {
                int which = (pair + turn) % 2;
                long start = System.nanoTime();
                actions[which].run();
                times[which] = System.nanoTime() - start;
            }
            System.out.println(times[0] + " " + times[1]);
        }
    }

    private static void printPeakMemory(boolean isSampled) throws IOException {
        if (isSampled) {
            create().run(ProfilerOverhead::variedWork);
        } else {
            variedWork();
        }
        for (String line : Files.readAllLines(Paths.get("/proc/self/status"))) {
            if (line.startsWith("VmHWM:")) {
                System.out.println(line.replaceAll("\\D", ""));
            }
        }
    }

    /**
     * Prints pairs of times in nanoseconds, or the peak resident memory in KiB.
     *
     * @param arguments a number of pairs, or "plain" or "sampled"
     * @throws IOException if /proc cannot be read
     */
    public static void main(String[] arguments) throws IOException {
        if (arguments[0].matches("\\d+")) {
            printTimes(Integer.parseInt(arguments[0]));
        } else {
            printPeakMemory(arguments[0].equals("sampled"));
        }
    }
}
