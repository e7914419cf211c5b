package papi;

import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.util.HashSet;
import java.util.Set;
import java.util.function.LongConsumer;

/** Closes the handles of resources that the program has dropped. Java 8 has no Cleaner. */
final class Reclaimer {
    /** With nothing to watch, the thread ends after this long, and frees its class loader. */
    private static final long IDLE_MILLIS = 30_000;
    private static final long COLLECTION_MILLIS = 100;

    private static final ReferenceQueue<Resource> DROPPED = new ReferenceQueue<>();
    /** Keeps the claims reachable. It is also the lock for the fields below. */
    private static final Set<Claim> CLAIMS = new HashSet<>();
    private static boolean isRunning;
    private static long reclaimed;

    /** The duty to close one handle. */
    static final class Claim extends PhantomReference<Resource> {
        private final long handle;
        private final LongConsumer close;

        private Claim(Resource resource, long handle, LongConsumer close) {
            super(resource, DROPPED);
            this.handle = handle;
            this.close = close;
        }

        void withdraw() {
            clear();
            synchronized (CLAIMS) {
                CLAIMS.remove(this);
            }
        }
    }

    private Reclaimer() {}

    static Claim watch(Resource resource, long handle, LongConsumer close) {
        Claim claim = new Claim(resource, handle, close);
        synchronized (CLAIMS) {
            CLAIMS.add(claim);
            if (!isRunning) {
                Thread thread = new Thread(Reclaimer::run, "papi-reclaimer");
                thread.setDaemon(true);
                thread.setContextClassLoader(null);
                thread.start();
                isRunning = true;
            }
        }
        return claim;
    }

    /**
     * Reclaims what has been dropped now, and tells whether there was any. The collector sees no
     * reason to run when descriptors are short and memory is not.
     */
    static boolean reclaimNow() {
        synchronized (CLAIMS) {
            if (CLAIMS.isEmpty()) {
                return false;
            }
            long before = reclaimed;
            System.gc();
            try {
                CLAIMS.wait(COLLECTION_MILLIS);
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
                reclaim((Claim) dropped);
            }
            synchronized (CLAIMS) {
                CLAIMS.notifyAll();
                if (CLAIMS.isEmpty()) {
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
            return null; // The claims still stand, so the loop goes on.
        }
    }

    private static void reclaim(Claim claim) {
        try {
            claim.close.accept(claim.handle);
        } catch (PapiException e) {
            // Its owner is gone, so there is nobody to tell, and the other claims must go on.
        }
        synchronized (CLAIMS) {
            CLAIMS.remove(claim);
            reclaimed++;
        }
    }
}
