//go:build linux && cgo

package papi

// These link the C core.
import (
	_ "papigen/c_core"
	_ "papigen/c_core/base"
	_ "papigen/c_core/base/generated"
	_ "papigen/c_core/counting"
	_ "papigen/c_core/events"
	_ "papigen/c_core/libpapi"
	_ "papigen/c_core/libpapi/generated"
	_ "papigen/c_core/profile"
	_ "papigen/c_core/recorder"
	_ "papigen/c_core/report"
	_ "papigen/c_core/sampler"
	_ "papigen/c_core/selection"
	_ "papigen/c_core/selection/generated"
	_ "papigen/c_core/sets"
	_ "papigen/c_core/system"
	_ "papigen/c_core/system/generated"
)
