import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.Collections;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;

/** Prints each public class of a jar with its members, the inherited ones too. */
final class ListNames {
    public static void main(String[] arguments) throws Exception {
        try (JarFile jar = new JarFile(arguments[0])) {
            for (JarEntry entry : Collections.list(jar.entries())) {
                if (entry.getName().matches("[\\w/$]+\\.class")) {
                    String name = entry.getName().replace(".class", "").replace('/', '.');
                    Class<?> type = Class.forName(name, false, ClassLoader.getSystemClassLoader());
                    if (Modifier.isPublic(type.getModifiers())) {
                        showClass(name.replace('$', '.'), type);
                    }
                }
            }
        }
    }

    private static void showClass(String name, Class<?> type) {
        System.out.println(name + "\tclass");
        for (Field field : type.getFields()) {
            show(name + "." + field.getName(), field, field.getGenericType().getTypeName());
        }
        for (Executable constructor : type.getConstructors()) {
            show(name, constructor, "new" + signature(constructor));
        }
        // A method of a package-private base keeps its generic types only where it is declared.
        for (Class<?> base = type; base != null; base = base.getSuperclass()) {
            showBases(name, base);
            for (Method method : base.getMethods()) {
                if (!method.isBridge() && method.getDeclaringClass().getClassLoader() != null) {
                    String result = method.getGenericReturnType().getTypeName();
                    show(name + "." + method.getName(), method, result + signature(method));
                }
            }
        }
    }

    private static void showBases(String name, Class<?> base) {
        if (Modifier.isPublic(base.getModifiers()) && base.getClassLoader() == null) {
            System.out.println(name + "\tis a " + base.getName());
        }
        for (Class<?> each : base.getInterfaces()) {
            showBases(name, each);
        }
    }

    private static String signature(Executable code) {
        return Arrays.toString(code.getGenericParameterTypes())
                + " throws " + Arrays.toString(code.getGenericExceptionTypes());
    }

    private static void show(String name, Member member, String type) {
        String kind = Modifier.isStatic(member.getModifiers()) ? "static " : "";
        System.out.println(name + "\t" + kind + type.replace("class ", "").replace("interface ", ""));
    }
}
