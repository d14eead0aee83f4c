package sandbox

import "strings"

// goppi and its helper talk over a control socket, in messages that carry only
// files. The helper greets with the proxy's listener and its /proc, on Linux.
// Each message to it is a new socket, then the descriptors of a program to start.
// On that socket it reads a request to the end, and replies with two lines: the
// process id (or an error) and, in time, the exit status.

const helperFlag = "--sandbox-helper"

// The descriptors that the helper starts with.
const (
	controlFD = 3
	programFD = 4 // Linux only
)

// A request is not JSON, since an environment need not be Unicode. No string in it is empty.
type request struct{ argv, environ []string }

func (r request) encode() []byte {
	return []byte(strings.Join(r.argv, "\x00") + "\x00\x00" + strings.Join(r.environ, "\x00"))
}

func decodeRequest(data []byte) request {
	argv, environ, _ := strings.Cut(string(data), "\x00\x00")
	return request{strings.Split(argv, "\x00"), strings.Split(environ, "\x00")}
}
