package guard

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"sync"
	"sync/atomic"

	"goppi/internal/base/env"
	"goppi/internal/guard/classifier"
	"goppi/internal/guard/hook"
	"goppi/internal/guard/permission"
	"goppi/internal/guard/sandbox"
	"goppi/internal/model"
)

// A Host is what a Guard needs from its session. Its functions must be safe
// for concurrent use.
type Host struct {
	// Readable are folders outside the project that hold the session's own output.
	Readable []string
	Memory   string // the folder of the model's notes, or ""
	EnvFile  string
	Cwd      func() string
	// Facts returns what every hook is told of the session.
	Facts func() map[string]any
	// Scrub returns the environment for programs that the session starts.
	Scrub func(env.Vars) env.Vars

	// Ask sends a request without tools to a model, or the small one if name is empty.
	Ask func(ctx context.Context, name string, req model.Request) (string, error)
	// Deeds returns the person's messages and the agent's calls, from the journal.
	Deeds        func() []classifier.Deed
	Instructions func() string

	Notify func(string) // the person
	Tell   func(string) // the model, before its next request
}

// A Guard watches over one session. It is safe for concurrent use.
type Guard struct {
	Sandbox *sandbox.Sandbox

	host      Host
	current   atomic.Pointer[state]
	hooks     hook.Engine
	available func() error // the sandbox

	reloading sync.Mutex
	watched   map[string]watchedFile
	auto      autoMode
}

// state is a Setup, and what is worked out from it when first needed.
type state struct {
	*Setup
	childEnv func() env.Vars
	profile  func() sandbox.Profile
}

// New returns the guard of a session. It fails if a sandbox was asked for and cannot start.
func New(s *Setup, host Host) (*Guard, error) {
	g := &Guard{host: host, watched: map[string]watchedFile{}}
	s.grants.readable, s.Policy.Readable = host.Readable, host.Readable
	s.grants.memory, s.Policy.Memory = host.Memory, host.Memory
	g.adopt(s)
	g.available = sync.OnceValue(func() error { return sandbox.Available(g.Env()) })
	if _, required := s.WantsSandbox(); required && g.available() != nil {
		return nil, fmt.Errorf("sandbox.enabled is set, but the sandbox cannot start: %w", g.available())
	}
	o := s.Options.Settings
	g.Sandbox = sandbox.New(sandbox.Config{
		Env: g.Env(), CacheDir: s.CacheDir(),
		Profile: func() sandbox.Profile { return g.current.Load().profile() },
	})
	g.hooks = hook.Engine{
		Dir: o.ConfigRoot(), EnvFile: host.EnvFile, Env: g.Env, Common: g.facts,
		Hooks: func() *hook.Set { return &g.Setup().HookSet },
		Later: g.pass,
		Ask: func(ctx context.Context, name, question string) (string, error) {
			return host.Ask(ctx, name, model.Request{Messages: []*model.Message{{Role: model.User, Content: model.Content{model.Text(question)}}}})
		},
	}
	g.watchNamedFiles()
	return g, nil
}

// CacheDir is a folder of the project's own that confined commands can write in too.
func (s *Setup) CacheDir() string {
	o := s.Options.Settings
	return filepath.Join(o.Folders.Cache, "sandbox", fmt.Sprintf("%x", sha256.Sum256([]byte(o.TrustedFolder())))[:16])
}

// TreesDir holds the gate's snapshots. The sandbox hides it, as they may hold files that it hides.
func (s *Setup) TreesDir() string { return filepath.Join(s.Options.Settings.Folders.Data, "trees") }

func (g *Guard) adopt(s *Setup) {
	g.current.Store(&state{Setup: s, childEnv: sync.OnceValue(func() env.Vars { return g.host.Scrub(s.Vars) }), profile: sync.OnceValue(s.profile)})
}

// Setup returns the settings that are in force.
func (g *Guard) Setup() *Setup { return g.current.Load().Setup }

// Env returns the environment for programs that the session starts.
func (g *Guard) Env() env.Vars { return g.current.Load().childEnv() }

// Inside reports whether a path is in a working folder.
func (g *Guard) Inside(path string) bool { return g.Setup().Policy.Inside(path) }

// Conceals reports whether searches must leave a path out.
func (g *Guard) Conceals(path string) bool { return g.Setup().Policy.Conceals(path) }

// Inspect returns the effects of a shell command.
func (g *Guard) Inspect(command, dir string, optOut bool) permission.Effects {
	return g.Setup().Inspect(command, dir, optOut, g.available)
}

// BeginTurn is for when the person has spoken.
func (g *Guard) BeginTurn() {
	g.auto.resume()
	g.Sandbox.Rescan()
}

// Close ends background hooks and the sandbox.
func (g *Guard) Close() {
	g.hooks.Close()
	g.Sandbox.Close()
}

func (g *Guard) facts() map[string]any {
	facts := g.host.Facts()
	facts["cwd"], facts["permission_mode"] = g.host.Cwd(), g.Setup().Policy.Mode
	return facts
}

// Listens reports whether any hook waits for an event.
func (g *Guard) Listens(event string) bool { return g.hooks.Has(event) }

// Fire runs an event's hooks, and passes on what they have to say to the person
// and the model. What they decide is for the caller.
func (g *Guard) Fire(ctx context.Context, e hook.Event) hook.Outcome {
	o := g.hooks.Fire(ctx, e)
	if e.Name == hook.UserPromptSubmit && (o.Block || o.Halt != "") {
		o.Context = nil // it would be about a prompt that the model never sees
	}
	g.watch(o.WatchPaths)
	g.pass(o)
	return o
}

func (g *Guard) pass(o hook.Outcome) {
	for _, notice := range o.Notices {
		g.host.Notify(notice)
	}
	for _, text := range o.Context {
		g.host.Tell("From a hook: " + text)
	}
	g.auto.note(o.ClassifierContext)
}

// Tell passes a hook's words to the model, before its next request.
func (g *Guard) Tell(text string) { g.host.Tell(text) }
