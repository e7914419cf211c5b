package simulated

import (
	"fmt"
	"testing"

	"papigen/bindings/go/papi"
	"papigen/bindings/go/papibench"
)

func TestTwoMillionMore(t *testing.T) {
	var counts [3]papi.Counts
	for i, amount := range []int{2, 2, 2000002} {
		var err error
		if counts[i], err = papi.Measure(func() { runInstructions(amount) }, "instructions"); err != nil {
			t.Fatal(err)
		}
	}
	fmt.Println("more", counts[2].Values[0]-counts[1].Values[0])
	fmt.Println(counts[2])
}

func BenchmarkWork(b *testing.B) {
	b.SetBytes(1)
	counters := papibench.Open(b, "instructions", "task-clock")
	for i := 0; i < b.N; i++ {
		runInstructions(1000000)
	}
	counters.Stop()
}
