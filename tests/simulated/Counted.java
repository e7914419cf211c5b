import static papi.Constants.PAPI_L1_DCM;
import static papi.Constants.PAPI_TOT_CYC;

import papi.EventSet;
import papi.Papi;

/** Prints what a simulated JVM counts for work of a known size. */
final class Counted {
    private static native void runInstructions(long count);

    private static long instructions(EventSet set, long amount) {
        set.start();
        runInstructions(amount);
        return set.stop()[0];
    }

    public static void main(String[] arguments) {
        System.load(arguments[0]);
        try (EventSet set = EventSet.create("instructions")) {
            instructions(set, 2);
            long less = instructions(set, 2);
            System.out.println("more " + (instructions(set, 2_000_002) - less));
        }
        try (EventSet set = EventSet.create(PAPI_TOT_CYC, PAPI_L1_DCM)) {
            set.start();
            byte[] memory = new byte[8 << 20];
            long[] counts = set.stop();
            System.out.println("cycles " + counts[0] + "\nmisses " + counts[1]);
            System.out.println("lines " + memory.length / 64);
        }
        System.out.println(Papi.simulatedModel());
    }
}
