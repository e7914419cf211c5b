import java.util.Arrays;
import java.util.Random;
import papi.Counts;
import papi.Papi;

/** Counts the sorting of a million numbers, with whichever events count on this machine. */
public final class Demo {
    private Demo() {}

    public static void main(String[] arguments) {
        Counts counts = Papi.measure(() -> Arrays.sort(new Random(1).ints(1_000_000).toArray()));
        counts.toMap().forEach((event, count) -> System.out.printf("%-20s %,15d%n", event, count));
    }
}
