import java.util.Random;
import java.util.zip.Deflater;
import papi.Profiler;

/** Shows where a compression job spends its time, and writes the profile for go tool pprof. */
public final class ProfilerDemo {
    private ProfilerDemo() {}

    private static void compress(byte[] data) {
        Deflater deflater = new Deflater();
        deflater.setInput(data);
        deflater.finish();
        byte[] block = new byte[1 << 16];
        while (!deflater.finished()) {
            deflater.deflate(block);
        }
        deflater.end();
    }

    /**
     * Runs the example.
     *
     * @param arguments ignored
     */
    public static void main(String[] arguments) {
        byte[] data = new byte[8 << 20];
        new Random(1).nextBytes(data);
        try (Profiler profiler = Profiler.create("perf::TASK-CLOCK", 1_000_000)) {
            profiler.run(() -> compress(data));
            System.out.print(profiler.top(10));
            profiler.writePprof("run.pprof");
        }
    }
}
