import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import papi.Profiler;

/** Samples an event while a caller works 3:1 in two methods or has a third touch pages. */
public final class Stacks {
    private static final int STEPS = 20_000;

    private static long value = 2;

    private Stacks() {}

    private static void heavy() {
        long local = value;
        for (int step = 0; step < 3 * STEPS; step++) {
            local = local * local + 1;
        }
        value = local;
    }

    private static void light() {
        long local = value;
        for (int step = 0; step < STEPS; step++) {
            local = local * local + 1;
        }
        value = local;
    }

    private static void toucher(ByteBuffer memory) {
        for (int at = 0; at < memory.capacity(); at += 4096) {
            memory.put(at, (byte) 1);
        }
    }

    private static void caller(ByteBuffer memory, int rounds) {
        if (memory != null) {
            toucher(memory);
            return;
        }
        for (int round = 0; round < rounds; round++) {
            heavy();
            light();
        }
    }

    private static ByteBuffer freshPages() throws IOException {
        try (RandomAccessFile file = new RandomAccessFile("pages", "rw")) {
            return file.getChannel().map(FileChannel.MapMode.PRIVATE, 0, 20_000 * 4096);
        }
    }

    /**
     * Saves the profile and its pprof form.
     *
     * @param arguments the event, and optionally the number of rounds
     * @throws IOException if no file can be mapped
     */
    public static void main(String[] arguments) throws IOException {
        boolean touches = arguments[0].equals("page-faults");
        int rounds = arguments.length > 1 ? Integer.parseInt(arguments[1]) : 6000;
        ByteBuffer memory = touches ? freshPages() : null;
        try (Profiler profiler = Profiler.create(arguments[0], touches ? 50 : 250_000)) {
            profiler.start();
            caller(memory, rounds);
            profiler.stop();
            profiler.save("run.profile");
            profiler.writePprof("run.pprof");
        }
    }
}
