// Package ccore holds the headers of papigen's C core, and has no Go interface. cgo compiles one
// folder as one package, so each folder of the core has a cgo.go, which imports this one.
package ccore

import "embed"

// Go's cache and `go mod vendor` see only the files of a package's own folder. Embedding the headers
// makes a change to any of them rebuild every folder, and keeps include/. The linker drops them.
//
//go:embed */*.h */generated/*.h
var _ embed.FS
