package papi

import (
	"fmt"
	"reflect"
)

// EventMask is the type of PRESET_MASK and NATIVE_MASK, which choose the events to enumerate.
type EventMask int32

// Enumeration is a list that is both a slice and, through All, an iterator.
type Enumeration[T any] []T

// All gives an iterator over the list, which from Go 1.23 is an iter.Seq.
func (list Enumeration[T]) All() func(yield func(T) bool) {
	return func(yield func(T) bool) {
		for _, element := range list {
			if !yield(element) {
				return
			}
		}
	}
}

// Presets lists every preset event of the PAPI that the program was built for, whether or not it
// counts here.
func Presets() Enumeration[Event] {
	var presets Enumeration[Event]
	for _, preset := range members("Event") {
		if !preset.isAbsent {
			presets = append(presets, Event(preset.value))
		}
	}
	return presets
}

// String gives the event's name, such as "PAPI_TOT_CYC", or its code in hexadecimal if no event
// has that code. An Event can also hold the code of a native event.
func (event Event) String() string {
	if preset, ok := findMember("Event", int32(event)); ok {
		return preset.name
	}
	if name, err := EventCodeToName(event); err == nil {
		return name
	}
	return fmt.Sprintf("%#x", uint32(event))
}

// Description says what the event counts. It is empty if no event has that code.
func (event Event) Description() string {
	if info, err := GetEventInfo(event); err == nil && info.LongDescr != "" {
		return info.LongDescr
	}
	preset, _ := findMember("Event", int32(event))
	return preset.doc
}

// CountsHere tells whether a trial add accepts the event. [QueryEvent] gives the reason if not.
func (event Event) CountsHere() bool {
	counts, err := CountsHere(event)
	return err == nil && counts
}

// maxNesting stops at a slice that holds itself, which is then refused as not being an event.
const maxNesting = 4

// flattenEvents replaces each slice or array by its elements. A nil is an empty list.
func flattenEvents(events any) []any {
	var flat []any
	var add func(item any, depth int)
	add = func(item any, depth int) {
		value := reflect.ValueOf(item)
		isList := value.Kind() == reflect.Slice || value.Kind() == reflect.Array
		if _, isBytes := item.([]byte); isList && !isBytes && depth < maxNesting {
			for i := 0; i < value.Len(); i++ {
				add(value.Index(i).Interface(), depth+1)
			}
		} else if item != nil {
			flat = append(flat, item)
		}
	}
	add(events, 0)
	return flat
}
