// An instrumented program that must run wherever it is built.
package main

import (
	"errors"
	"fmt"

	"papigen/bindings/go/papi"
)

func main() {
	recorder, err := papi.NewRecorderWith(papi.RecorderOptions{SkipUnavailable: true}, papi.TOT_CYC)
	fmt.Println(papi.Available(), err, recorder.Region("step").End(), recorder.Close(), papi.TOT_CYC)
	_, err = papi.Measure(func() {}, "page-faults")
	fmt.Println(errors.Is(err, papi.ENOSUPP), err)
}
