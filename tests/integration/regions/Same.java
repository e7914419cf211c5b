import java.util.stream.IntStream;
import papi.Recorder;
import papi.Region;

/** One of four programs that record the same regions. It writes each path that it is given. */
@SuppressWarnings({"try", "restricted"})
final class Same {
    private Same() {}

    private static native void touch(long pages);

    private static void solve(Recorder recorder) {
        try (Region solve = recorder.region("solve")) {
            touch(1000);
            for (int i = 0; i < 3; i++) {
                try (Region load = recorder.region("=load, \"\u00e9\"")) {
                    touch(500);
                }
            }
        }
    }

    public static void main(String[] paths) throws InterruptedException {
        System.load(System.getProperty("pages"));
        try (Recorder recorder = Recorder.create()) {
            solve(recorder); // The JVM links what it calls.
            recorder.reset();
            Thread[] threads = IntStream.range(0, 4)
                    .mapToObj(i -> new Thread(() -> solve(recorder))).toArray(Thread[]::new);
            for (Thread thread : threads) {
                thread.start();
            }
            for (Thread thread : threads) {
                thread.join();
            }
            for (String path : paths) {
                recorder.report().write(path);
            }
        }
    }
}
