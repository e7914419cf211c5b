package papi

import "sync/atomic"

// hasProcessRecorders saves a call into C for each region, in programs that have no such recorder.
var hasProcessRecorders atomic.Bool

// NewRecorder creates a recorder of these events, or with none those in PAPI_EVENTS, or else those
// of [DefaultEvents]. It fails naming an event that cannot be counted. The caller closes it.
func NewRecorder(events ...any) (Recorder, error) {
	return NewRecorderWith(RecorderOptions{}, events...)
}

// RecorderOptions is how [NewRecorderWith] differs from [NewRecorder].
type RecorderOptions struct {
	// SkipUnavailable leaves out events that cannot be counted, and names them in the report.
	// Where PAPI is missing or counters are forbidden, regions then keep calls and wall time.
	SkipUnavailable bool
	// Multiplex allows more events than there are counters. The counts are then estimates.
	Multiplex bool
	// Process makes each region count every goroutine and thread of the process, and its child
	// processes. Regions then hold no goroutine on its thread, and calls that overlap count once.
	Process bool
}

// NewRecorderWith is [NewRecorder] with options.
func NewRecorderWith(options RecorderOptions, events ...any) (Recorder, error) {
	if options.Process {
		hasProcessRecorders.Store(true)
		return recorderNewProcess(events, options.SkipUnavailable, options.Multiplex)
	}
	return recorderNew(events, options.SkipUnavailable, options.Multiplex)
}

// Region is one call of a region, from [Recorder.Region] to [Region.End].
type Region struct {
	recorder Recorder
	name     string
	err      error
}

// Region begins a region. Without [RecorderOptions.Process], it holds the goroutine on its OS thread
// until the region ends, and other goroutines are not counted. Once about a hundred goroutines
// hold threads, further calls are only timed. This ends the region on any return or panic:
//
//	defer recorder.Region("load").End()
//
// If it cannot begin, [Region.Err] and [Region.End] say why, and so does the report.
func (recorder Recorder) Region(name string) Region {
	return Region{recorder, name, recorder.Begin(name)}
}

// RegionUnder is [Recorder.Region] for a worker. The region goes under one that another goroutine
// has open, which is named from the outermost region inwards.
func (recorder Recorder) RegionUnder(parent []string, name string) Region {
	return Region{recorder, name, recorder.BeginUnder(parent, name)}
}

// Err tells why the region did not begin, or is nil.
func (region Region) Err() error {
	return region.err
}

// End ends the region. Call it once, on the goroutine that began it.
func (region Region) End() error {
	if region.err != nil {
		return region.err
	}
	return region.recorder.End(region.name)
}

// String gives the report's table, or says why there is none.
func (report Report) String() string {
	table, err := report.Table()
	if err != nil {
		return err.Error()
	}
	return table
}
