import java.util.function.LongUnaryOperator;

/** A program that knows nothing of papigen. */
public final class Plain {
    private Plain() {}

    private static long hot(long value) {
        long local = value;
        for (int step = 0; step < 2000; step++) {
            local = local * local + 1;
        }
        return local;
    }

    private static long caller(LongUnaryOperator work, long value) {
        return work.applyAsLong(value) + 1;
    }

    /**
     * Works, and prints its process ID and the property called word.
     *
     * @param arguments the number of rounds
     * @throws java.io.IOException if there is no /proc
     */
    public static void main(String[] arguments) throws java.io.IOException {
        long value = 2;
        for (int round = Integer.parseInt(arguments[0]); round > 0; round--) {
            value = caller(Plain::hot, value);
        }
        String process = new java.io.File("/proc/self").getCanonicalFile().getName();
        System.out.println(process + " " + System.getProperty("word"));
    }
}
