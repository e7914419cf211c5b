package simulated

import (
	"fmt"
	"testing"

	"papigen/bindings/go/papi"
	"papigen/bindings/go/papibench"
)

// By its clock, the run time preempts a goroutine and takes the processor from a long call of C,
// which adds work. So both calls are long, and the least of several counts is taken.
func least(t *testing.T, amount int) (count int64) {
	for i := 0; i < 5; i++ {
		counts, err := papi.Measure(func() { runInstructions(amount) }, "instructions")
		if err != nil {
			t.Fatal(err)
		}
		if i == 0 || counts.Values[0] < count {
			count = counts.Values[0]
		}
	}
	return count
}

func TestTwoMillionMore(t *testing.T) {
	fmt.Println("more", least(t, 4000000)-least(t, 2000000))
}

func BenchmarkWork(b *testing.B) {
	b.SetBytes(1)
	counters := papibench.Open(b, "instructions", "task-clock")
	for i := 0; i < b.N; i++ {
		runInstructions(1000000)
	}
	counters.Stop()
}
