//go:build !gc || !(amd64 || arm64)

package goroutine

import "unsafe"

func current() unsafe.Pointer { return nil }
