// Package sandbox confines shell commands: with bubblewrap on Linux and
// sandbox-exec on macOS. It knows nothing of permissions; it is handed a profile.
package sandbox

// A Profile says what confined commands may do. Paths are absolute; they need
// not exist, and may be links.
type Profile struct {
	// Workspace is the working folders, the project's first. They are writable,
	// but for the files in them that would run code outside the sandbox later.
	Workspace []string
	// Writable adds further places. Everything else is read-only.
	Writable []string
	// DenyWrite and DenyRead outrank all the above. They may be doublestar
	// patterns. AllowRead reopens places within DenyRead.
	DenyWrite, DenyRead, AllowRead []string

	// The only way to the network is a proxy that lets these hosts through.
	// "*.example.com" is any subdomain, "*" is all, and ":port" may follow.
	AllowedDomains, DeniedDomains []string
	// AllowUnixSockets lets commands reach services such as Docker, which can
	// undo the sandbox: the listed sockets, or all.
	AllowUnixSockets    []string
	AllowAllUnixSockets bool
	AllowLocalBinding   bool // macOS only: on Linux, loopback is the sandbox's own

	// SecretVars are left out of the environment.
	SecretVars []string
}
