package papi

// NewProfiler creates a profiler that samples an event once in every period, or with a period of 0
// at one that suits the event. The caller closes it. Each goroutine to be sampled calls
// [Profiler.Start] and [Profiler.Stop], and is held on its thread in between. After
// [Profiler.AttachProcess] with 0, one Start samples all goroutines.
func NewProfiler(event any, period int64) (Profiler, error) {
	profiler, err := CreateProfiler(0)
	if err != nil {
		return profiler, err
	}
	if err = profiler.AddEvent(event, period, PROFIL_POSIX); err != nil {
		_ = profiler.Close() // cannot fail
	}
	return profiler, err
}

// CreateProfiler creates a profiler with no events, for [Profiler.AddEvent] or [Profiler.Merge].
// If it starts with none, it samples the task clock.
//
// A histogram bucket covers bucketBytes of code: a power of two up to 65536, or 0 for the default
// of 1. The caller closes it.
func CreateProfiler(bucketBytes int) (Profiler, error) {
	nameGoCode()
	return profilerCreate(bucketBytes)
}

// Run samples the calling goroutine while it runs work. Other goroutines are sampled only after
// [Profiler.AttachProcess]. If sampling cannot start, work does not run. If work panics, sampling
// stops.
func (profiler Profiler) Run(work func()) (err error) {
	if work == nil {
		return newError(EINVAL, "run", "work is nil", "Pass the function to sample.")
	}
	if err := profiler.Start(); err != nil {
		return err
	}
	defer func() { err = profiler.Stop() }()
	work()
	return nil
}
