package papibench;

import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;

/**
 * The Java driver's times. benchmarks/harness/drivers.py says what a driver does.
 *
 * <p>JMH runs one benchmark after another, so to interleave the cases each is an iteration of this
 * one. Their loops make native calls, which the compiler can neither drop nor hoist.
 */
@State(Scope.Thread)
@BenchmarkMode(Mode.SingleShotTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
public class Times {
    private static final int RIVAL_BATCH = 100;
    private static final int WARM_UP_CALLS = 2000;
    private static final int WARM_UP_BATCH = 20;

    private final String[] cases = System.getProperty("cases").split(",");
    private final int operations = Integer.getInteger("operations");
    private final Set<String> warm = new HashSet<>();
    private int next;
    private Workload work;
    private Thread rival;
    private volatile boolean rivalRuns;

    @Setup(Level.Iteration)
    public void open() {
        String[] parts = cases[next++].split("\\+");
        work = Workload.open(parts[0]);
        // The optimising compiler takes a loop's method only after hundreds of calls.
        if (!parts[0].startsWith("raw_") && warm.add(parts[0])) {
            for (int i = 0; i < WARM_UP_CALLS; i++) {
                work.run(WARM_UP_BATCH);
            }
        }
        rival = parts.length > 1 ? new Thread(() -> runRival(parts[0])) : null;
        if (rival != null) {
            rival.start();
            while (!rivalRuns) {
                if (!rival.isAlive()) {
                    throw new IllegalStateException("the second thread failed");
                }
            }
        }
    }

    @Benchmark
    public void run() {
        work.run(operations);
    }

    @TearDown(Level.Iteration)
    public void close() throws InterruptedException {
        if (rival != null) {
            rivalRuns = false;
            rival.join();
        }
        work.close();
    }

    private void runRival(String name) {
        try (Workload own = Workload.open(name)) {
            rivalRuns = true;
            while (rivalRuns) {
                own.run(RIVAL_BATCH);
            }
        }
    }
}
