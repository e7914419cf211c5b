package papitest;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.spi.ToolProvider;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import papi.Papi;
import papi.Wrapper;

/** Fails when a function is bound and no test calls it and uses its result. */
class CoverageTest {
    /** In javap's listing, a call whose result the next instruction does not throw away. */
    private static final Pattern CALL =
            Pattern.compile("// Method papi/(\\w+\\.\\w+):.*\\R(?!\\s*\\d+: pop)");

    @Test
    void everyFunctionIsCalledAndItsResultUsed() throws Exception {
        Set<String> functions = new TreeSet<>();
        for (Class<?> type : Jar.publicClasses()) {
            if (type == Papi.class || type == Wrapper.class || isHandle(type)) {
                Arrays.stream(type.getMethods())
                        .filter(method -> method.getDeclaringClass() != Object.class)
                        .filter(method -> !method.getName().equals("toString"))
                        .map(method -> type.getSimpleName() + "." + method.getName())
                        .forEach(functions::add);
            }
        }
        assertTrue(functions.containsAll(List.of("Papi.getRealCyc", "EventSet.readTs")));
        functions.removeAll(calls(disassembledTests()));
        assertEquals(Set.of(), functions, "no test checks these");
    }

    @Test
    void aCallWhoseResultIsDroppedDoesNotCount() {
        String listing = String.join("\n",
                "0: invokestatic #1 // Method papi/Papi.getRealCyc:()J", "  3: pop2",
                "4: invokestatic #2 // Method papi/Papi.getVirtCyc:()J", "  7: lstore_1");
        assertEquals(Set.of("Papi.getVirtCyc"), calls(listing));
    }

    private static boolean isHandle(Class<?> type) {
        return type != null && (type.getName().equals("papi.Resource")
                || isHandle(type.getSuperclass()));
    }

    private static Set<String> calls(String listing) {
        return CALL.matcher(listing).results().map(call -> call.group(1))
                .collect(Collectors.toSet());
    }

    private static String disassembledTests() throws IOException {
        List<String> arguments = new ArrayList<>(List.of("-c", "-p"));
        try (Stream<Path> files = Files.walk(Places.TEST_CLASSES)) {
            files.map(Path::toString).filter(name -> name.endsWith(".class"))
                    .forEach(arguments::add);
        }
        StringWriter listing = new StringWriter();
        PrintWriter out = new PrintWriter(listing);
        assertEquals(0, ToolProvider.findFirst("javap").orElseThrow()
                .run(out, out, arguments.toArray(String[]::new)));
        return listing.toString();
    }
}
