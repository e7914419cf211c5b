package papi;

/**
 * A constant of papi.h. Its value comes from papi.jar at run time, so a compiled program is right
 * with the jar for any PAPI release.
 */
public interface PapiConstant {
    /**
     * Gives its name in papi.h.
     *
     * @return a name such as {@code PAPI_TOT_CYC}
     */
    String symbol();

    /**
     * Tells whether the PAPI that this jar was built for has it.
     *
     * @return false if it belongs to other releases only
     */
    default boolean isDefined() {
        return ConstantTable.isDefined(symbol());
    }

    /**
     * Gives its value in the PAPI that this jar was built for.
     *
     * @return the value, or the same 32 bits if the value is unsigned
     * @throws EnosuppException if that PAPI lacks it
     */
    default int value() {
        return ConstantTable.value(this, "value");
    }

    /**
     * Says what it means.
     *
     * @return a line of text, which may be empty
     */
    default String description() {
        return ConstantTable.description(symbol());
    }
}
