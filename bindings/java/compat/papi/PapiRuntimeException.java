package papi;

/**
 * An exception for papi-java programs to throw. This library throws {@link PapiException}.
 *
 * <p>Neither extends the other, so a program may catch both, together or in either order.
 */
public class PapiRuntimeException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    /**
     * Makes an exception from a status. Its cause is a {@link PapiException} with that code.
     *
     * @param code PAPI's error code
     * @param call what was being done
     */
    public PapiRuntimeException(int code, String call) {
        this(new PapiException(code, call));
    }

    private PapiRuntimeException(PapiException cause) {
        super(cause.getMessage(), cause);
    }
}
