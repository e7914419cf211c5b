package papi;

import java.io.DataInputStream;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.List;

/** Loads the native library that papi.jar holds for this processor. */
final class NativeLibrary {
    // A tool that relocates the package would also rewrite a literal that starts with its name.
    private static final String FOLDER_OPTION = "-Dpapi.tmpdir";
    private static final String OTHER_FOLDER =
            "Name a writable folder that allows programs to run, with -Dpapi.tmpdir=FOLDER.";
    private static final String REBUILD =
            "Build papi.jar on this machine, with bindings/java/build.sh.";
    private static final String KEEP_WHOLE =
            "A tool that repackages or relocates papi.jar must keep its classes and their members,"
                    + " and move its .so files with them.";

    /** Kept, because a class whose initialiser throws gives the reason only once. */
    private static final UnsatisfiedLinkError FAILURE = tryToLoad();

    private NativeLibrary() {}

    static boolean isLoaded() {
        return FAILURE == null;
    }

    static void require() {
        if (FAILURE != null) {
            UnsatisfiedLinkError again = new UnsatisfiedLinkError(FAILURE.getMessage());
            again.initCause(FAILURE.getCause());
            throw again;
        }
    }

    private static UnsatisfiedLinkError tryToLoad() {
        try {
            load();
            return null;
        } catch (UnsatisfiedLinkError e) {
            return e;
        }
    }

    /** Copies the library to a new folder that only this user can enter, and leaves no trace. */
    private static void load() {
        String system = System.getProperty("os.name");
        if (!"Linux".equals(system)) {
            throw failure("it needs Linux, and this is " + system, "Run it on Linux.", null);
        }
        String parent = System.getProperty(
                FOLDER_OPTION.substring("-D".length()), System.getProperty("java.io.tmpdir"));
        try (InputStream library = NativeLibrary.class.getResourceAsStream(choose())) {
            File folder = Files.createTempDirectory(Paths.get(parent), "papi").toFile();
            // The file's name tells jni_load.c which class to serve, wherever that was moved.
            File copy = new File(folder, Native.class.getName() + ".so").getAbsoluteFile();
            try {
                Files.copy(library, copy.toPath());
                loadCopy(copy, parent);
            } finally {
                copy.delete();
                folder.delete();
            }
        } catch (IOException | InvalidPathException e) {
            throw failure("it cannot be unpacked into " + parent + " (" + e + ")", OTHER_FOLDER, e);
        }
    }

    /** Names the library for this JVM. The JVM prints misleading warnings about a foreign one. */
    private static String choose() throws IOException {
        String running = runningArchitecture();
        List<String> others = new ArrayList<>();
        while (true) {
            String name = "libpapijni" + (others.isEmpty() ? "" : "-" + others.size()) + ".so";
            try (InputStream library = NativeLibrary.class.getResourceAsStream(name)) {
                if (library == null && others.isEmpty()) {
                    throw failure("there is no " + name + " beside the class "
                            + NativeLibrary.class.getName(), KEEP_WHOLE, null);
                }
                if (library == null) {
                    throw failure("it was built for " + String.join(" and ", others)
                            + ", and this JVM is for " + running, REBUILD, null);
                }
                String builtFor = architectureOf(library);
                if (builtFor == null || running == null || builtFor.equals(running)) {
                    return name;
                }
                others.add(builtFor);
            }
        }
    }

    @SuppressWarnings("restricted")
    private static void loadCopy(File copy, String parent) {
        try {
            System.load(copy.getPath());
        } catch (UnsatisfiedLinkError e) {
            if (copy.setExecutable(true) && !copy.canExecute()) {
                throw failure(parent + " is mounted noexec", OTHER_FOLDER, e);
            }
            throw failure(e.getMessage(), REBUILD, e);
        } catch (LinkageError e) {
            throw failure("the classes do not match it (" + e + ")", KEEP_WHOLE, e);
        } catch (RuntimeException e) {
            throw failure("the JVM refused (" + e + ")", "Run java with --enable-native-access="
                    + "ALL-UNNAMED, or on the module path with --enable-native-access=papi.", e);
        }
    }

    private static String runningArchitecture() {
        try (InputStream program = new FileInputStream("/proc/self/exe")) {
            return architectureOf(program);
        } catch (IOException e) {
            return null;
        }
    }

    /** Names the processor that an ELF file is for, or gives null if that cannot be read. */
    private static String architectureOf(InputStream file) {
        ByteBuffer header = ByteBuffer.allocate(20);
        try {
            new DataInputStream(file).readFully(header.array());
        } catch (IOException e) {
            return null;
        }
        if (header.getInt(0) != 0x7f454c46) {
            return null;
        }
        header.order(header.get(5) == 1 ? ByteOrder.LITTLE_ENDIAN : ByteOrder.BIG_ENDIAN);
        return (header.get(4) == 1 ? "32-bit " : "64-bit ") + machineName(header.getShort(18));
    }

    private static String machineName(int machine) {
        switch (machine) {
            case 3:
            case 62:
                return "x86";
            case 40:
            case 183:
                return "Arm";
            case 20:
            case 21:
                return "POWER";
            case 243:
                return "RISC-V";
            default:
                return "ELF machine " + machine;
        }
    }

    private static UnsatisfiedLinkError failure(String problem, String cure, Throwable cause) {
        UnsatisfiedLinkError error = new UnsatisfiedLinkError(
                "cannot load the native library of papi.jar: " + problem + ". " + cure);
        error.initCause(cause);
        return error;
    }
}
