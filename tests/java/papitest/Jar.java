package papitest;

import java.io.IOException;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What papi.jar holds. */
final class Jar {
    private Jar() {}

    static List<Class<?>> publicClasses() throws IOException, ClassNotFoundException {
        List<Class<?>> classes = new ArrayList<>();
        try (JarFile jar = new JarFile(Places.JAR.toFile())) {
            for (JarEntry entry : Collections.list(jar.entries())) {
                Matcher name = Pattern.compile("papi/([\\w$]+)\\.class").matcher(entry.getName());
                if (name.matches()) {
                    classes.add(Class.forName("papi." + name.group(1)));
                }
            }
        }
        classes.removeIf(type -> !Modifier.isPublic(type.getModifiers()));
        return classes;
    }
}
