//go:build !linux && !darwin

package sandbox

import (
	"errors"
	"net"
	"os"
)

// ServeIfChild returns at once: this system has no sandbox, and so no helper.
func ServeIfChild() {}

func socketPair() (*net.UnixConn, *os.File, error) { return nil, nil, errors.ErrUnsupported }

func send(*net.UnixConn, []*os.File) error { return errors.ErrUnsupported }

func receive(*net.UnixConn) ([]*os.File, error) { return nil, errors.ErrUnsupported }

func owner(*os.File) (int, error) { return 0, errors.ErrUnsupported }
