package papi

import (
	"fmt"
	"math/bits"
	"sort"
	"strconv"
	"strings"
	"sync"
)

// member is a constant that the built-for PAPI has, or, if it is absent, only another release.
type member struct {
	name     string
	doc      string
	value    int32
	isAbsent bool
}

var (
	membersOnce    sync.Once
	membersByGroup map[string][]member
)

// members lists a group's constants in the header's order. It does not load PAPI.
func members(group string) []member {
	membersOnce.Do(func() { membersByGroup = loadMembers() })
	return membersByGroup[group]
}

// findMember gives the first constant with that value, so that an alias is never the answer.
func findMember(group string, value int32) (member, bool) {
	for _, candidate := range members(group) {
		if candidate.value == value {
			return candidate, true
		}
	}
	return member{}, false
}

func memberName(group string, value int32) string {
	if found, ok := findMember(group, value); ok {
		return found.name
	}
	return strconv.Itoa(int(value))
}

func flagNames(group string, value int32) string {
	if found, ok := findMember(group, value); ok {
		return found.name
	}
	return joinFlags(members(group), value)
}

// joinFlags spells a value as a union of flags, with any bits left over as a number.
func joinFlags(flags []member, value int32) string {
	widestFirst := append([]member(nil), flags...)
	sort.SliceStable(widestFirst, func(i, j int) bool {
		return bits.OnesCount32(uint32(widestFirst[i].value)) >
			bits.OnesCount32(uint32(widestFirst[j].value))
	})
	var names []string
	for _, flag := range widestFirst {
		if flag.value != 0 && !flag.isAbsent && value&flag.value == flag.value {
			names = append(names, flag.name)
			value &^= flag.value
		}
	}
	if value != 0 || len(names) == 0 {
		names = append(names, fmt.Sprintf("%#x", uint32(value)))
	}
	return strings.Join(names, "|")
}

// String gives the modifier's name in C, and for a union of PRESET_BIT constants their names
// joined by |. Where a PRESET_BIT constant has the value of another modifier, it names the bit.
func (value EventModifier) String() string {
	var presetBits []member
	for _, modifier := range members("EventModifier") {
		if strings.HasPrefix(modifier.name, "PAPI_PRESET_BIT_") {
			if modifier.value == int32(value) {
				return modifier.name
			}
			presetBits = append(presetBits, modifier)
		}
	}
	if found, ok := findMember("EventModifier", int32(value)); ok {
		return found.name
	}
	return joinFlags(presetBits, int32(value))
}
