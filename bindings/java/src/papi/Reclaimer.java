package papi;

import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.util.HashSet;
import java.util.Set;
import java.util.function.LongConsumer;
import java.util.function.Supplier;

/** Closes the handles of resources that the program has dropped. Java 8 has no Cleaner. */
final class Reclaimer {
    /** With nothing to watch, the thread ends after this long, and frees its class loader. */
    private static final long IDLE_MILLIS = 30_000;
    private static final long COLLECTION_MILLIS = 100;

    private static final ReferenceQueue<Resource> DROPPED = new ReferenceQueue<>();
    /** Keeps the cleanups reachable. It is also the lock for the fields below. */
    private static final Set<Cleanup> CLEANUPS = new HashSet<>();
    private static boolean isRunning;
    private static long reclaimed;

    /** Closes one handle once its resource is unreachable. */
    static final class Cleanup extends PhantomReference<Resource> {
        private final long handle;
        private final LongConsumer close;

        private Cleanup(Resource resource, long handle, LongConsumer close) {
            super(resource, DROPPED);
            this.handle = handle;
            this.close = close;
        }

        void cancel() {
            clear();
            synchronized (CLEANUPS) {
                CLEANUPS.remove(this);
            }
        }
    }

    private Reclaimer() {}

    static Cleanup watch(Resource resource, long handle, LongConsumer close) {
        Cleanup cleanup = new Cleanup(resource, handle, close);
        synchronized (CLEANUPS) {
            CLEANUPS.add(cleanup);
            if (!isRunning) {
                Thread thread = new Thread(Reclaimer::run, "papi-reclaimer");
                thread.setDaemon(true);
                thread.setContextClassLoader(null);
                thread.start();
                isRunning = true;
            }
        }
        return cleanup;
    }

    /** Creates a resource. If file descriptors have run out, it closes dropped ones and retries. */
    static <T extends Resource> T createOrReclaim(Supplier<T> create) {
        try {
            return create.get();
        } catch (EcountException | EsysException e) {
            if (!reclaimNow()) {
                throw e;
            }
            return create.get();
        }
    }

    /**
     * Reclaims what has been dropped now, and tells whether there was any. A shortage of file
     * descriptors does not trigger a garbage collection by itself.
     */
    private static boolean reclaimNow() {
        synchronized (CLEANUPS) {
            if (CLEANUPS.isEmpty()) {
                return false;
            }
            long before = reclaimed;
            System.gc();
            try {
                CLEANUPS.wait(COLLECTION_MILLIS);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
            return reclaimed != before;
        }
    }

    private static void run() {
        while (true) {
            Reference<? extends Resource> dropped = next();
            for (; dropped != null; dropped = DROPPED.poll()) {
                reclaim((Cleanup) dropped);
            }
            synchronized (CLEANUPS) {
                CLEANUPS.notifyAll();
                if (CLEANUPS.isEmpty()) {
                    isRunning = false;
                    return;
                }
            }
        }
    }

    private static Reference<? extends Resource> next() {
        try {
            return DROPPED.remove(IDLE_MILLIS);
        } catch (InterruptedException e) {
            return null; // There are still handles to watch, so the loop goes on.
        }
    }

    private static void reclaim(Cleanup cleanup) {
        try {
            cleanup.close.accept(cleanup.handle);
        } catch (PapiException e) {
            // No caller is left to report this to, and the other handles must still be closed.
        }
        synchronized (CLEANUPS) {
            CLEANUPS.remove(cleanup);
            reclaimed++;
        }
    }
}
