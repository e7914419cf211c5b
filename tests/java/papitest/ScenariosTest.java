package papitest;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assertions.fail;
import static papitest.Support.touchPages;

import java.io.IOException;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import papi.EventSet;
import papi.PapiException;

/** Interprets the table in tests/scenarios, which every language shares. */
class ScenariosTest {
    @TestFactory
    Stream<DynamicTest> scenarios() throws IOException {
        String table = Files.readString(Path.of("tests/scenarios/scenarios.txt"));
        List<String> scenarios = List.of(table.split("(?m)^scenario "));
        assertTrue(scenarios.size() > 10);
        boolean nests = System.getenv("PAPIGEN_ENGINE") == null;
        return scenarios.stream().skip(1).filter(s -> nests || !s.startsWith("nesting")).map(text -> {
            List<String> lines = text.lines().map(String::trim)
                    .filter(line -> !line.isEmpty() && !line.startsWith("#")).toList();
            return DynamicTest.dynamicTest(
                    lines.get(0), () -> new Scenario().play(lines.subList(1, lines.size())));
        });
    }

    private static final class Scenario {
        private final Map<String, EventSet> sets = new HashMap<>();
        private final Map<String, ExecutorService> threads = new HashMap<>();

        void play(List<String> steps) throws Exception {
            try {
                for (String step : steps) {
                    String[] parts = step.split(" *\\| *");
                    check(step, perform(parts[0], parts[1].split(" +")), parts[2]);
                }
            } finally {
                sets.values().forEach(EventSet::close);
                threads.values().forEach(ExecutorService::shutdown);
            }
        }

        /** Gives the call's result, its exception, or null. */
        private Object perform(String name, String[] words) throws Exception {
            ExecutorService thread =
                    threads.computeIfAbsent(name, unused -> Executors.newSingleThreadExecutor());
            if (words[0].equals("exit")) {
                long id = thread.submit(Support::kernelThreadId).get();
                Path task = Path.of("/proc/self/task/" + id);
                threads.remove(name).shutdown();
                while (Files.exists(task)) {
                    Thread.sleep(1);
                }
                return null;
            }
            try {
                return thread.submit(() -> call(words)).get();
            } catch (ExecutionException e) {
                return e.getCause();
            }
        }

        private Object call(String[] words) {
            EventSet set = sets.get(words[1]);
            String[] events =
                    Arrays.stream(words).skip(2).map(Scenario::event).toArray(String[]::new);
            int size = words[0].endsWith("_short") ? set.numEvents() - 1 : 8;
            long[] counts = new long[size];
            switch (words[0]) {
                case "touch" -> touchPages(Long.parseLong(words[1]));
                case "new" -> sets.put(words[1], EventSet.create(events));
                case "add" -> set.addEvents(events);
                case "remove" -> set.removeEvents(events);
                case "start" -> set.start();
                case "reset" -> set.reset();
                case "cleanup" -> set.cleanupEventset();
                case "close" -> set.close();
                case "read", "read_short" -> set.read(counts);
                case "stop", "stop_short" -> set.stop(counts);
                case "accum" -> {
                    Arrays.fill(counts, Long.parseLong(words[2]));
                    set.accum(counts);
                }
                case "names" -> {
                    return set.eventNames();
                }
                default -> fail("unknown call " + words[0]);
            }
            return words[0].matches("read|stop|accum") ? Arrays.copyOf(counts, set.size()) : null;
        }

        private static String event(String word) {
            return word.equals("long") ? "x".repeat(1024) : word.equals("%%") ? ""
                    : URLDecoder.decode(word.replace("+", "%2B"), StandardCharsets.UTF_8);
        }

        private static void check(String step, Object result, String expected) {
            String[] words = expected.split(" +");
            List<String> rest = List.of(words).subList(1, words.length);
            String context = step + ": " + Arrays.deepToString(new Object[] {result});
            switch (words[0]) {
                case "ok" -> assertFalse(result instanceof Throwable, context);
                case "names" -> assertEquals(rest, result, context);
                case "counts" ->
                    checkCounts(rest, assertInstanceOf(long[].class, result, context), context);
                case "error" -> {
                    PapiException e = assertInstanceOf(PapiException.class, result, context);
                    assertEquals("PAPI_" + words[1], e.name(), context);
                    String text = String.join(" ", rest.subList(1, rest.size()));
                    assertTrue(e.getMessage().contains(text), context);
                }
                default -> fail("unknown expectation " + expected);
            }
        }

        private static void checkCounts(List<String> ranges, long[] counts, String context) {
            assertEquals(ranges.size(), counts.length, context);
            for (int i = 0; i < counts.length; i++) {
                String[] ends = ranges.get(i).split("\\.\\.");
                assertTrue(counts[i] >= Long.parseLong(ends[0]), context);
                assertTrue(ends.length == 1 || counts[i] <= Long.parseLong(ends[1]), context);
            }
        }
    }
}
