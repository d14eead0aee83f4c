package sandbox

import (
	_ "embed"
	"fmt"
	"strings"
)

const sandboxExec = "/usr/bin/sandbox-exec"

//go:embed seatbelt.sb
var seatbeltBase string

// seatbeltArgs returns the arguments of sandbox-exec. In its language the last
// rule that matches wins, as with a layout's regions. Paths are parameters, so
// that no name can be read as a rule.
func seatbeltArgs(l *layout, proxyPort int) (args []string) {
	var profile strings.Builder
	profile.WriteString(seatbeltBase)
	// rule adds a line in which each $ stands for path.
	rule := func(line, path string) {
		name := fmt.Sprintf("P%d", len(args)/2)
		args = append(args, "-D", name+"="+path)
		profile.WriteString(strings.ReplaceAll(line, "$", `(param "`+name+`")`) + "\n")
	}
	const fixed = `(deny file-write-create file-write-unlink (literal $))`
	for _, r := range l.regions {
		switch r.access {
		case writable:
			rule(`(allow file-read* file-write* (subpath $))`, r.path)
			if r.isDir() { // or it could be moved into another, changed there, and moved back
				rule(fixed, r.path)
			}
		case readOnly:
			rule(`(allow file-read* (subpath $)) (deny file-write* (subpath $))`, r.path)
		default:
			rule(`(deny file-read* file-write* (subpath $))`, r.path)
		}
	}
	// The way to a place that AllowRead reopens leads through hidden folders.
	profile.WriteString("(allow file-read-metadata (vnode-type DIRECTORY))\n")
	for _, pin := range l.pins {
		rule(fixed, pin.path)
	}
	for _, w := range l.watches {
		rule(fixed, w.path())
	}

	fmt.Fprintf(&profile, "(allow network-outbound (remote ip \"localhost:%d\"))\n", proxyPort)
	if l.site.AllowLocalBinding {
		profile.WriteString(`(allow network-bind network-inbound (local ip "localhost:*")) (allow network-outbound (remote ip "localhost:*"))` + "\n")
	}
	sockets := append([]string{l.site.tmpdir()}, l.site.AllowUnixSockets...)
	if l.site.AllowAllUnixSockets {
		sockets = []string{"/"}
	}
	for _, path := range sockets {
		rule(`(allow network-bind network-inbound (local unix-socket (subpath $))) (allow network-outbound (remote unix-socket (subpath $)))`, resolve(path))
	}
	return append(args, "-p", profile.String())
}
