//go:build !linux || !cgo

// What the generated stubs need where the C core cannot be built.

package papi

import "runtime"

func unsupported(call string) error {
	if runtime.GOOS != "linux" {
		return newError(ENOSUPP, call, "counting needs Linux, and this is "+runtime.GOOS,
			"Run the program on Linux, or check papi.Available first.")
	}
	return newError(ENOSUPP, call, "counting needs cgo, and this program was built without it",
		"Build it with CGO_ENABLED=1 and a C compiler, or check papi.Available first.")
}

// Doctor says why nothing counts in this build, and what to do next.
func Doctor() string {
	return unsupported("init").Error() + "\n"
}

// Strerror describes an error code. An unknown code keeps its number.
func Strerror(code int) string {
	if err := checkInt32("strerror", "code", code); err != nil {
		panic(err)
	}
	if code == OK {
		return "no error"
	}
	if found, ok := findMember("Errno", int32(code)); ok && found.doc != "" {
		return found.doc
	}
	return Errno(code).Error()
}

// recorderNew gives a program that asks to do without counters a recorder that does nothing.
func recorderNew(_ any, skipUnavailable, _ bool) (Recorder, error) {
	if skipUnavailable {
		return Recorder{}, nil
	}
	return Recorder{}, unsupported("recorder_new")
}

func recorderNewProcess(events any, skipUnavailable, multiplex bool) (Recorder, error) {
	return recorderNew(events, skipUnavailable, multiplex)
}

func nameGoCode() {}
