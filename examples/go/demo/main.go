// Demo counts what it costs to fill and sort a slice.
package main

import (
	"fmt"
	"log"
	"math/rand"
	"sort"

	"papigen/bindings/go/papi"
)

func work() {
	numbers := make([]int, 500_000)
	for i := range numbers {
		numbers[i] = rand.Int()
	}
	sort.Ints(numbers)
}

func main() {
	// With no events named, Measure takes hardware events if any count here, else software events.
	counts, err := papi.Measure(work)
	if err != nil {
		log.Fatal(err)
	}
	for i, name := range counts.Names {
		fmt.Printf("%-24s %14d\n", name, counts.Values[i])
	}
}
