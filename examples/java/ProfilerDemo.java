import java.util.Random;
import java.util.TreeMap;
import papi.Profiler;

/**
 * Shows where a job spends its time, and writes the profile for go tool pprof. Run it with
 * -XX:+PreserveFramePointer for whole stacks.
 */
public final class ProfilerDemo {
    private ProfilerDemo() {}

    private static void countWords(Random source) {
        TreeMap<String, Integer> counts = new TreeMap<>();
        for (int i = 0; i < 500_000; i++) {
            counts.merge(Integer.toString(source.nextInt(100_000), 36), 1, Integer::sum);
        }
    }

    /**
     * Runs the example.
     *
     * @param arguments ignored
     */
    public static void main(String[] arguments) {
        try (Profiler profiler = Profiler.create("perf::TASK-CLOCK", 1_000_000)) {
            profiler.run(() -> countWords(new Random(1)));
            System.out.print(profiler.top(10));
            profiler.writePprof("run.pprof");
        }
    }
}
