//go:build gc && (amd64 || arm64)

package goroutine

import "unsafe"

// current gives the run time's record of the calling goroutine.
func current() unsafe.Pointer
