package papi;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;

/**
 * Keeps counts right on virtual threads.
 *
 * <p>Counters follow an OS thread. A virtual thread shares its OS thread with others and changes
 * it whenever it blocks, so it may count only while it is pinned.
 */
final class VirtualThreads {
    /** Thread.isVirtual, or null before Java 19. The JIT compiler inlines it. */
    private static final MethodHandle IS_VIRTUAL = findIsVirtual();

    private VirtualThreads() {}

    /** Refuses, on a virtual thread, a call whose caller must stay on one OS thread. */
    static void refuse(String call) {
        if (isCurrent()) {
            throw Failure.of(Errno.ENOSUPP, call, "",
                    "this is a virtual thread, which shares its OS thread with others and changes"
                            + " it whenever it blocks, and PAPI follows OS threads",
                    "Use Papi.measure, EventSet.measure or Recorder.run, which keep it pinned, or"
                            + " count the whole process, or use a platform thread.");
        }
    }

    /** Runs the work on one OS thread that runs nothing else meanwhile. */
    static void runPinned(Runnable work) {
        if (isCurrent()) {
            Native.runPinned(work);
        } else {
            work.run();
        }
    }

    @SuppressWarnings("deprecation") // Its successor needs Java 19.
    static long currentId() {
        return Thread.currentThread().getId();
    }

    static boolean isCurrent() {
        try {
            return IS_VIRTUAL != null && (boolean) IS_VIRTUAL.invokeExact(Thread.currentThread());
        } catch (Throwable e) {
            throw new IllegalStateException("Thread.isVirtual failed", e);
        }
    }

    private static MethodHandle findIsVirtual() {
        try {
            return MethodHandles.publicLookup()
                    .findVirtual(Thread.class, "isVirtual", MethodType.methodType(boolean.class));
        } catch (ReflectiveOperationException e) {
            return null;
        }
    }
}
