package papitest;

import papi.Event;
import papi.Papi;

/** What tests/support/presets.csv does: TOT_INS, FP_INS and FP_OPS count page faults. */
final class SoftwarePresets {
    static final String WHY_NOT = "libpapi did not take the presets of tests/support/presets.csv";

    private SoftwarePresets() {}

    static boolean areInUse() {
        return Event.TOT_INS.countsHere()
                && Papi.getEventInfo(Event.TOT_INS).name().toString().contains("FAULTS");
    }
}
