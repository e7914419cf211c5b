import papi.EventSet;

/** Prints the fewest instructions that lie between a start and a stop, once they are compiled. */
final class Added {
    private Added() {}

    private static long added(EventSet events, long[] values) {
        events.start();
        events.stop(values);
        return values[0];
    }

    public static void main(String[] arguments) {
        try (EventSet events = EventSet.create("PAPI_TOT_INS", "PAPI_TOT_CYC")) {
            long[] values = new long[2];
            long least = Long.MAX_VALUE;
            for (int i = 0; i < 20_000; i++) {
                least = Math.min(least, added(events, values));
            }
            System.out.println(least);
        }
    }
}
