package papi;

import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinWorkerThread;

/**
 * One more carrier for the virtual threads' scheduler, while counted calls wait on all of its own.
 * They may be waiting for virtual threads, which would otherwise never run.
 */
final class SpareCarrier {
    private ForkJoinPool lentTo;

    void setLent(boolean isLent) {
        if (isLent && lentTo == null && (lentTo = findScheduler()) != null) {
            changeParallelism(lentTo, 1);
            lentTo.execute(() -> {}); // The pool starts a thread only when work arrives.
        } else if (!isLent && lentTo != null) {
            changeParallelism(lentTo, -1);
            lentTo = null;
        }
    }

    private static ForkJoinPool findScheduler() {
        for (Thread thread : Thread.getAllStackTraces().keySet()) {
            if (thread.getClass().getName().endsWith(".CarrierThread")) {
                return ((ForkJoinWorkerThread) thread).getPool();
            }
        }
        return null;
    }

    /** By reflection, because the jar runs on Java 8. */
    private static void changeParallelism(ForkJoinPool pool, int change) {
        try {
            ForkJoinPool.class.getMethod("setParallelism", int.class)
                    .invoke(pool, pool.getParallelism() + change);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("ForkJoinPool.setParallelism failed", e);
        }
    }
}
