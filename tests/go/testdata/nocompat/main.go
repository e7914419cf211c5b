// This program switches off components, which needs the build tag papi_nocompat.
package main

import (
	"fmt"

	"papigen/bindings/go/papi"
)

func isOff(component int) bool {
	info, err := papi.GetComponentInfo(component)
	return err == nil && info.Disabled != 0
}

func main() {
	fmt.Println(papi.IsInitialized(), papi.DisableComponent(1),
		papi.DisableComponentByName("perf_event"), isOff(0), isOff(1))
}
