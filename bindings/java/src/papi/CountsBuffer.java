package papi;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.LongBuffer;

/**
 * Native memory that stands in for the caller's array of counts during one call.
 *
 * <p>The array is copied in first, so that C can add to its values or leave some as they are. This
 * is separate from {@link Scratch} because a fixed address makes a read markedly cheaper.
 */
final class CountsBuffer {
    private static final ThreadLocal<CountsBuffer> OF_THREAD = new ThreadLocal<>();
    private static final int LEAST_CAPACITY = 128;

    final long address;
    private final LongBuffer counts;

    CountsBuffer(int capacity) {
        int size = Math.multiplyExact(Long.BYTES, Math.max(capacity, LEAST_CAPACITY));
        ByteBuffer memory = ByteBuffer.allocateDirect(size).order(ByteOrder.nativeOrder());
        address = Native.addressOf(memory);
        counts = memory.asLongBuffer();
    }

    /** Gives the calling thread's buffer, with at least that capacity. */
    static CountsBuffer take(int capacity) {
        CountsBuffer buffer = OF_THREAD.get();
        if (buffer == null || buffer.counts.capacity() < capacity) {
            buffer = new CountsBuffer(capacity);
            OF_THREAD.set(buffer);
        }
        return buffer;
    }

    void copyFrom(long[] values, int length) {
        for (int i = 0; i < length; i++) {
            counts.put(i, values[i]);
        }
    }

    void copyTo(long[] values, int length) {
        for (int i = 0; i < length; i++) {
            values[i] = counts.get(i);
        }
    }
}
