package papi

import (
	"fmt"
	"strings"
)

// Error says why a call failed and what to do about it. It wraps its code, so
// errors.Is(err, papi.ENOTRUN) tests for one.
type Error struct {
	// Code is PAPI's error code.
	Code Errno
	// Name is the code's name in C, such as "PAPI_ENOEVNT", or its number if it has none.
	Name string
	// Call is the function that failed, such as "add_event".
	Call string
	// Event is the event concerned, or empty.
	Event string
	// Cause is why the call failed.
	Cause string
	// Cure is what to do about it.
	Cure string

	message string
}

// Error gives the cause, the cure and the code's name as one message.
func (e *Error) Error() string {
	if e.message != "" {
		return e.message
	}
	return fmt.Sprintf("%s failed: %s. %s [%s]", e.Call, e.Cause, e.Cure, e.Name)
}

// Unwrap gives the code.
func (e *Error) Unwrap() error {
	return e.Code
}

// Error describes the code and gives its name.
func (value Errno) Error() string {
	if code, ok := findMember("Errno", int32(value)); ok && code.doc != "" {
		return fmt.Sprintf("%s [%s]", strings.TrimSuffix(code.doc, "."), code.name)
	}
	return "PAPI error " + value.String()
}

// newError makes an error for an argument or a call that the binding refuses.
func newError(code Errno, call, cause, cure string) *Error {
	return &Error{Code: code, Name: code.String(), Call: call, Cause: cause, Cure: cure}
}

// checkInt32 refuses a number that a C int cannot hold.
func checkInt32(call, name string, value int) *Error {
	if int(int32(value)) == value {
		return nil
	}
	return newError(EINVAL, call, fmt.Sprintf("%s is %d, which does not fit in 32 bits", name, value),
		"Pass a smaller number.")
}
