package session

import (
	"path/filepath"

	"goppi/internal/base/codec"
	"goppi/internal/config/settings"
	"goppi/internal/guard"
	"goppi/internal/model/provider"
	"goppi/internal/model/retry"
	"goppi/internal/store/journal"
)

// Config is everything that a session is opened with.
type Config struct {
	// Setup holds the project's folder, the settings and the rights.
	Setup *guard.Setup

	// Which session: a new one, the project's latest, or one by its id or name.
	Continue bool
	Resume   string
	Fork     bool   // go on in a copy
	ID       string // for a new session or a fork; made up if empty
	Name     string
	Unsaved  bool // write no journal

	// The model is Model, else the one that the session last used, else DefaultModel.
	Model, DefaultModel string
	DefaultIsClaudes    bool // it comes from a key that Claude Code reads too
	Fallbacks           []string
	Resolver            *provider.Resolver
	Request             retry.Options

	// SystemPrompt replaces goppi's, and AddedPrompt follows it. A resumed
	// session keeps what it had unless they are set.
	SystemPrompt, AddedPrompt *string
	Tools                     []string  // nil for all
	OutputLimit               int       // bytes of a result that the model is sent whole
	OutputSchema              codec.Raw // asks for structured output

	Room   Room
	Gating Gating
	// MustBeThePerson, if set, fails if goppi was started by an agent, which may not use command.
	MustBeThePerson func(command string) error

	SetupTrigger string // fires the Setup hooks: "init" or "maintenance"
	MaxTurns     int
	MaxBudget    float64 // US dollars
}

// Store returns the place of all journals under a data folder.
func Store(dataDir string) journal.Store { return journal.Store(filepath.Join(dataDir, "projects")) }

func (c Config) outputsDir(id string) string { return filepath.Join(c.folders().Data, "outputs", id) }

func (c Config) root() string { return c.Setup.Options.Settings.Root }

func (c Config) folders() settings.Folders { return c.Setup.Options.Settings.Folders }
