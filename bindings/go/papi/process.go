package papi

import (
	"bytes"
	"runtime"
	"strconv"
	"sync/atomic"
)

// hasProcessRecorders saves a call into C for each region, in programs that have no such recorder.
var hasProcessRecorders atomic.Bool

func (recorder Recorder) hasProcessScope() bool {
	return hasProcessRecorders.Load() && recorder.askScope()
}

func (recorder Recorder) askScope() bool {
	countsProcess, err := recorder.countsProcess()
	return err == nil && countsProcess
}

// goroutineID lets regions nest within a goroutine that moves between threads. Go tells it only in
// a stack trace, which starts with "goroutine 18 [".
func goroutineID() int64 {
	var trace [32]byte
	words := bytes.Fields(trace[:runtime.Stack(trace[:], false)])
	id, err := strconv.ParseInt(string(words[1]), 10, 64)
	if err != nil {
		panic("papi: this Go's stack traces do not name the goroutine")
	}
	return id
}
