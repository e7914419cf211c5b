//go:build linux && cgo

package selection

// #cgo CFLAGS: -std=c11 -fvisibility=hidden -DPAPIGEN_API= -I${SRCDIR}/.. -I${SRCDIR}/../include
// #cgo LDFLAGS: -ldl -lpthread
import "C"

import _ "papigen/c_core"
