// Package goroutine gives the calling goroutine's ID.
//
// Go tells the ID only in a stack trace, which takes tens of microseconds and a lock that the whole
// program shares. So the first use finds where the run time's record of a goroutine keeps the same
// number, and later uses read it there.
package goroutine

import (
	"bytes"
	"runtime"
	"strconv"
	"sync"
	"unsafe"
)

// In every release the record is longer than this, and has the ID within it.
type record [32]int64

var (
	search sync.Once
	place  = -1
)

// ID is unique among all the goroutines that the process has ever had.
func ID() int64 {
	search.Do(findPlace)
	if place < 0 {
		return idInTrace()
	}
	return (*record)(current())[place]
}

// A trace starts with "goroutine 18 [".
func idInTrace() int64 {
	var trace [32]byte
	words := bytes.Fields(trace[:runtime.Stack(trace[:], false)])
	id, err := strconv.ParseInt(string(words[1]), 10, 64)
	if err != nil {
		panic("papi: this Go's stack traces do not name the goroutine")
	}
	return id
}

// findPlace takes the word that holds the ID in each of several goroutines.
func findPlace() {
	const trials = 4
	var matches [len(record{})]int
	done := make(chan struct{})
	for trial := 0; trial < trials; trial++ {
		go func() {
			countMatches(current(), &matches)
			done <- struct{}{}
		}()
		<-done
	}
	for word, count := range matches {
		if count == trials {
			place = word
		}
	}
}

func countMatches(own unsafe.Pointer, matches *[len(record{})]int) {
	id := idInTrace()
	for word := 0; own != nil && word < len(matches); word++ {
		if (*record)(own)[word] == id {
			matches[word]++
		}
	}
}
