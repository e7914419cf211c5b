// Package ccore compiles papigen's C core for the Go binding, and has no Go interface. As a
// package, the folder survives `go get` and `go mod vendor`.
package ccore

// #cgo CFLAGS: -std=c11 -fvisibility=hidden -DPAPIGEN_API=
// #cgo LDFLAGS: -ldl -lpthread
import "C"
