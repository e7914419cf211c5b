package papi;

import java.util.Optional;

/**
 * A failed call. Its message says what failed, why, and what to do.
 *
 * <p>Each error code has a subclass, such as {@link EnoevntException} for {@code PAPI_ENOEVNT}. A
 * code that papi.h did not have comes as this class itself, and keeps its number.
 */
public class PapiException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    /** The facts behind the message. */
    private final Failure failure;

    PapiException(Failure failure) {
        super(failure.message);
        this.failure = failure;
    }

    /**
     * Gives PAPI's error code.
     *
     * @return a negative number
     */
    public int code() {
        return failure.code;
    }

    /**
     * Gives the error code as a constant.
     *
     * @return the constant, or nothing if papi.h has none for this code
     */
    public Optional<Errno> errno() {
        return Errno.forValue(failure.code);
    }

    /**
     * Gives the error code's name.
     *
     * @return a name such as {@code PAPI_ENOEVNT}, or the number if it has none
     */
    public String name() {
        return failure.name;
    }

    /**
     * Names the call that failed.
     *
     * @return its C name without the prefix, such as {@code add_event}
     */
    public String call() {
        return failure.call;
    }

    /**
     * Names the event concerned.
     *
     * @return the event, or an empty string if there is none
     */
    public String event() {
        return failure.event;
    }

    /**
     * Says why the call failed.
     *
     * @return the cause, for people
     */
    public String cause() {
        return failure.cause;
    }

    /**
     * Says what to do about it.
     *
     * @return the cure, for people
     */
    public String cure() {
        return failure.cure;
    }

    // The rest exists for papi-java programs only.

    /** What {@link #papiErrorMessage(int)} gives for a code that PAPI does not have. */
    public static final String UNKNOWN_PAPI_ERROR_MESSAGE = "unknown PAPI error";

    /**
     * Makes an exception from a status, as papi-java did.
     *
     * @param code PAPI's error code
     * @param call what was being done
     */
    public PapiException(int code, String call) {
        this(describe(code, call));
    }

    /**
     * Is papi-java's name for {@link #code()}.
     *
     * @return PAPI's error code
     */
    public int getPapiErrorCode() {
        return code();
    }

    /**
     * Describes the error code in general, as papi-java did. {@link #cause()} is more exact.
     *
     * @return the description
     */
    public String getPapiErrorMessage() {
        return papiErrorMessage(code());
    }

    /**
     * Is papi-java's name for {@link Papi#strerror(int)}.
     *
     * @param code PAPI's error code
     * @return its description, or {@link #UNKNOWN_PAPI_ERROR_MESSAGE}
     */
    public static String papiErrorMessage(int code) {
        boolean isKnown = code == Constants.PAPI_OK || Errno.forValue(code).isPresent();
        return isKnown ? Papi.strerror(code) : UNKNOWN_PAPI_ERROR_MESSAGE;
    }

    /**
     * Turns a status into an exception, unless it is {@code PAPI_OK}.
     *
     * @param status what the call returned
     * @param call what was being done
     */
    public static void throwOnError(int status, String call) {
        if (status != Constants.PAPI_OK) {
            throw describe(status, call).toException();
        }
    }

    private static Failure describe(int code, String call) {
        String cause = Papi.strerror(code).replaceFirst("\\.$", "");
        return new Failure(code, call == null ? "" : call, "", cause, "");
    }
}
