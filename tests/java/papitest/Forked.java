package papitest;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** A test that runs in a JVM of its own, which fails on any complaint from -Xcheck:jni. */
@Target(ElementType.METHOD)
@Retention(RetentionPolicy.RUNTIME)
@Test
@ExtendWith(Forking.class)
@interface Forked {
    /** Variables, as NAME=VALUE. $TEMP in a value stands for a new, empty folder. */
    String[] environment() default {};

    /** Options for the JVM. */
    String[] options() default {};

    /** Whether to preload the stand-in PMU, which lets a machine with none multiplex and attach. */
    boolean standInPmu() default false;

    /** Whether presets are mapped to software events, as in tests/support/presets.csv. */
    boolean softwarePresets() default false;

    /** The oldest Java that will do. The test is skipped where none is installed. */
    int java() default 17;
}
