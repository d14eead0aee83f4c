package tree

import (
	"bytes"
	"crypto/sha256"
	"encoding/gob"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"goppi/internal/base/atomicfile"
)

// settling is how long after a change a file's times may fail to show the next one.
// The coarsest file systems count in two seconds.
const settling = 2100 * time.Millisecond

// A memo is the last snapshot, kept so that files that have not changed are not read again.
type memo struct {
	ID    ID
	Files map[string]entry
}

type entry struct {
	Mode, Object string
	Stamp        stamp // zero if the file must be read again
}

// A stamp holds the change time too, which no program can set back.
type stamp struct {
	Size, Modified, Changed int64
	Inode                   uint64
	Mode                    fs.FileMode
}

func stampOf(info fs.FileInfo) stamp {
	changed, inode := changeTime(info)
	return stamp{info.Size(), info.ModTime().UnixNano(), changed, inode, info.Mode()}
}

// memoFile is named after top, as worktrees of a project may share a store.
func (s *Store) memoFile() string {
	sum := sha256.Sum256([]byte(s.Top()))
	return filepath.Join(s.dir, fmt.Sprintf("last-%x", sum[:8]))
}

func (s *Store) recall() memo {
	var m memo
	data, err := os.ReadFile(s.memoFile())
	if err != nil || gob.NewDecoder(bytes.NewReader(data)).Decode(&m) != nil || check(m.ID) != nil {
		return memo{}
	}
	return m
}

func (s *Store) remember(m memo) error {
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(m); err != nil {
		return err
	}
	return atomicfile.Write(s.memoFile(), data.Bytes(), 0o600)
}
