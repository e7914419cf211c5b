package papi.jmh;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.openjdk.jmh.infra.BenchmarkParams;
import org.openjdk.jmh.infra.IterationParams;
import org.openjdk.jmh.profile.InternalProfiler;
import org.openjdk.jmh.profile.ProfilerException;
import org.openjdk.jmh.results.AggregationPolicy;
import org.openjdk.jmh.results.IterationResult;
import org.openjdk.jmh.results.ScalarResult;
import papi.EventSet;
import papi.Papi;
import papi.PapiException;
import papi.Recorder;
import papi.Report;

/**
 * Gives JMH the whole process's counts for each operation, in each iteration.
 *
 * <pre>{@code -prof papi.jmh.PapiProfiler:events=page-faults,instructions}</pre>
 *
 * <p>As with JMH's own profilers, an iteration includes its {@code @Setup} and {@code @TearDown}.
 */
public final class PapiProfiler implements InternalProfiler {
    private static final String USAGE = "The one option of " + PapiProfiler.class.getName()
            + " is events=NAME,NAME or events=@GROUP. The default is PAPI_EVENTS, or else a few "
            + "that count here.";
    /** A comma between slashes is a name's, as in cpu/event=60,umask=1/. */
    private static final Pattern NAME = Pattern.compile("(?:/[^/]*/|[^,])+");

    private final List<String> events = new ArrayList<>();
    private final List<String> labels = new ArrayList<>();
    private final List<String> gaps = new ArrayList<>();
    private EventSet set;
    private long[] counts;

    /**
     * Chooses the events. JMH calls this once to check the options, and again in each fork.
     *
     * @param options what follows the colon
     * @throws ProfilerException if an option is unknown, or an event cannot be counted
     */
    public PapiProfiler(String options) throws ProfilerException {
        List<String> asked = parse(options);
        // A recorder knows groups and defaults, so one makes the choice.
        try (Recorder recorder = Recorder.create(asked, Recorder.Option.PROCESS);
                Report report = recorder.report()) {
            for (String event : report.events()) {
                if (Papi.eventKind(event).equals("formula")) {
                    throw new ProfilerException(event + " is a formula, and not a count that "
                            + "operations can share. Count its terms.");
                }
                events.add(event);
                labels.add(labelOf(event, asked));
            }
            report.skipped().forEach(gap -> gaps.add("left out " + gap.event() + ": " + gap.reason()));
        } catch (PapiException | UnsatisfiedLinkError e) {
            throw new ProfilerException(e.getMessage());
        }
    }

    private static List<String> parse(String options) throws ProfilerException {
        List<String> names = new ArrayList<>();
        for (String option : options.split(";")) {
            String[] parts = option.split("=", 2);
            if (parts.length == 2 && parts[0].trim().equalsIgnoreCase("events")) {
                for (Matcher name = NAME.matcher(parts[1]); name.find(); ) {
                    names.add(name.group().trim());
                }
            } else if (!option.trim().isEmpty()) {
                throw new ProfilerException(USAGE);
            }
        }
        return names;
    }

    /** Spells an event as it was asked for, or else as perf does. */
    private static String labelOf(String event, List<String> asked) {
        for (String name : asked) {
            if (!name.startsWith("@") && Papi.eventCodeToName(name).equals(event)) {
                return name;
            }
        }
        String prefix = "perf::";
        return event.startsWith(prefix) ? event.substring(prefix.length()).toLowerCase(Locale.ROOT) : event;
    }

    @Override
    public String getDescription() {
        return "Performance counters for each operation, through PAPI";
    }

    @Override
    public void beforeIteration(BenchmarkParams benchmark, IterationParams iteration) {
        gaps.forEach(gap -> System.out.println("# papi: " + gap));
        gaps.clear();
        if (set != null) {
            set.close();
        }
        set = EventSet.create(events);
        counts = new long[events.size()];
        set.attachProcess(0);
        set.start();
    }

    @Override
    public Collection<ScalarResult> afterIteration(
            BenchmarkParams benchmark, IterationParams iteration, IterationResult result) {
        try (EventSet counted = set) {
            counted.stop(counts);
        }
        // These include the operations that keep threads busy while others start and finish.
        long operations = result == null ? 0 : result.getMetadata().getAllOps();
        List<ScalarResult> results = new ArrayList<>();
        for (int i = 0; i < counts.length && operations > 0; i++) {
            String unit = Papi.eventUnit(events.get(i)).equals("ns") ? "ns/op" : "#/op";
            double each = (double) counts[i] / operations;
            results.add(new ScalarResult(labels.get(i), each, unit, AggregationPolicy.AVG));
        }
        return results;
    }
}
