package papi.jmh;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import org.openjdk.jmh.infra.BenchmarkParams;
import org.openjdk.jmh.infra.IterationParams;
import org.openjdk.jmh.profile.InternalProfiler;
import org.openjdk.jmh.profile.ProfilerException;
import org.openjdk.jmh.results.AggregationPolicy;
import org.openjdk.jmh.results.IterationResult;
import org.openjdk.jmh.results.ScalarResult;
import papi.EventChoice;
import papi.EventSet;
import papi.MetricPerCallResult;
import papi.Papi;
import papi.PapiException;

/**
 * Gives JMH the whole process's counts for each operation, and their groups' metrics, in each
 * iteration.
 *
 * <pre>{@code -prof papi.jmh.PapiProfiler:events=page-faults,instructions}</pre>
 *
 * <p>As with JMH's own profilers, an iteration includes its {@code @Setup} and {@code @TearDown}.
 * Under {@code papi simulate}, each result's name starts with {@code simulated-}.
 */
public final class PapiProfiler implements InternalProfiler {
    private static final String USAGE = "The one option of " + PapiProfiler.class.getName()
            + " is events=NAME,NAME or events=@GROUP. The default is PAPI_EVENTS, or else a few "
            + "that count here.";

    private final EventChoice choice;
    private final String model;
    private EventSet set;
    private long[] counts;
    private long startedAt;

    /**
     * Chooses the events. JMH calls this once to check the options, and again in each fork.
     *
     * @param options what follows the colon
     * @throws ProfilerException if an option is unknown, or an event cannot be counted
     */
    public PapiProfiler(String options) throws ProfilerException {
        try {
            model = Papi.simulatedModel();
            boolean skipUnavailable = false;
            boolean inOneSet = true;
            choice = Papi.chooseEvents(eventLists(options), skipUnavailable, inOneSet);
            for (String event : choice.events()) {
                if (Papi.eventKind(event).equals("formula")) {
                    throw new ProfilerException(event + " is a formula, and not a count that "
                            + "operations can share. Count its terms.");
                }
            }
            // Fail now, and not in each iteration, if the process cannot be counted.
            try (EventSet trial = EventSet.create(choice.events())) {
                trial.attachProcess(0);
            }
        } catch (PapiException | UnsatisfiedLinkError e) {
            throw new ProfilerException(e.getMessage());
        }
    }

    private static List<String> eventLists(String options) throws ProfilerException {
        List<String> lists = new ArrayList<>();
        for (String option : options.split(";")) {
            String[] parts = option.split("=", 2);
            if (parts.length == 2 && parts[0].trim().equalsIgnoreCase("events")) {
                lists.add(parts[1].trim());
            } else if (!option.trim().isEmpty()) {
                throw new ProfilerException(USAGE);
            }
        }
        lists.removeIf(String::isEmpty);
        return lists;
    }

    @Override
    public String getDescription() {
        return "Performance counters for each operation, through PAPI";
    }

    @Override
    public void beforeIteration(BenchmarkParams benchmark, IterationParams iteration) {
        if (set == null) {
            if (!model.isEmpty()) {
                System.out.println("# papi: counts are simulated (" + model
                        + "), and the times are those of the simulator");
            }
            for (int i = 0; i < choice.leftOut().size(); i++) {
                System.out.println(
                        "# papi: left out " + choice.leftOut().get(i) + ": " + choice.reasons().get(i));
            }
        } else {
            set.close();
        }
        set = EventSet.create(choice.events());
        counts = new long[set.numEvents()];
        set.attachProcess(0);
        set.start();
        startedAt = System.nanoTime();
    }

    @Override
    public Collection<ScalarResult> afterIteration(
            BenchmarkParams benchmark, IterationParams iteration, IterationResult result) {
        long elapsedNs = System.nanoTime() - startedAt;
        try (EventSet counted = set) {
            counted.stop(counts);
        }
        // These include the operations that keep threads busy while others start and finish.
        long operations = result == null ? 0 : result.getMetadata().getAllOps();
        String mark = model.isEmpty() ? "" : "simulated-";
        List<ScalarResult> results = new ArrayList<>();
        for (int i = 0; i < counts.length && operations > 0; i++) {
            String unit = Papi.eventUnit(choice.events().get(i));
            unit = unit.matches("ns|uJ|bytes") ? unit + "/op" : "#/op";
            double each = (double) counts[i] / operations;
            String label = mark + choice.labels().get(i);
            results.add(new ScalarResult(label, each, unit, AggregationPolicy.AVG));
        }
        String[] events = choice.events().toArray(new String[0]);
        for (int i = 0; i < choice.metrics().size() && operations > 0; i++) {
            MetricPerCallResult metric =
                    Papi.metricPerCall(choice.formulas().get(i), events, counts, operations, elapsedNs);
            if (!Double.isNaN(metric.value())) {
                String unit = metric.isAmount() ? "#/op" : "#";
                results.add(new ScalarResult(
                        mark + choice.metrics().get(i), metric.value(), unit, AggregationPolicy.AVG));
            }
        }
        return results;
    }
}
