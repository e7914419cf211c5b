import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;
import papi.Profiler;

/** Keeps threads, the compiler, the collector and a library busy, sampled at 5 kHz. */
public final class Profiled {
    private Profiled() {}

    private static native long libraryWork(long steps);

    private static void churn() {
        for (int round = 0; round < 20; round++) {
            TreeMap<String, int[]> map = new TreeMap<>();
            for (int i = 0; i < 3000; i++) {
                map.put("key" + i, new int[] {i, round});
            }
            if (map.values().stream().mapToLong(pair -> pair[0]).sum() != 2999 * 1500) {
                throw new AssertionError("the heap is damaged");
            }
            libraryWork(500_000);
        }
        System.gc();
    }

    /**
     * Saves the profile and its pprof form.
     *
     * @param arguments the library's path
     * @throws InterruptedException never
     */
    public static void main(String[] arguments) throws InterruptedException {
        Thread.setDefaultUncaughtExceptionHandler((thread, failure) -> {
            failure.printStackTrace();
            System.exit(1);
        });
        System.load(arguments[0]);
        try (Profiler profiler = Profiler.create("perf::TASK-CLOCK", 200_000)) {
            List<Thread> threads = new ArrayList<>();
            for (int i = 0; i < 6; i++) {
                threads.add(new Thread(() -> profiler.run(Profiled::churn)));
            }
            threads.forEach(Thread::start);
            for (Thread thread : threads) {
                thread.join();
            }
            profiler.save("run.profile");
            profiler.writePprof("run.pprof");
        }
    }
}
