package papi;

import java.io.PrintStream;
import java.util.Arrays;
import java.util.List;
import java.util.StringJoiner;

/** The commands of {@code java -jar papi.jar}. */
final class Main {
    private static final String USAGE = String.join("\n",
            "usage: java -jar papi.jar doctor",
            "       java -jar papi.jar events [PATTERN] [--all] [--json]",
            "",
            "doctor  reports which PAPI is in use, what counts here, and what to do next",
            "events  lists the events that count here, or with --all every event");
    private static final int FAILED = 1;
    private static final int BAD_USAGE = 2;

    private Main() {}

    public static void main(String[] arguments) {
        int status;
        try {
            status = run(Arrays.asList(arguments), System.out);
        } catch (PapiException | UnsatisfiedLinkError e) {
            System.err.println(e.getMessage());
            status = FAILED;
        }
        System.exit(System.out.checkError() ? FAILED : status);
    }

    private static int run(List<String> arguments, PrintStream out) {
        if (arguments.contains("--help") || arguments.contains("-h")) {
            out.println(USAGE);
            return 0;
        }
        if (arguments.isEmpty()) {
            return badUsage("a command is needed");
        }
        List<String> rest = arguments.subList(1, arguments.size());
        switch (arguments.get(0)) {
            case "doctor":
                if (!rest.isEmpty()) {
                    return badUsage("doctor takes no arguments");
                }
                out.print(Papi.doctor());
                return 0;
            case "events":
                return events(rest, out);
            default:
                return badUsage("unknown command: " + arguments.get(0));
        }
    }

    private static int badUsage(String problem) {
        System.err.println(problem + "\n" + USAGE);
        return BAD_USAGE;
    }

    private static int events(List<String> arguments, PrintStream out) {
        String pattern = null;
        for (String argument : arguments) {
            if (!argument.startsWith("-") && pattern == null) {
                pattern = argument;
            } else if (!argument.equals("--all") && !argument.equals("--json")) {
                return badUsage("unexpected argument: " + argument);
            }
        }
        List<EventSummary> events =
                Papi.events(pattern == null ? "" : pattern, arguments.contains("--all"));
        if (arguments.contains("--json")) {
            out.println(json(events));
        } else if (events.isEmpty()) {
            System.err.println("No event matches. Try --all, or the doctor command.");
        } else {
            printTable(events, out);
        }
        return 0;
    }

    private static void printTable(List<EventSummary> events, PrintStream out) {
        int width = events.stream().mapToInt(event -> event.name().length()).max().orElse(1);
        for (EventSummary event : events) {
            String remark = event.countsHere() ? "" : " [does not count: " + event.reason() + "]";
            String line = String.format(
                    "%-" + width + "s  %s%s", event.name(), event.description(), remark);
            out.println(line.replaceAll("\\p{Cc}", " ").trim());
        }
    }

    private static String json(List<EventSummary> events) {
        StringJoiner list = new StringJoiner(",\n  ", "[\n  ", "\n]").setEmptyValue("[]");
        for (EventSummary event : events) {
            list.add("{\"name\": " + quoted(event.name())
                    + ", \"description\": " + quoted(event.description())
                    + ", \"component\": " + quoted(event.component())
                    + ", \"is_preset\": " + event.isPreset()
                    + ", \"counts_here\": " + event.countsHere()
                    + ", \"reason\": " + quoted(event.reason()) + "}");
        }
        return list.toString();
    }

    /** Escapes all but printable ASCII, so that the output's encoding does not matter. */
    private static String quoted(String text) {
        StringBuilder quoted = new StringBuilder("\"");
        for (char unit : text.toCharArray()) {
            if (unit < ' ' || unit > '~' || unit == '"' || unit == '\\') {
                quoted.append(String.format("\\u%04x", (int) unit));
            } else {
                quoted.append(unit);
            }
        }
        return quoted.append('"').toString();
    }
}
