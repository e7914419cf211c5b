package papi;

import java.util.Collections;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.stream.Collectors;

/** The constants as the C compiler saw them when it built the native library. */
final class ConstantTable {
    private static final class Entry {
        final long value;
        final boolean isDefined;
        final String description;

        Entry(Unpacker in) {
            value = in.nextLong();
            isDefined = in.nextBoolean();
            description = in.nextText();
        }
    }

    private static final Map<String, Entry> ENTRIES = new HashMap<>();

    static {
        if (NativeLibrary.isLoaded()) {
            Unpacker in = new Unpacker(Native.constants());
            for (int left = in.nextInt(); left > 0; left--) {
                ENTRIES.put(in.nextText(), new Entry(in));
            }
        }
    }

    private ConstantTable() {}

    private static Entry entry(String symbol) {
        NativeLibrary.require();
        return ENTRIES.get(symbol);
    }

    static boolean isDefined(String symbol) {
        Entry entry = entry(symbol);
        return entry != null && entry.isDefined;
    }

    static String description(String symbol) {
        Entry entry = entry(symbol);
        return entry == null ? "" : entry.description;
    }

    /** For a constant that this PAPI lacks, gives a stand-in that the core refuses. */
    static long valueOrStandIn(String symbol) {
        return entry(symbol).value;
    }

    static int value(PapiConstant constant, String call) {
        Entry entry = entry(constant.symbol());
        if (entry == null || !entry.isDefined) {
            throw Failure.of(Errno.ENOSUPP, call, "",
                    "the PAPI that papi.jar was built for has no " + constant.symbol(),
                    "Check isDefined() first, or build papi.jar for a release that has it.");
        }
        return (int) entry.value;
    }

    static <E extends PapiConstant> Optional<E> find(E[] constants, int value) {
        for (E constant : constants) {
            if (constant.isDefined() && constant.value() == value) {
                return Optional.of(constant);
            }
        }
        return Optional.empty();
    }

    /** Gives every flag, and every named union of flags, whose bits are all set. */
    static <E extends Enum<E> & PapiConstant> Set<E> flags(Class<E> type, int bits) {
        Set<E> flags = EnumSet.allOf(type);
        flags.removeIf(
                flag -> !flag.isDefined() || flag.value() == 0 || (flag.value() & ~bits) != 0);
        return Collections.unmodifiableSet(flags);
    }

    static <T> List<T> decodeAll(List<Integer> values, IntFunction<T> decode) {
        return Collections.unmodifiableList(
                values.stream().map(decode::apply).collect(Collectors.toList()));
    }
}
