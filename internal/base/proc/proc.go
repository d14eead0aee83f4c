// Package proc starts commands apart from goppi's terminal, and ends them with
// everything that they started.
package proc

import (
	"bytes"
	"slices"
	"syscall"
	"time"
)

// A Family is a command and its descendants: a Unix session. A process group
// would not do, since programs such as timeout start one of their own. A daemon
// that starts its own session has left on purpose, and is left alone.
type Family struct {
	ID   int    `json:"pid"`
	Born int64  `json:"born,omitzero"`  // when the leader started, in the system's own unit
	Boot string `json:"boot,omitempty"` // which start of the system that was in
}

// FamilyOf returns the family of a command that was started with Detach.
func FamilyOf(pid int) Family {
	born, _ := inspect(pid)
	return Family{ID: pid, Born: born, Boot: bootID()}
}

// members returns the processes of the family that still run.
func (f Family) members() []int {
	if born, _ := inspect(f.ID); f.ID <= 1 || born != 0 && born != f.Born {
		return nil // the number has gone to a stranger
	}
	return slices.DeleteFunc(inSession(f.ID), func(pid int) bool {
		_, running := inspect(pid)
		return !running
	})
}

// Runs reports whether any member is still running.
func (f Family) Runs() bool { return len(f.members()) > 0 }

// Survives reports whether a family that an earlier goppi started still runs.
// With its leader gone, its number alone proves nothing. A member must have
// marker, a NAME=value pair, in its environment or, since servers write their
// title over that, have started too soon for the number to have come round again.
func (f Family) Survives(marker string) bool {
	const soon = 15 * 60 * unitsPerSecond
	return f.Boot == bootID() && slices.ContainsFunc(f.members(), func(pid int) bool {
		born, _ := inspect(pid)
		return born >= f.Born && born < f.Born+soon || bytes.Contains(environment(pid), []byte(marker+"\x00"))
	})
}

// End asks the family to stop, and kills what is left after grace.
func (f Family) End(grace time.Duration) {
	f.signal(f.members(), syscall.SIGTERM)
	// Only a parent can wait for a process, so this has to poll.
	const step, killRounds = 2 * time.Millisecond, 10
	for deadline := time.Now().Add(grace); time.Now().Before(deadline); time.Sleep(max(step, grace/50)) {
		if len(f.members()) == 0 {
			return
		}
	}
	for range killRounds { // a member may fork between the listing and the signal
		members := f.members()
		if len(members) == 0 {
			return
		}
		f.signal(members, syscall.SIGKILL)
		time.Sleep(step)
	}
}

// LeaderRuns reports whether the command itself is still running.
func (f Family) LeaderRuns() bool {
	_, running := inspect(f.ID)
	return running
}
