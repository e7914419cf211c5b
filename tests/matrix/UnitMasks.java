import java.util.List;
import papi.EventModifier;
import papi.Papi;

/**
 * Compiled once and run with the jars of two releases. Fails unless the unit mask modifier has the
 * value given as the argument, and enumerates unit masks.
 */
final class UnitMasks {
    public static void main(String[] arguments) {
        EventModifier modifier = EventModifier.NTV_ENUM_UMASKS;
        List<String> masks = Papi.enumEvent("perf::PERF_COUNT_HW_CACHE_L1D", modifier).stream()
                .map(code -> Papi.eventCodeToName(code).replaceFirst(".*_L1D:", ""))
                .toList();
        System.out.println(modifier.symbol() + " is " + modifier.value() + " and gives " + masks);
        boolean isRight = modifier.value() == Integer.parseInt(arguments[0])
                && masks.containsAll(List.of("READ", "WRITE", "PREFETCH", "ACCESS", "MISS"));
        System.exit(isRight ? 0 : 1);
    }
}
