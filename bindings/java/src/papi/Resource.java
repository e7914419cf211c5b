package papi;

import java.util.function.LongConsumer;

/**
 * An object that the core owns. It is closed when the program drops it.
 *
 * <p>Each native call takes this object beside its handle. That keeps it reachable until the call
 * returns, so it is never reclaimed while in use.
 */
abstract class Resource {
    /** Up to this length, copying a whole array is cheaper than asking how much is needed. */
    private static final int SHORT_BUFFER = 32;

    final long handle;
    private final Reclaimer.Cleanup cleanup;

    Resource(long handle, LongConsumer close) {
        this.handle = handle;
        this.cleanup = Reclaimer.watch(this, handle, close);
    }

    /** Tells the reclaimer that the program has closed it. */
    final void closed() {
        cleanup.cancel();
    }

    /** Gives how much of the caller's buffer to offer to C. */
    final int bufferLength(long[] values, String call, String parameter) {
        int length = Arguments.present(values, call, parameter).length;
        return length <= SHORT_BUFFER ? length : Math.min(length, mostCounts());
    }

    /** Gives the most values that a call can write. */
    int mostCounts() {
        return Integer.MAX_VALUE;
    }
}
