package papi;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * A thread's native memory for the arguments of one call.
 *
 * <p>Each method checks an argument, lays it out as C wants it, and returns its address. Copying
 * here costs a few nanoseconds and allocates nothing, whereas each access to a Java array or string
 * from C costs as much as reading a counter.
 */
final class Scratch {
    private static final ThreadLocal<Scratch> OF_THREAD = new ThreadLocal<>();
    private static final int POINTER_SIZE = Native.pointerSize();
    private static final int FIRST_CAPACITY = 1024;
    private static final int MOST_BYTES = 1 << 28;

    private ByteBuffer memory;
    private long address;
    private int used;
    /** Outgrown memory, which holds earlier arguments of the current call. */
    private Object[] outgrown;
    /** The text at the start of the memory, or null. A region's end reuses its begin's copy. */
    private String firstText;
    private int firstSize;

    private Scratch() {
        allocate(FIRST_CAPACITY);
    }

    /** Gives the calling thread's scratch, emptied. */
    static Scratch take() {
        Scratch scratch = OF_THREAD.get();
        if (scratch == null) {
            scratch = new Scratch();
            OF_THREAD.set(scratch);
        }
        scratch.used = 0;
        scratch.outgrown = null;
        return scratch;
    }

    private void allocate(int capacity) {
        memory = ByteBuffer.allocateDirect(capacity).order(ByteOrder.nativeOrder());
        address = Native.addressOf(memory);
        used = 0;
    }

    /** Returns the offset of that many bytes in what is then the current memory. */
    private int reserve(long bytes, String call, String parameter) {
        long padded = (bytes + 7) & -8L;
        if (padded > memory.capacity() - used) {
            if (padded > MOST_BYTES) {
                throw Arguments.invalid(call, parameter + " is too large", "Pass less.");
            }
            outgrown = new Object[] {memory, outgrown};
            allocate((int) Math.max(padded, Math.min(2L * memory.capacity(), MOST_BYTES)));
        }
        int offset = used;
        if (offset == 0) {
            firstText = null;
        }
        used += (int) padded;
        return offset;
    }

    /** Encodes as UTF-8. A NUL or half a surrogate pair is refused. */
    long text(String text, String call, String parameter) {
        if (Arguments.present(text, call, parameter) == firstText && used == 0) {
            used = firstSize;
            return address;
        }
        return encode(text, call, parameter);
    }

    private long encode(String text, String call, String parameter) {
        int length = text.length();
        int offset = reserve(3L * length + 1, call, parameter);
        ByteBuffer to = memory;
        int at = offset;
        for (int i = 0; i < length; i++) {
            char unit = text.charAt(i);
            if (unit != 0 && unit < 0x80) {
                to.put(at++, (byte) unit);
            } else {
                int point = text.codePointAt(i);
                at = putBeyondAscii(at, point, call, parameter);
                i += Character.charCount(point) - 1;
            }
        }
        to.put(at, (byte) 0);
        if (offset == 0) {
            firstText = text;
            firstSize = used;
        }
        return address + offset;
    }

    private int putBeyondAscii(int offset, int point, String call, String parameter) {
        if (point == 0) {
            throw Arguments.invalid(call, parameter + " contains a NUL character", "Remove it.");
        }
        if (point >= Character.MIN_SURROGATE && point <= Character.MAX_SURROGATE) {
            throw Arguments.invalid(
                    call, parameter + " contains half of a surrogate pair", "Pass valid Unicode.");
        }
        int following = point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
        memory.put(offset, (byte) (0xff80 >> following | point >> 6 * following));
        for (int i = 1; i <= following; i++) {
            memory.put(offset + i, (byte) (0x80 | point >> 6 * (following - i) & 0x3f));
        }
        return offset + following + 1;
    }

    long texts(String[] texts, String call, String parameter) {
        long[] pointers = new long[Arguments.present(texts, call, parameter).length];
        for (int i = 0; i < pointers.length; i++) {
            pointers[i] = text(texts[i], call, parameter + "[" + i + "]");
        }
        return POINTER_SIZE == 8 ? list(pointers, call, parameter)
                : narrowList(pointers, call, parameter);
    }

    /** Lays out the low 32 bits of each value. */
    long narrowList(long[] values, String call, String parameter) {
        int[] narrow = new int[values.length];
        for (int i = 0; i < narrow.length; i++) {
            narrow[i] = (int) values[i];
        }
        return list(narrow, call, parameter);
    }

    long list(long[] values, String call, String parameter) {
        int at = reserve(8L * Arguments.present(values, call, parameter).length, call, parameter);
        for (int i = 0; i < values.length; i++) {
            memory.putLong(at + 8 * i, values[i]);
        }
        return address + at;
    }

    long list(int[] values, String call, String parameter) {
        int at = reserve(4L * Arguments.present(values, call, parameter).length, call, parameter);
        for (int i = 0; i < values.length; i++) {
            memory.putInt(at + 4 * i, values[i]);
        }
        return address + at;
    }

    long list(boolean[] values, String call, String parameter) {
        int at = reserve(Arguments.present(values, call, parameter).length, call, parameter);
        for (int i = 0; i < values.length; i++) {
            memory.put(at + i, (byte) (values[i] ? 1 : 0));
        }
        return address + at;
    }

    long list(float[] values, String call, String parameter) {
        int at = reserve(4L * Arguments.present(values, call, parameter).length, call, parameter);
        for (int i = 0; i < values.length; i++) {
            memory.putFloat(at + 4 * i, values[i]);
        }
        return address + at;
    }

    long list(double[] values, String call, String parameter) {
        int at = reserve(8L * Arguments.present(values, call, parameter).length, call, parameter);
        for (int i = 0; i < values.length; i++) {
            memory.putDouble(at + 8 * i, values[i]);
        }
        return address + at;
    }
}
