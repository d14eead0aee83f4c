package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/pflag"

	"goppi/internal/config/settings"
	"goppi/internal/guard"
	"goppi/internal/guard/permission"
)

// sourceFlags say where settings and rights come from. Every command that
// reads settings takes them, so that all see the same.
type sourceFlags struct {
	set *pflag.FlagSet

	settings, sources, configFrom string
	trust                         bool
	mode                          string
	skipPermissions               bool
	allowed, denied, addDirs      []string
}

func (f *sourceFlags) declare(set *pflag.FlagSet) {
	f.set = set
	set.SortFlags = false
	set.StringVar(&f.mode, "permission-mode", "", "`mode`: default, acceptEdits, plan, auto, dontAsk or bypassPermissions")
	set.BoolVar(&f.skipPermissions, "dangerously-skip-permissions", false, "the same as --permission-mode bypassPermissions")
	set.StringArrayVar(&f.allowed, "allowedTools", nil, "`rules...` for what runs without asking")
	set.StringArrayVar(&f.denied, "disallowedTools", nil, "`rules...` for what never runs")
	set.StringArrayVar(&f.addDirs, "add-dir", nil, "further `folders...` to work in")
	set.StringVar(&f.settings, "settings", "", "further settings: a `file`, or JSON")
	set.StringVar(&f.sources, "setting-sources", "", "read only these `sources`, with commas: user, project, local")
	set.BoolVar(&f.trust, "trust", false, "trust this folder's settings for one run")
	set.StringVar(&f.configFrom, "config-from", "", "take the project's settings, hooks and instructions from this `commit`")
}

// locate returns the project's folder and the user's.
func locate(p Process) (o settings.Options, err error) {
	if o.Root, err = os.Getwd(); err == nil {
		o.Root, err = filepath.EvalSymlinks(o.Root)
	}
	if err != nil {
		return o, fmt.Errorf("the current folder: %w", err)
	}
	o.Folders, err = settings.FindFolders(p.Env)
	return o, err
}

// load reads the settings. What is wrong with them is in the result.
func (f *sourceFlags) load(ctx context.Context, p Process) (*guard.Setup, error) {
	o := guard.Options{Env: p.Env, Allow: splitTools(f.allowed), Deny: splitTools(f.denied), AddDirs: f.addDirs}
	var err error
	if o.Settings, err = locate(p); err != nil {
		return nil, err
	}
	o.Settings.Flag, o.Settings.Trust = f.settings, f.trust
	if f.set.Changed("setting-sources") {
		o.Settings.Sources = splitTools([]string{f.sources})
	}
	for _, source := range o.Settings.Sources {
		if !slices.Contains([]settings.Scope{settings.User, settings.Project, settings.Local}, settings.Scope(source)) {
			return nil, fmt.Errorf("--setting-sources %q: want user, project or local", source)
		}
	}
	if f.set.Changed("config-from") { // an empty one, from an unset variable, must not mean the checkout
		if o.Settings.Copy, err = o.Settings.CopyCommit(ctx, f.configFrom, p.Env.List()); err != nil {
			return nil, fmt.Errorf("--config-from: %w", err)
		}
	}
	if f.skipPermissions {
		o.Mode = permission.Bypass
	} else if f.mode != "" {
		if o.Mode, err = permission.ParseMode(f.mode); err != nil {
			return nil, err
		}
	}
	return guard.Load(o), nil
}
