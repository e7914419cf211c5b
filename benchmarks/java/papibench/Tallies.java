package papibench;

import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import papi.Papi;
import papi.Recorder;
import papi.Report;

/** The Java driver's allocations and page faults. See benchmarks/harness/drivers.py. */
public final class Tallies {
    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    private static final int SMALLEST_OBJECT = 16;

    private Tallies() {}

    public static void main(String[] arguments) {
        boolean isFaults = arguments[0].equals("faults");
        int operations = Integer.parseInt(arguments[1]);
        for (String name : arguments[2].split(",")) {
            System.out.println(isFaults ? faults(name, operations) : allocations(name, operations));
        }
    }

    /** The JVM tells bytes, so this gives the most objects that they could be. */
    private static long allocations(String name, int operations) {
        Baseline.allocations(); // Linking a native method allocates.
        try (Workload work = Workload.open(name)) {
            long bytes = -THREADS.getCurrentThreadAllocatedBytes();
            long inC = -Baseline.allocations();
            work.run(operations);
            inC += Baseline.allocations();
            bytes += THREADS.getCurrentThreadAllocatedBytes();
            return inC + bytes / SMALLEST_OBJECT;
        }
    }

    private static long faults(String name, int operations) {
        String event = Baseline.PERF_EVENTS[0];
        if (name.equals("measure")) {
            long total = 0;
            for (int i = 0; i <= operations; i++) {
                long faults = Papi.measure(() -> {}, Baseline.PERF_EVENTS).get(event);
                total += i > 0 ? faults : 0;
            }
            return total;
        }
        try (Recorder recorder = Recorder.create(Baseline.PERF_EVENTS)) {
            Workload.runRegions(recorder, 1);
            recorder.reset();
            Workload.runRegions(recorder, operations);
            try (Report report = recorder.report()) {
                return report.count(event, "empty");
            }
        }
    }
}
