package settings

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"goppi/internal/base/codec"
	"goppi/internal/base/git"
	"goppi/internal/base/text"
)

const maxFileSize = 2 << 20

// A Scope is a kind of layer. The later in this list, the stronger.
type Scope string

// The scopes.
const (
	User    Scope = "user"
	Project Scope = "project"
	Local   Scope = "local"
	Flag    Scope = "flag"
	Managed Scope = "managed"
)

func (s Scope) ofRepository() bool { return s == Project || s == Local }

// Options say where settings come from.
type Options struct {
	Folders Folders
	Root    string   // the folder that goppi starts in, with links resolved
	Flag    string   // --settings: a file's path, or JSON
	Sources []string // which of user, project and local to read; nil for all
	Trust   bool     // for this run
	// Copy stands in for Root as the home of the project's configuration. It is
	// of a commit that the user named, and so is trusted.
	Copy string
}

// Reads reports whether a scope's files are read.
func (o Options) Reads(scope Scope) bool {
	return o.Sources == nil || slices.Contains(o.Sources, string(scope))
}

// A Layer is one file, or the flag's text.
type Layer struct {
	Scope Scope
	Path  string
	Name  string // for messages
	// Anchor is the folder that the layer's relative paths start from.
	Anchor string
	Found  bool
	// Settings are the layer's own, without what it may not set.
	Settings

	content string
	piped   bool // so it can be read only once
	values  object
}

// A Problem is something in the settings that will not take effect as written.
type Problem struct {
	Where, What string
	Gravity     Gravity
}

func (p Problem) String() string { return p.Where + ": " + p.What }

// A Gravity says what follows from a Problem.
type Gravity int

// The gravities.
const (
	Remark  Gravity = iota // only goppi doctor mentions it
	Warning                // every run does
	Fatal                  // a safeguard might be lost, so goppi stops
)

// Loaded is the settings at one moment.
type Loaded struct {
	Settings
	Layers   []*Layer // the weakest first
	Problems []Problem
	// NeedsTrust names what the project would run or redirect if it were trusted.
	NeedsTrust []string

	options Options
	seen    map[string]stamp // shared with the later versions that Reread makes
}

// Load reads every layer. It does not fail: see Problems.
func Load(o Options) *Loaded {
	l := &Loaded{options: o, Layers: o.layers(), seen: map[string]stamp{}}
	for _, layer := range l.Layers {
		l.read(layer)
	}
	l.combine()
	return l
}

func (l *Loaded) combine() {
	merged := object{}
	for _, layer := range l.Layers {
		if !layer.Found {
			continue
		}
		var err error
		if layer.values, err = parse(layer.content); err != nil {
			l.lose(layer, err)
			continue
		}
		l.check(layer)
		l.restrict(layer, merged)
		_ = codec.Decode(codec.Encode(layer.values), &layer.Settings) // check has left only what fits
		merge(merged, layer.values)
	}
	delete(merged, "hooks")
	_ = codec.Decode(codec.Encode(merged), &l.Settings)
}

// Any reports whether a test holds for some layer. It is for locks, which no
// stronger layer can undo.
func (l *Loaded) Any(test func(*Layer) bool) bool { return slices.ContainsFunc(l.Layers, test) }

func (l *Loaded) report(layer *Layer, gravity Gravity, format string, args ...any) {
	l.Problems = append(l.Problems, Problem{layer.Name, fmt.Sprintf(format, args...), gravity})
}

func (o Options) layers() []*Layer {
	var layers []*Layer
	add := func(scope Scope, path, anchor string) {
		known := slices.ContainsFunc(layers, func(l *Layer) bool { return l.Path == path })
		if !known && (scope == Flag || scope == Managed || o.Reads(scope)) {
			layers = append(layers, &Layer{Scope: scope, Path: path, Name: path, Anchor: anchor})
		}
	}
	userFile := filepath.Join(o.Folders.Claude, "settings.json")
	add(User, userFile, o.Folders.Claude)
	add(User, o.UserFile(), o.Folders.Config)
	if !sameFile(o.ProjectFile(), userFile) { // as it is in the home folder
		add(Project, o.ProjectFile(), o.Root)
	}
	if o.Copy == "" {
		add(Local, filepath.Join(o.Root, ".claude", "settings.local.json"), o.Root)
		add(Local, o.LocalFile(), o.Root)
	}
	if strings.HasPrefix(strings.TrimSpace(o.Flag), "{") {
		layers = append(layers, &Layer{Scope: Flag, Name: "--settings", Anchor: o.Root, Found: true, content: o.Flag})
	} else if o.Flag != "" {
		path := o.Folders.Abs(o.Flag, o.Root)
		layers = append(layers, &Layer{Scope: Flag, Path: path, Name: path, Anchor: filepath.Dir(path)})
	}
	add(Managed, filepath.Join(o.Folders.Managed, "managed-settings.json"), o.Root)
	for _, path := range o.dropIns() {
		add(Managed, path, o.Root)
	}
	return layers
}

func (o Options) dropIns() (paths []string) {
	folder := filepath.Join(o.Folders.Managed, "managed-settings.d")
	entries, _ := os.ReadDir(folder) // usually there is none
	for _, entry := range entries {
		if name := entry.Name(); strings.HasSuffix(name, ".json") && !strings.HasPrefix(name, ".") {
			paths = append(paths, filepath.Join(folder, name))
		}
	}
	return paths
}

// ConfigRoot returns the folder that holds the project's configuration.
func (o Options) ConfigRoot() string {
	if o.Copy != "" {
		return o.Copy
	}
	return o.Root
}

// UserFile returns goppi's own file of user settings.
func (o Options) UserFile() string { return filepath.Join(o.Folders.Config, "settings.json") }

// ProjectFile returns the file that a team shares.
func (o Options) ProjectFile() string {
	return filepath.Join(o.ConfigRoot(), ".claude", "settings.json")
}

// LocalFile returns the user's own file for this project, which all of a
// repository's folders and worktrees share.
func (o Options) LocalFile() string {
	folder := o.Root
	if repo, ok := git.Find(o.Root); ok {
		if main := repo.Main(); main.Root != o.Folders.Home && ownedByUser(main.Root, main.Dir, filepath.Join(main.Root, ".claude")) {
			folder = main.Root
		}
	}
	return filepath.Join(folder, ".claude", "settings.local.json")
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return a == b || errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

func (l *Loaded) read(layer *Layer) {
	if layer.Path == "" {
		return
	}
	l.seen[layer.Path] = stampOf(layer.Path)
	var err error
	// The flag may name a pipe. A project may not: it would never end.
	if special := l.seen[layer.Path].special; special && layer.Scope != Flag {
		err = errors.New("it is not a regular file")
	} else {
		layer.piped = special
		layer.content, err = text.ReadFile(layer.Path, maxFileSize)
	}
	if layer.Scope != Flag && (errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)) {
		return
	}
	if layer.Found = true; err != nil {
		layer.content = ""
		l.lose(layer, err)
	}
}

func (l *Loaded) lose(layer *Layer, err error) {
	l.report(layer, Fatal, "%v; goppi does not go on without it, since it may hold deny rules", err)
}

// merge lays a stronger layer over into: objects key by key, lists joined.
func merge(into, layer object) {
	for key, value := range layer {
		switch value := value.(type) {
		case nil:
			continue
		case object:
			before, ok := into[key].(object)
			if !ok {
				before = object{}
			}
			merge(before, value)
			into[key] = before
			continue
		case []any:
			// The order and the absences in these two mean something.
			if before, ok := into[key].([]any); ok && key != "fallbackModel" && key != "efforts" {
				into[key] = slices.Concat(before, value)
				continue
			}
		}
		into[key] = value
	}
}
