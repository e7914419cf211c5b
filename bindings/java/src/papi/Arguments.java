package papi;

import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Set;

/** Checks arguments, and turns them into the numbers and texts that C takes. */
final class Arguments {
    private Arguments() {}

    static PapiException invalid(String call, String cause, String cure) {
        return Failure.of(Errno.EINVAL, call, "", cause, cure);
    }

    static <T> T present(T value, String call, String parameter) {
        if (value == null) {
            throw invalid(call, parameter + " is null", "Pass a value.");
        }
        return value;
    }

    static long unsigned(long value, String call, String parameter) {
        if (value >>> 32 != 0) {
            throw invalid(call, parameter + " is " + value, "Pass 0 to 4294967295.");
        }
        return value;
    }

    static long[] unsigned(long[] values, String call, String parameter) {
        for (long value : present(values, call, parameter)) {
            unsigned(value, call, parameter);
        }
        return values;
    }

    static int value(PapiConstant constant, String call, String parameter) {
        return ConstantTable.value(present(constant, call, parameter), call);
    }

    static int[] value(PapiConstant[] constants, String call, String parameter) {
        return Arrays.stream(present(constants, call, parameter))
                .mapToInt(constant -> value(constant, call, parameter))
                .toArray();
    }

    static int union(Set<? extends PapiConstant> flags, String call, String parameter) {
        int union = 0;
        for (PapiConstant flag : present(flags, call, parameter)) {
            union |= value(flag, call, parameter);
        }
        return union;
    }

    static int[] union(
            List<? extends Set<? extends PapiConstant>> sets, String call, String parameter) {
        return present(sets, call, parameter).stream()
                .mapToInt(flags -> union(flags, call, parameter))
                .toArray();
    }

    static long handle(Resource resource, String call, String parameter) {
        return present(resource, call, parameter).handle;
    }

    static long[] handle(Resource[] resources, String call, String parameter) {
        return Arrays.stream(present(resources, call, parameter))
                .mapToLong(resource -> handle(resource, call, parameter))
                .toArray();
    }

    // The core takes an event as text. A null stays null here, and is refused with the others.

    static String event(int code) {
        return "0x" + Integer.toHexString(code);
    }

    static String event(Event preset) {
        return preset == null ? null : event(preset.value());
    }

    static String[] events(int[] codes) {
        return codes == null ? null
                : Arrays.stream(codes).mapToObj(Arguments::event).toArray(String[]::new);
    }

    static String[] events(Event[] presets) {
        return presets == null ? null : events(Arrays.asList(presets));
    }

    static String[] events(Collection<?> events) {
        return events == null ? null
                : events.stream().map(Arguments::anyEvent).toArray(String[]::new);
    }

    private static String anyEvent(Object event) {
        if (event instanceof Integer) {
            return event((Integer) event);
        }
        if (event instanceof Event) {
            return event((Event) event);
        }
        if (event == null || event instanceof String) {
            return (String) event;
        }
        throw invalid("event", "a " + event.getClass().getName() + " is not an event",
                "Pass a String, an Integer or an Event.");
    }
}
