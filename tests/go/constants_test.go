package papi_test

import (
	"fmt"
	"go/types"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"papigen/bindings/go/papi"
)

// compileC runs the C compiler on a program that starts with the real papi.h.
func compileC(t *testing.T, directory, body string, flags ...string) string {
	source := "#include <papi.h>\n#include <stdio.h>\n" + body
	ok(t, os.WriteFile(filepath.Join(directory, "oracle.c"), []byte(source), 0o644))
	if headers := os.Getenv("PAPIGEN_TEST_HEADERS"); headers != "" {
		flags = append(flags, "-I", headers)
	}
	return run(t, directory, append([]string{"cc", "oracle.c"}, flags...)...)
}

// goConstants gives the binding's constants as the Go compiler has them, by their C names.
func goConstants(t *testing.T) map[string]*types.Const {
	constants := map[string]*types.Const{}
	scope := compiledBinding(t).Scope()
	for _, name := range scope.Names() {
		constant, isConstant := scope.Lookup(name).(*types.Const)
		if isConstant && constant.Exported() && declaredIn(constant) == "constants_gen.go" {
			constants["PAPI_"+strings.TrimPrefix(name, "PAPI_")] = constant
		}
	}
	return constants
}

func TestConstantsEqualTheCCompilers(t *testing.T) {
	directory := t.TempDir()
	inHeader := map[string]bool{}
	preprocessed := compileC(t, directory, "", "-E", "-dD")
	for _, name := range regexp.MustCompile(`\bPAPI_\w+`).FindAllString(preprocessed, -1) {
		inHeader[name] = true
	}
	constants := goConstants(t)
	var prints strings.Builder
	compared := 0
	for name, constant := range constants {
		if inHeader[name] {
			cast := "(long long)"
			if _, isTyped := constant.Type().(*types.Named); isTyped {
				cast += "(int)"
			}
			fmt.Fprintf(&prints, "printf(\"%s=%%lld\\n\", %s(%s));\n", name, cast, name)
			compared++
		}
	}
	compileC(t, directory, "int main(void) {\n"+prints.String()+"}\n", "-o", "oracle")
	lines := strings.Fields(run(t, directory, "./oracle"))
	expect(t, len(lines) == compared && compared > 250, compared, len(lines))
	for _, line := range lines {
		name, _, _ := strings.Cut(line, "=")
		equal(t, name+"="+constants[name].Val().ExactString(), line)
	}

	numeric := regexp.MustCompile(`(?m)^#define (PAPI_\w+) \(*(-?\d|PAPI_\w+_idx)`)
	for _, definition := range numeric.FindAllStringSubmatch(preprocessed, -1) {
		if constants[definition[1]] == nil && definition[1] != "PAPI_END" { // which is no event
			t.Error("Go lacks", definition[1])
		}
	}
}

func TestConstantsNameThemselvesAsPAPIDoes(t *testing.T) {
	presets := papi.Presets()
	expect(t, len(presets) >= 108, len(presets))
	for _, preset := range presets {
		equal(t, preset.String(), must(papi.EventCodeToName(preset)))
		expect(t, preset.Description() != "", preset)
	}
}

func TestConstantsPrint(t *testing.T) {
	for want, value := range map[string]fmt.Stringer{
		"PAPI_ENOEVNT":                           papi.ENOEVNT,
		"PAPI_ECMP":                              papi.ESBSTR,
		"-9999":                                  papi.Errno(-9999),
		"PAPI_DOM_USER":                          papi.DOM_MIN,
		"PAPI_DOM_ALL":                           papi.DOM_ALL,
		"PAPI_DOM_USER|PAPI_DOM_KERNEL":          papi.DOM_KERNEL | papi.DOM_USER,
		"PAPI_RUNNING|0x10000":                   papi.RUNNING | 0x10000,
		"0x0":                                    papi.State(0),
		"PAPI_MH_TYPE_UNIFIED|PAPI_MH_TYPE_WB":   papi.MH_TYPE_UNIFIED | papi.MH_TYPE_WB,
		"PAPI_NTV_ENUM_UMASKS":                   papi.NTV_ENUM_UMASKS,
		"PAPI_PRESET_BIT_INS":                    papi.PRESET_BIT_INS,
		"PAPI_PRESET_BIT_BR|PAPI_PRESET_BIT_CND": papi.PRESET_BIT_CND | papi.PRESET_BIT_BR,
	} {
		equal(t, value.String(), want)
	}
	contains(t, papi.ENOTRUN.Error(), "[PAPI_ENOTRUN]")
	contains(t, papi.Errno(-9999).Error(), "-9999")
}
