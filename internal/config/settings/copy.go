package settings

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"goppi/internal/base/git"
)

// CopyCommit checks a commit out into goppi's data folder, and returns the place
// in that copy that matches Root. All of it is copied, since hooks may run any
// script in it.
func (o Options) CopyCommit(ctx context.Context, ref string, environ []string) (string, error) {
	repo, ok := git.Find(o.Root)
	if !ok {
		return "", errors.New("this folder is not in a git repository")
	}
	commit, err := git.Run(ctx, repo.Root, environ, "rev-parse", "--verify", "--end-of-options", ref+"^{commit}")
	if err != nil {
		return "", fmt.Errorf("%q names no commit here; fetch it first (%w)", ref, err)
	}
	top := filepath.Join(o.Folders.Data, "commits", strings.TrimSpace(commit))
	if err := checkOut(ctx, repo, strings.TrimSpace(commit), top, environ); err != nil {
		return "", err
	}
	place := filepath.Join(top, strings.TrimPrefix(o.Root, repo.Root))
	return place, os.MkdirAll(place, 0o700)
}

// checkOut makes a folder equal to a commit, whatever an earlier run's hooks did
// to it. The index is kept, so files that are right stay as they are for other runs.
func checkOut(ctx context.Context, repo git.Repo, commit, to string, environ []string) (err error) {
	if err := os.MkdirAll(to, 0o700); err != nil {
		return err
	}
	lock := flock.New(to + ".lock")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, lock.Close()) }()
	_ = os.Remove(to + ".index.lock") // of a git that was killed
	environ = append(slices.Clip(environ), "GIT_INDEX_FILE="+to+".index", "GIT_DIR="+repo.Dir, "GIT_WORK_TREE="+to, "GIT_LFS_SKIP_SMUDGE=1")
	if _, err := git.Run(ctx, to, environ, "read-tree", "--reset", "-u", "--no-sparse-checkout", "--no-recurse-submodules", commit); err != nil {
		return err
	}
	_, err = git.Run(ctx, to, environ, "clean", "-ffdxq")
	return err
}
