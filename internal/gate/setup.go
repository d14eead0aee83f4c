package gate

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"goppi/internal/config/settings"
	"goppi/internal/gate/testrun"
	"goppi/internal/gate/tree"
	"goppi/internal/guard"
	"goppi/internal/store/receipt"
)

// JudgeTokens is the most that a judge is sent.
const JudgeTokens = 20000

// NewHost returns what follows from the settings. The caller adds Run and Judge.
func NewHost(s *guard.Setup, environ []string) Host {
	o := s.Options.Settings
	trees := filepath.Join(s.TreesDir(), fmt.Sprintf("%.8x", sha256.Sum256([]byte(o.Root))))
	return Host{
		Root: o.Root, Trees: tree.Open(o.Root, trees, environ), Scratch: filepath.Join(s.TreesDir(), "scratch"), Conceals: s.Policy.Conceals,
		NoCompare: s.Goppi.CompareWithBefore != nil && !*s.Goppi.CompareWithBefore, Timeout: seconds(s.Goppi.CheckTimeout),
	}
}

func seconds(n float64) time.Duration {
	const longest = 7 * 24 * 3600
	return time.Duration(min(max(n, 0), longest) * float64(time.Second))
}

// UsersChecks returns the checks that must pass, those that must get no worse,
// and those of the settings. One that cannot fail is an error.
func UsersChecks(s *guard.Setup, outright, noWorse []string) (checks []Check, _ error) {
	var all []settings.Check
	for i, command := range slices.Concat(outright, noWorse) {
		all = append(all, settings.Check{Command: command, NoWorse: i >= len(outright)})
	}
	known := map[string]bool{}
	for _, c := range append(all, s.Goppi.Checks...) {
		if why := testrun.Hollow(c.Command); why != "" {
			return nil, fmt.Errorf("the check `%s` cannot fail: %s", c.Command, why)
		}
		if !known[c.Command] {
			checks = append(checks, Check{Command: c.Command, By: receipt.User, NoWorse: c.NoWorse, Timeout: seconds(c.Timeout)})
		}
		known[c.Command] = true
	}
	return checks, nil
}
