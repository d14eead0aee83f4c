package cli

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"goppi/internal/config/settings"
	"goppi/internal/guard/permission"
	"goppi/internal/tool"
)

func policy(p Process, f *flags, s settings.Permissions, root, home string) (*permission.Policy, error) {
	mode, err := permission.ParseMode(cmp.Or(f.mode, s.DefaultMode))
	if err != nil && f.mode != "" {
		return nil, err
	} else if err != nil {
		p.warn(err.Error() + "; using default")
		mode = permission.Default
	}
	if f.skipPermissions {
		mode = permission.Bypass
	}
	policy := &permission.Policy{
		Mode: mode, Dirs: []string{root},
		Allow: slices.Concat(s.Allow, splitTools(f.allowed)), Ask: s.Ask, Deny: slices.Concat(s.Deny, splitTools(f.denied)),
	}
	// Only whole tools can be named. A narrower rule must never allow more than
	// it says, so an allow grants nothing and a restriction covers its whole tool.
	for _, rule := range slices.Concat(policy.Deny, policy.Ask) {
		if name, scope, scoped := strings.Cut(rule, "("); scoped && scope != "*)" {
			policy.Ask = append(policy.Ask, name)
			p.warn(fmt.Sprintf("only rules for whole tools are understood, so %s holds back every use of %s", rule, name))
		}
	}
	workspace := tool.NewWorkspace(root, home)
	for i, dir := range slices.Concat(f.addDirs, s.AdditionalDirectories) {
		resolved := permission.Resolve(workspace.Abs(dir))
		if info, err := os.Stat(resolved); err == nil && info.IsDir() {
			policy.Dirs = append(policy.Dirs, resolved)
		} else if i < len(f.addDirs) {
			return nil, fmt.Errorf("--add-dir: %q is not a folder", dir)
		} else {
			p.warn(fmt.Sprintf("permissions.additionalDirectories: %q is not a folder", dir))
		}
	}
	return policy, nil
}
