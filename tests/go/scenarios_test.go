package papi_test

import (
	"fmt"
	"math"
	"net/url"
	"os"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"papigen/bindings/go/papi"
)

// This file interprets the table that tests/scenarios/README.md describes.

// thread is a goroutine with an OS thread of its own, which ends with it.
type thread struct {
	id    int
	calls chan func()
}

func startThread() *thread {
	started := &thread{calls: make(chan func())}
	go func() {
		runtime.LockOSThread()
		for call := range started.calls {
			call()
		}
	}()
	started.do(func() { started.id = syscall.Gettid() })
	return started
}

func (th *thread) do(call func()) {
	done := make(chan struct{})
	th.calls <- func() {
		defer close(done)
		call()
	}
	<-done
}

func (th *thread) exit() {
	close(th.calls)
	for errorOf(os.Stat(fmt.Sprint("/proc/self/task/", th.id))) == nil {
		time.Sleep(time.Millisecond)
	}
}

type outcome struct {
	counts []int64
	names  []string
	err    error
}

func decodeEvents(words []string) (events []string) {
	for _, word := range words {
		switch word {
		case "%%":
			word = ""
		case "long":
			word = strings.Repeat("x", 1024)
		}
		events = append(events, must(url.PathUnescape(word)))
	}
	return events
}

func perform(sets map[string]papi.EventSet, call, name string, words []string) (got outcome) {
	set := sets[name]
	size, _ := set.NumEvents() // a set that has none is for the call itself to refuse
	got.counts = make([]int64, size)
	switch call {
	case "touch":
		touch(must(strconv.Atoi(name)))
	case "new":
		sets[name], got.err = papi.NewEventSet(decodeEvents(words))
	case "add":
		got.err = set.AddEvents(decodeEvents(words))
	case "remove":
		got.err = set.RemoveEvents(decodeEvents(words))
	case "start":
		got.err = set.Start()
	case "reset":
		got.err = set.Reset()
	case "cleanup":
		got.err = set.CleanupEventset()
	case "close":
		got.err = set.Close()
	case "read":
		got.err = set.Read(got.counts)
	case "stop":
		got.err = set.Stop(got.counts)
	case "read_short":
		got.err = set.Read(got.counts[1:])
	case "stop_short":
		got.err = set.Stop(got.counts[1:])
	case "accum":
		for i := range got.counts {
			got.counts[i] = must(strconv.ParseInt(words[0], 10, 64))
		}
		got.err = set.Accum(got.counts)
	case "names":
		got.names, got.err = set.EventNames()
	default:
		panic("unknown call " + call)
	}
	return got
}

func judge(t *testing.T, got outcome, expected []string) {
	if expected[0] == "error" {
		failure, isFailure := got.err.(*papi.Error)
		expect(t, isFailure && failure.Code.String() == "PAPI_"+expected[1], got.err)
		contains(t, failure.Error(), strings.Join(expected[2:], " "))
		return
	}
	ok(t, got.err)
	switch expected[0] {
	case "names":
		equal(t, got.names, expected[1:])
	case "counts":
		equal(t, len(got.counts), len(expected[1:]))
		for i, bounds := range expected[1:] {
			low, high := int64(0), int64(math.MaxInt64)
			read, _ := fmt.Sscanf(bounds, "%d..%d", &low, &high)
			expect(t, read > 0 && low <= got.counts[i] && got.counts[i] <= high, got.counts)
		}
	default:
		equal(t, expected, []string{"ok"})
	}
}

func playScenario(t *testing.T, steps []string) {
	sets, threads := map[string]papi.EventSet{}, map[string]*thread{}
	var step string
	defer func() {
		if t.Failed() {
			t.Log("at the step", step)
		}
		for _, set := range sets {
			_ = set.Close() // a failed `new` leaves no set to close
		}
		for _, thread := range threads {
			thread.exit()
		}
	}()
	for _, step = range steps {
		parts := strings.Split(step, "|")
		if strings.HasPrefix(strings.TrimSpace(step), "#") || strings.TrimSpace(step) == "" {
			continue
		}
		name, call := strings.TrimSpace(parts[0]), strings.Fields(parts[1])
		if threads[name] == nil {
			threads[name] = startThread()
		}
		var got outcome
		if call[0] == "exit" {
			threads[name].exit()
			delete(threads, name)
		} else {
			threads[name].do(func() { got = perform(sets, call[0], call[1], call[2:]) })
		}
		judge(t, got, strings.Fields(parts[2]))
	}
}

func TestScenarios(t *testing.T) {
	table := string(must(os.ReadFile("../scenarios/scenarios.txt")))
	scenarios := strings.Split(table, "\nscenario ")[1:]
	expect(t, len(scenarios) > 10, len(scenarios))
	for _, scenario := range scenarios {
		if strings.HasPrefix(scenario, "nesting") && os.Getenv("PAPIGEN_ENGINE") != "" {
			continue
		}
		lines := strings.Split(scenario, "\n")
		t.Run(lines[0], func(t *testing.T) { playScenario(t, lines[1:]) })
	}
}
