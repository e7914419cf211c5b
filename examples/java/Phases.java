import papi.EventSet;

/** Reads one running set between the phases of a program, without allocating. */
public final class Phases {
    private Phases() {}

    public static void main(String[] arguments) {
        long[] counts = new long[2];
        try (EventSet events = EventSet.create("perf::PAGE-FAULTS", "perf::TASK-CLOCK")) {
            events.start();
            for (int mebibytes = 1; mebibytes <= 16; mebibytes *= 4) {
                events.reset();
                byte[] memory = new byte[mebibytes << 20];
                events.read(counts);
                System.out.printf("%,10d bytes: %,6d page faults, %,11d ns%n",
                        memory.length, counts[0], counts[1]);
            }
        }
    }
}
