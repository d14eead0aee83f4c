// Package env holds a set of environment variables as a value, so that settings
// can add to it, and sessions can differ, without touching the process's own.
package env

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Vars maps names to values. An empty value counts as unset.
type Vars map[string]string

// Parse reads a list in the form of os.Environ.
func Parse(environ []string) Vars {
	vars := make(Vars, len(environ))
	for _, pair := range environ {
		if name, value, ok := strings.Cut(pair, "="); ok {
			vars[name] = value
		}
	}
	return vars
}

// With returns a copy of v in which more takes precedence.
func (v Vars) With(more map[string]string) Vars {
	merged := make(Vars, len(v)+len(more))
	maps.Copy(merged, v)
	maps.Copy(merged, more)
	return merged
}

// List returns v in the form of os.Environ.
func (v Vars) List() []string {
	list := make([]string, 0, len(v))
	for name, value := range v {
		list = append(list, name+"="+value)
	}
	slices.Sort(list)
	return list
}

// First returns the first of the named variables that is set.
func (v Vars) First(names ...string) (name, value string) {
	for _, name := range names {
		if value := strings.TrimSpace(v[name]); value != "" {
			return name, value
		}
	}
	return "", ""
}

// On reports whether a switch is turned on.
func (v Vars) On(name string) bool {
	return slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(strings.TrimSpace(v[name])))
}

// Count stores the variable's value, a whole number, in n if it is set.
func (v Vars) Count(name string, n *int) error {
	_, value := v.First(name)
	if value == "" {
		return nil
	}
	parsed, err := strconv.ParseInt(value, 10, 32)
	if err != nil || parsed < 0 {
		return fmt.Errorf("%s=%q: want a whole number from 0 to 2147483647", name, value)
	}
	*n = int(parsed)
	return nil
}

// Millis stores the variable's value, in milliseconds, in d if it is above zero.
func (v Vars) Millis(name string, d *time.Duration) error {
	ms := 0
	err := v.Count(name, &ms)
	if ms > 0 {
		*d = time.Duration(ms) * time.Millisecond
	}
	return err
}
