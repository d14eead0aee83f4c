package guard

import (
	"errors"
	"fmt"
	"slices"

	"goppi/internal/config/settings"
	"goppi/internal/guard/hook"
	"goppi/internal/guard/permission"
)

// update applies the changes to permissions that came with an approval.
func (g *Guard) update(updates []hook.Update) {
	if len(updates) == 0 {
		return
	}
	g.reloading.Lock()
	defer g.reloading.Unlock()
	s := g.Setup()
	next := s.grants
	for _, u := range updates {
		if err := s.apply(u, &next); err != nil {
			g.host.Notify(fmt.Sprintf("the permission update %s failed: %v", u.Type, err))
		}
	}
	g.reload("", next) // what was saved comes in with the next Refresh, like any change
}

func (s *Setup) apply(u hook.Update, g *grants) error {
	change, rules, err := changeOf(u)
	if err != nil {
		return err
	}
	o := s.Options.Settings
	files := map[string]string{"localSettings": o.LocalFile(), "projectSettings": o.ProjectFile(), "userSettings": o.UserFile()}
	if file := files[u.Destination]; file != "" {
		if err := o.Save(file, change); err != nil {
			return err
		}
	} else if u.Destination != "session" && u.Destination != "cliArg" {
		return fmt.Errorf("there is no destination %q", u.Destination)
	}
	// What was saved is granted too, as an untrusted folder's file would not count.
	switch u.Type {
	case "setMode":
		if g.mode, _ = permission.ParseMode(u.Mode); g.mode == permission.Bypass && s.Policy.Mode != permission.Bypass {
			g.mode = s.Policy.Mode
			return errors.New("bypassPermissions can be chosen only at the start")
		}
	case "addDirectories", "removeDirectories":
		for _, dir := range u.Directories {
			dir = permission.Resolve(o.Folders.Abs(dir, o.Root))
			if g.dirs = slices.DeleteFunc(slices.Clone(g.dirs), func(d string) bool { return d == dir }); change.Add != nil && dir != "" {
				g.dirs = append(g.dirs, dir)
			}
		}
	default:
		g.rules = slices.DeleteFunc(slices.Clone(g.rules), func(r *permission.Rule) bool {
			return r.Verdict.String() == u.Behavior && (change.Clear || slices.Contains(change.Remove, r.Text))
		})
		if change.Add != nil && (!s.ManagedRulesOnly || u.Behavior != "allow") {
			g.rules = append(g.rules, rules...)
		}
	}
	return nil
}

// changeOf returns an update as a change to a file, and the rules that it names.
func changeOf(u hook.Update) (c settings.Change, rules []*permission.Rule, err error) {
	key, items := "additionalDirectories", u.Directories
	switch u.Type {
	case "setMode":
		_, err = permission.ParseMode(u.Mode)
		return settings.Change{Key: []string{"permissions", "defaultMode"}, Value: u.Mode}, nil, err
	case "addDirectories", "removeDirectories":
	case "addRules", "replaceRules", "removeRules":
		key, items = u.Behavior, nil
		for _, r := range u.Rules {
			text := r.Tool
			if r.Content != "" {
				text += "(" + r.Content + ")"
			}
			rule, err := CheckRule(text, u.Behavior)
			if err != nil {
				return c, nil, err
			}
			items, rules = append(items, text), append(rules, rule)
		}
	default:
		return c, nil, errors.New("there is no such type")
	}
	c = settings.Change{Key: []string{"permissions", key}, Add: items, Clear: u.Type == "replaceRules"}
	if u.Type == "removeRules" || u.Type == "removeDirectories" {
		c.Add, c.Remove = nil, items
	}
	return c, rules, nil
}

// CheckRule reads a rule that is about to be granted or saved, and so must be
// right as it stands. Behavior is allow, ask or deny.
func CheckRule(text, behavior string) (*permission.Rule, error) {
	for _, v := range []permission.Verdict{permission.Allow, permission.Ask, permission.Deny} {
		if v.String() == behavior {
			rule, err := permission.ParseRule(text, v, permission.Source{Name: "this session"})
			if err != nil {
				return nil, fmt.Errorf("the rule %s: %w", text, err)
			}
			return rule, nil
		}
	}
	return nil, fmt.Errorf("%q: want allow, ask or deny", behavior)
}
