// Prints the page faults counted while touching 1,000 fresh pages.
package main

import (
	"fmt"
	"log"
	"os"
	"syscall"

	"papigen/bindings/go/papi"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	page := os.Getpagesize()
	memory, err := syscall.Mmap(-1, 0, 1000*page, syscall.PROT_WRITE, syscall.MAP_PRIVATE|syscall.MAP_ANON)
	check(err)
	_ = syscall.Madvise(memory, syscall.MADV_NOHUGEPAGE) // fails only where there are no huge pages

	set, err := papi.NewEventSet("perf::PAGE-FAULTS")
	check(err)
	faults := make([]int64, 1)
	check(set.Start())
	for at := 0; at < len(memory); at += page {
		memory[at] = 1
	}
	check(set.Stop(faults))
	fmt.Println(faults[0])
}
