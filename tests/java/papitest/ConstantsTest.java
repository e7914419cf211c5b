package papitest;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.reflect.Field;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.spi.ToolProvider;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import papi.Constants;
import papi.Domain;
import papi.EnosuppException;
import papi.Errno;
import papi.Event;
import papi.EventSummary;
import papi.Papi;
import papi.PapiConstant;
import papi.PapiException;
import papi.Vendor;

/** The C compiler, given the real papi.h, is the oracle for every constant. */
class ConstantsTest {
    private static final String HEADERS = System.getenv("PAPIGEN_TEST_HEADERS");
    private static final List<String> INCLUDE = HEADERS == null
            ? List.of("-I" + Places.TREE + "/c_core/include")
            : List.of("-I" + Places.TREE + "/c_core/include",
                    "-DPAPIGEN_PAPI_HEADER=\"" + HEADERS + "/papi.h\"");
    private static final String HEADER =
            "#include \"papigen_location.h\"\n#include PAPIGEN_PAPI_HEADER\n";

    @TempDir Path folder;

    private String compile(String source, String... options) throws IOException {
        List<Object> command = new ArrayList<>(List.of("cc"));
        command.addAll(INCLUDE);
        command.addAll(List.of(options));
        command.add(Files.writeString(folder.resolve("oracle.c"), HEADER + source));
        return Command.output(command.toArray());
    }

    /** The values of those of the names that the header has, as macros or as enumerators. */
    private Map<String, Long> oracle(Collection<String> names) throws IOException {
        Set<String> words = Set.copyOf(List.of(compile("", "-E", "-dD").split("\\W+")));
        StringBuilder source = new StringBuilder("#include <stdio.h>\nint main(void) {\n");
        names.stream().filter(words::contains).forEach(name -> source.append(
                "printf(\"" + name + " %lld\\n\", (long long)(" + name + "));\n"));
        compile(source + "}\n", "-o", folder + "/oracle");
        return Command.output(folder + "/oracle").lines().map(line -> line.split(" "))
                .collect(Collectors.toMap(pair -> pair[0], pair -> Long.parseLong(pair[1])));
    }

    private static Map<String, Long> numbers() throws IllegalAccessException {
        Map<String, Long> numbers = new TreeMap<>();
        for (Field field : Constants.class.getFields()) {
            if (field.getType().isPrimitive()) {
                numbers.put(field.getName(), field.getLong(null));
            }
        }
        return numbers;
    }

    @Test
    void everyNumberIsTheHeaders() throws Exception {
        Map<String, Long> numbers = numbers();
        Map<String, Long> expected = oracle(numbers.keySet());
        assertTrue(expected.size() > 300, "only " + expected.size() + " constants");
        numbers.forEach((name, value) -> {
            if (expected.containsKey(name)) {
                assertEquals(expected.get(name), value, name);
            } else {
                assertThrows(PapiException.class, () -> Papi.getComponentInfo(value.intValue()));
                assertTrue(value <= -1_000_000_000, name);
            }
        });
    }

    @Test
    void everyEnumConstantIsTheHeadersOrFailsClearly() throws Exception {
        Map<String, Long> expected = oracle(numbers().keySet());
        List<PapiConstant> all = new ArrayList<>();
        for (Class<?> type : Jar.publicClasses()) {
            if (type.isEnum() && PapiConstant.class.isAssignableFrom(type)) {
                Arrays.stream(type.getEnumConstants())
                        .forEach(each -> all.add((PapiConstant) each));
            }
        }
        assertTrue(all.size() > 250, "only " + all.size() + " constants");
        for (PapiConstant constant : all) {
            String symbol = constant.symbol();
            assertEquals(expected.containsKey(symbol), constant.isDefined(), symbol);
            if (constant.isDefined()) {
                assertEquals(expected.get(symbol).intValue(), constant.value(), symbol);
            } else {
                PapiException e = assertThrows(EnosuppException.class, constant::value);
                assertTrue(e.cause().contains(symbol), e.getMessage());
            }
        }
    }

    @Test
    void theEnumsHaveEveryPresetAndErrorOfTheHeader() throws IOException {
        String macros = compile("", "-E", "-dM");
        assumeTrue(macros.contains("_idx"),
                "the newest release's papi.h was not fetched");
        String preset = "#define (?!PAPI_END )(PAPI_\\w+) .*_idx \\| PAPI_PRESET_MASK";
        assertEquals(matches(preset, macros),
                EnumSet.allOf(Event.class).stream().filter(Event::isDefined).map(Event::symbol)
                        .collect(Collectors.toSet()));
        Set<String> codes = matches("#define PAPI_(?:E\\w+|PARTIAL) (-\\d+)", macros);
        assertTrue(codes.size() >= 24);
        assertEquals(codes, Arrays.stream(Errno.values()).filter(Errno::isDefined)
                .map(errno -> Integer.toString(errno.value())).collect(Collectors.toSet()));
    }

    private static Set<String> matches(String pattern, String text) {
        return Pattern.compile(pattern).matcher(text).results().map(match -> match.group(1))
                .collect(Collectors.toSet());
    }

    @Test
    void onlyValuesThatNeverChangeAreCopiedIntoPrograms() {
        StringWriter listing = new StringWriter();
        ToolProvider.findFirst("javap").orElseThrow().run(new PrintWriter(listing),
                new PrintWriter(listing), "-constants", "-cp", Places.JAR.toString(),
                "papi.Constants");
        Set<String> literals = matches("(PAPI_\\w+) = ", listing.toString());
        assertTrue(literals.containsAll(List.of("PAPI_OK", "PAPI_TOT_CYC", "PAPI_ENOEVNT")));
        literals.removeAll(Constants.EVENTS.keySet());
        literals.removeAll(Constants.ERRORS.values());
        assertEquals(Set.of("PAPI_OK", "PAPI_ESBSTR"), literals);
    }

    @Test
    void presetsKnowTheirNameDescriptionAndWhetherTheyCount() {
        Set<String> counting = Papi.events("PAPI_*").stream().map(EventSummary::name)
                .collect(Collectors.toSet());
        for (Event event : EnumSet.allOf(Event.class)) {
            assertEquals("PAPI_" + event.name(), event.symbol());
            assertFalse(event.description().isEmpty(), event.symbol());
            assertEquals(counting.contains(event.symbol()), event.countsHere(), event.symbol());
            assertEquals(Optional.of(event), Event.forValue(event.value()));
        }
    }

    @Test
    void flagsAreSetsAndUnknownValuesDoNoHarm() {
        int bits = Domain.USER.value() | Domain.KERNEL.value();
        assertEquals(EnumSet.of(Domain.USER, Domain.KERNEL), Domain.forBits(bits));
        assertEquals(EnumSet.of(Domain.USER, Domain.KERNEL), Domain.forBits(bits | 1 << 20));
        assertTrue(Domain.forBits(Domain.ALL.value())
                .containsAll(Set.of(Domain.ALL, Domain.OTHER)));
        assertEquals(Optional.empty(), Vendor.forValue(123_456));
        assertSame(Domain.USER, Domain.MIN);
        assertSame(Errno.ECMP, Errno.ESBSTR);
    }
}
