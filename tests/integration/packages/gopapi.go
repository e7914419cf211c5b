// A program written for go-papi. It prints how many events its set has.
package main

import (
	"fmt"

	"papigen/bindings/go/gopapi"
)

func main() {
	set, _ := papi.CreateEventSet()
	event, _ := papi.StringToEvent("perf::PAGE-FAULTS")
	fmt.Println(set.AddEvents([]papi.Event{event}))
	fmt.Println(set.NumEvents())
}
