package sandbox

import (
	"context"
	"slices"
	"strings"

	"goppi/internal/base/git"
	"goppi/internal/base/realpath"
)

// explainTracked tells the model, once, of hidden files that git tracks. Git
// takes them for changed, and its errors do not say why. It needs s.entering.
func (s *Sandbox) explainTracked(ctx context.Context) {
	const most = 5
	if len(s.site.Workspace) == 0 || len(s.found.denyRead) == 0 {
		return
	}
	repo, ok := git.Find(resolve(s.site.Workspace[0]))
	paths := slices.DeleteFunc(sorted(slices.Clone(s.found.denyRead)), func(path string) bool {
		return !ok || !realpath.Within(path, repo.Root) || s.layout.access(path) != hidden || !readEntry(path).exists()
	})
	if len(paths) == 0 || slices.Equal(paths, s.explained) {
		return
	}
	s.explained = paths
	if tracked, _ := repo.ListFiles(ctx, "--cached", paths...); len(tracked) > 0 { // it is only advice
		s.mu.Lock()
		defer s.mu.Unlock()
		s.tell(trackedNews(strings.Join(tracked[:min(len(tracked), most)], ", ")))
	}
}
