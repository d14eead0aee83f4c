package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

// roundInterval bounds how long a forbidden file can exist while its command goes on.
const roundInterval = 100 * time.Millisecond

// A patrol makes up for what mounts cannot do, which is to protect a link or a
// path that does not exist. A missing folder gets an empty stand-in, which git
// does not see. A stand-in for a file would be litter, so files are watched.
type patrol struct {
	watches []watch
	exposed bool // a confined process may have run since the last round
	excused int
	next    *time.Timer

	standIns []string
	// claims are shared locks on the protected folders. Removing a stand-in would
	// unmount it in every sandbox, so that is left alone while another has a claim.
	claims map[string]*flock.Flock
}

// reserve makes stand-ins, and reports whether that changed the disk.
func (p *patrol) reserve(l *layout) (changed bool) {
	if !l.site.mounts {
		return false
	}
	if p.claims == nil {
		p.claims = map[string]*flock.Flock{}
	}
	for _, dir := range sorted(l.folders) {
		if !l.inWritableFolder(dir) {
			continue
		}
		if !l.disk.at(dir).exists() && os.Mkdir(dir, 0o777) == nil { // else it is watched
			p.watches = slices.DeleteFunc(p.watches, func(w watch) bool { return w.path() == dir })
			p.standIns, changed = append(p.standIns, dir), true
			p.release(dir)
		}
		if p.claims[dir] == nil && readEntry(dir).isDir() {
			p.claims[dir] = flock.New(dir, flock.SetFlag(os.O_RDONLY))
			_, _ = p.claims[dir].TryRLock() // without it, the next command still notices a removal
		}
	}
	return changed
}

func (p *patrol) release(dir string) {
	if claim := p.claims[dir]; claim != nil {
		_ = claim.Close()
		delete(p.claims, dir)
	}
}

func (p *patrol) end() {
	for _, dir := range p.standIns {
		if claim := p.claims[dir]; claim != nil && readEntry(dir).isDir() {
			if alone, _ := claim.TryLock(); alone {
				_ = os.Remove(dir) // if it is still empty
			}
		}
	}
	for dir := range p.claims {
		p.release(dir)
	}
	if p.next != nil {
		p.next.Stop()
	}
	*p = patrol{}
}

// beginPatrol notes that a confined process is about to run.
func (s *Sandbox) beginPatrol() {
	s.patrol.exposed = true
	if s.patrol.next == nil {
		s.patrol.next = time.AfterFunc(roundInterval, func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.patrol.next = nil
			if s.patrol.exposed {
				s.makeRound()
			}
		})
	}
}

// makeRound closes the earlier cells that have emptied, and checks the watches.
// A change is undone if a confined process can have made it, and else accepted.
func (s *Sandbox) makeRound() {
	busy := false
	s.cells = slices.DeleteFunc(s.cells, func(c *Cell) bool {
		if c.busy() {
			busy = true
		} else if c != s.current {
			c.close()
			return true
		}
		return false
	})
	suspect := s.patrol.exposed && s.patrol.excused == 0
	s.patrol.watches = slices.DeleteFunc(slices.Clone(s.patrol.watches), func(w watch) bool {
		intruder := w.intruder()
		if intruder != "" && suspect {
			movedTo, err := w.restore(intruder)
			s.tell(restoredNews(filepath.Join(w.dir, intruder), movedTo, err))
		}
		return intruder != "" && !suspect
	})
	if s.patrol.exposed = false; busy {
		s.beginPatrol()
	}
}

// Excuse is for an approved change from outside the sandbox, such as Write or
// an unconfined "git init". Until end is called, a protected file that appears
// is not taken for the work of a confined process in the background.
func (s *Sandbox) Excuse() (end func()) {
	round := func(excuses int) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.makeRound()
		s.patrol.excused += excuses
	}
	round(+1)
	return sync.OnceFunc(func() { round(-1) })
}
