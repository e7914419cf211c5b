// Prints the fewest instructions that lie between a start and a stop.
package main

import (
	"fmt"
	"log"
	"math"

	"papigen/bindings/go/papi"
)

func main() {
	set, err := papi.NewEventSet("PAPI_TOT_INS", "PAPI_TOT_CYC")
	values, least := make([]int64, 2), int64(math.MaxInt64)
	for i := 0; i < 100 && err == nil; i++ {
		if err = set.Start(); err == nil {
			err = set.Stop(values)
		}
		if values[0] < least {
			least = values[0]
		}
	}
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(least)
}
