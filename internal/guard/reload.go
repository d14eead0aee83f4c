package guard

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"goppi/internal/config/settings"
	"goppi/internal/guard/hook"
)

// Refresh takes in changes to the settings and to watched files, and reports
// whether the settings changed. Looking before each use costs a few stats, and
// unlike a watcher it cannot be late.
func (g *Guard) Refresh(ctx context.Context) bool {
	g.reloading.Lock()
	defer g.reloading.Unlock()
	g.checkWatched(ctx)
	// Each file is taken in by itself, so that none can hold another back.
	accepted := slices.DeleteFunc(g.Setup().Changed(), func(l *settings.Layer) bool { return !g.accepts(ctx, l) })
	changed := false
	for _, l := range accepted {
		changed = g.reload(l.Path, g.Setup().grants) || changed
	}
	return changed
}

// accepts puts the change of a file to the hooks.
func (g *Guard) accepts(ctx context.Context, l *settings.Layer) bool {
	if info, err := os.Stat(l.Path); err == nil && info.Size() == 0 {
		return false // an editor is in the middle of saving
	}
	source := string(l.Scope) + "_settings"
	if l.Scope == settings.Managed {
		source = "policy_settings"
	}
	o := g.hooks.Fire(ctx, hook.Event{Name: hook.ConfigChange, Subject: source, Input: map[string]any{"source": source, "file_path": l.Path}})
	if g.pass(o); (o.Block || ctx.Err() != nil) && l.Scope != settings.Managed {
		g.host.Notify(fmt.Sprintf("the change to %s is not applied: %s", l.Path, o.Reason))
		return false
	}
	return true
}

// reload reads one file again, or none if path is empty. It keeps the old
// settings if the new ones could not have started a session.
func (g *Guard) reload(path string, with grants) bool {
	old := g.Setup()
	fresh := build(old.Options, old.Reread(path), with)
	if err := fresh.Err(); err != nil {
		g.host.Notify("the earlier settings stay in force: " + err.Error())
		return false
	}
	for _, warning := range fresh.Warnings() {
		if !slices.Contains(old.Warnings(), warning) {
			g.host.Notify(warning)
		}
	}
	g.adopt(fresh)
	g.watchNamedFiles()
	return true
}

type watchedFile struct {
	exists         bool
	size, modified int64
}

func look(path string) watchedFile {
	info, err := os.Stat(path)
	if err != nil {
		return watchedFile{}
	}
	return watchedFile{true, info.Size(), info.ModTime().UnixNano()}
}

// watchNamedFiles watches the files that the matchers of FileChanged name.
func (g *Guard) watchNamedFiles() {
	for _, h := range g.Setup().HookSet.Handlers {
		if h.Event == hook.FileChanged && h.Matcher.Text != "" {
			g.addWatched(strings.Split(strings.ReplaceAll(h.Matcher.Text, `\.`, "."), "|"))
		}
	}
}

func (g *Guard) watch(paths []string) {
	if len(paths) > 0 {
		g.reloading.Lock()
		defer g.reloading.Unlock()
		g.addWatched(paths)
	}
}

func (g *Guard) addWatched(paths []string) {
	o := g.Setup().Options.Settings
	for _, path := range paths {
		path = o.Folders.Abs(strings.TrimSpace(path), o.Root)
		if _, known := g.watched[path]; !known {
			g.watched[path] = look(path)
		}
	}
}

func (g *Guard) checkWatched(ctx context.Context) {
	for _, path := range slices.Sorted(maps.Keys(g.watched)) {
		before, now, event := g.watched[path], look(path), "change"
		switch g.watched[path] = now; {
		case now == before:
			continue
		case !before.exists:
			event = "add"
		case !now.exists:
			event = "unlink"
		}
		o := g.hooks.Fire(ctx, hook.Event{Name: hook.FileChanged, Subject: filepath.Base(path), Input: map[string]any{"file_path": path, "event": event}})
		g.pass(o)
		g.addWatched(o.WatchPaths)
	}
}
