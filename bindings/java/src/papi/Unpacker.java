package papi;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Supplier;

/** Reads, in order, the results that jni_pack.c packed. */
final class Unpacker {
    private final byte[] bytes;
    private final ByteBuffer numbers;
    private int position;

    Unpacker(byte[] bytes) {
        this.bytes = bytes;
        this.numbers = ByteBuffer.wrap(bytes).order(ByteOrder.nativeOrder());
    }

    long nextLong() {
        position += 8;
        return numbers.getLong(position - 8);
    }

    int nextInt() {
        return (int) nextLong();
    }

    boolean nextBoolean() {
        return nextLong() != 0;
    }

    double nextDouble() {
        return Double.longBitsToDouble(nextLong());
    }

    float nextFloat() {
        return (float) nextDouble();
    }

    /** Bytes that are not UTF-8 become U+FFFD. */
    String nextText() {
        int length = nextInt();
        position += length;
        return new String(bytes, position - length, length, StandardCharsets.UTF_8);
    }

    <T> List<T> nextList(Supplier<T> element) {
        int size = nextInt();
        List<T> list = new ArrayList<>(size);
        for (int i = 0; i < size; i++) {
            list.add(element.get());
        }
        return Collections.unmodifiableList(list);
    }
}
