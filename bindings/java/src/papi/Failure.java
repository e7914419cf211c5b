package papi;

import java.io.Serializable;

/** What went wrong: the core's error record, or the same facts about a refusal made in Java. */
final class Failure implements Serializable {
    private static final long serialVersionUID = 1L;

    final int code;
    final String name;
    final String call;
    final String event;
    final String cause;
    final String cure;
    final String message;

    Failure(Unpacker in) {
        code = in.nextInt();
        name = in.nextText();
        call = in.nextText();
        event = in.nextText();
        cause = in.nextText();
        cure = in.nextText();
        message = in.nextText();
    }

    Failure(int code, String call, String event, String cause, String cure) {
        this.code = code;
        this.name = Errno.forValue(code).map(Errno::symbol).orElse(Integer.toString(code));
        this.call = call;
        this.event = event;
        this.cause = cause;
        this.cure = cure;
        this.message = (call.isEmpty() ? "" : call + ": ") + cause + ". "
                + (cure.isEmpty() ? "" : cure + " ") + "[" + name + "]";
    }

    static PapiException of(Errno errno, String call, String event, String cause, String cure) {
        return new Failure(errno.value(), call, event, cause, cure).toException();
    }

    PapiException toException() {
        Errno errno = Errno.forValue(code).orElse(null);
        return errno == null ? new PapiException(this) : errno.exception(this);
    }
}
