package file

import (
	"context"
	"sync"
)

// locks holds a channel for each file that is being changed, by any session in
// the process. It is closed and removed when the change is over.
var locks sync.Map

// lock waits for the sole right to change the file at realPath.
func lock(ctx context.Context, realPath string) (unlock func(), err error) {
	mine := make(chan struct{})
	for ctx.Err() == nil {
		theirs, taken := locks.LoadOrStore(realPath, mine)
		if !taken {
			return func() {
				locks.Delete(realPath)
				close(mine)
			}, nil
		}
		select {
		case <-theirs.(chan struct{}):
		case <-ctx.Done():
		}
	}
	return nil, ctx.Err()
}
