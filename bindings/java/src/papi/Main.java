package papi;

import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;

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
        EventsListingResult listing = Papi.eventsListing(pattern == null ? "" : pattern,
                arguments.contains("--all"), arguments.contains("--json"));
        byte[] text = listing.text().getBytes(StandardCharsets.UTF_8);
        out.write(text, 0, text.length);
        System.err.print(listing.remark());
        return 0;
    }
}
