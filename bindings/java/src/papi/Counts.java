package papi;

import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The immutable result of a measurement: a count for each event. */
public final class Counts {
    private final List<String> names;
    private final long[] values;
    private final String coverage;

    Counts(List<String> names, long[] values, String coverage) {
        this.coverage = coverage;
        this.names = names;
        this.values = values;
    }

    /**
     * Gives an event's count.
     *
     * @param event any spelling of the event's name
     * @return its count
     * @throws PapiException if the event was not measured
     */
    public long get(String event) {
        int index = names.indexOf(event);
        return values[index >= 0 ? index : Papi.findCount(event, names.toArray(new String[0]))];
    }

    /**
     * Gives a preset's count.
     *
     * @param event the preset
     * @return its count
     * @throws PapiException if the preset was not measured
     */
    public long get(Event event) {
        return get(Arguments.event(event));
    }

    /**
     * Gives an event's count.
     *
     * @param event the event's code, not its position
     * @return its count
     * @throws PapiException if the event was not measured
     */
    public long get(int event) {
        return get(Arguments.event(event));
    }

    /**
     * Names the events.
     *
     * @return their names, in the order in which they were given, and then those of groups
     */
    public List<String> names() {
        return names;
    }

    /**
     * Gives all counts.
     *
     * @return a new array, in the order of {@link #names()}
     */
    public long[] toArray() {
        return values.clone();
    }

    /**
     * Gives all counts by name.
     *
     * @return an unmodifiable map, in the order of {@link #names()}
     */
    public Map<String, Long> toMap() {
        Map<String, Long> map = new LinkedHashMap<>();
        for (int i = 0; i < values.length; i++) {
            map.put(names.get(i), values[i]);
        }
        return Collections.unmodifiableMap(map);
    }

    /**
     * Tells what the counts leave out, such as the work of other threads.
     *
     * @return a line for each such thing, which {@link #toString()} also shows
     */
    public String coverage() {
        return coverage;
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof Counts && names.equals(((Counts) other).names)
                && Arrays.equals(values, ((Counts) other).values);
    }

    @Override
    public int hashCode() {
        return 31 * names.hashCode() + Arrays.hashCode(values);
    }

    @Override
    public String toString() {
        return (toMap() + "\n" + coverage).trim();
    }
}
