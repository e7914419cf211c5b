package bench;

import org.openjdk.jmh.annotations.Benchmark;

/** An operation that touches 100 pages. */
public class Touch {
    static {
        System.load(System.getProperty("pages"));
    }

    private static native void touch(long pages);

    /** The operation. */
    @Benchmark
    public void hundred() {
        touch(100);
    }
}
