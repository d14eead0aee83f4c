package settings

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"goppi/internal/base/git"
)

// restrict takes out of a layer what its scope may not set. Weaker is
// what the layers before it come to.
func (l *Loaded) restrict(layer *Layer, weaker object) {
	if layer.Scope != Managed {
		for _, key := range []string{
			"claudeMd", "allowManagedHooksOnly", "allowManagedPermissionRulesOnly",
			"sandbox.network.allowManagedDomainsOnly", "sandbox.filesystem.allowManagedReadPathsOnly",
		} {
			l.withhold(layer, key, "only managed settings can set it")
		}
	}
	if !layer.Scope.ofRepository() {
		return
	}
	const never = "a project cannot set it"
	l.withhold(layer, "autoMode", never)
	l.withhold(layer, "autoMemoryDirectory", never)
	if layer.Scope == Project {
		l.withhold(layer, "useAutoModeDuringPlan", never)
	}
	if mode := lookUp(layer.values, "permissions", "defaultMode"); mode == "auto" || mode == "bypassPermissions" {
		l.withhold(layer, "permissions.defaultMode", never+" to that mode")
	}
	for _, name := range variables(layer) {
		if slices.Contains([]string{"HOME", "TMPDIR", "CLAUDE_CONFIG_DIR", "CLAUDE_CODE_TMPDIR"}, name) || strings.HasPrefix(name, "XDG_") {
			l.withhold(layer, "env."+name, never)
		}
	}
	l.restrictUntrusted(layer, weaker)
}

func (l *Loaded) withhold(layer *Layer, key, why string) {
	if remove(layer.values, strings.Split(key, ".")...) {
		l.report(layer, Warning, "%s is ignored: %s", key, why)
	}
}

func variables(layer *Layer) []string {
	vars, _ := layer.values["env"].(object)
	return slices.Sorted(maps.Keys(vars))
}

// restrictUntrusted sees to it that a repository neither runs code nor raises
// its own rights before the user has trusted it. It may still restrict itself.
func (l *Loaded) restrictUntrusted(layer *Layer, weaker object) {
	value := func(key string) any { return lookUp(layer.values, strings.Split(key, ".")...) }
	absent := func(key string) bool {
		switch v := value(key).(type) {
		case object:
			return len(v) == 0
		case []any:
			return len(v) == 0
		default:
			return v == nil || v == false || v == ""
		}
	}
	runs := slices.DeleteFunc([]string{"hooks", "apiKeyHelper", "goppi.providers", "goppi.models", "goppi.aliases"}, absent)
	if slices.ContainsFunc(variables(layer), func(name string) bool { return !harmlessVariable(name) }) {
		runs = append(runs, "env")
	}
	raises := slices.DeleteFunc([]string{
		"permissions.allow", "permissions.additionalDirectories", "disableAllHooks", "claudeMdExcludes", "allowedHttpHookUrls", "httpHookAllowedEnvVars",
		"sandbox.excludedCommands", "sandbox.autoAllowBashIfSandboxed", "sandbox.allowUnsandboxedCommands", "sandbox.filesystem.allowWrite",
		"sandbox.filesystem.allowRead", "sandbox.network.allowedDomains", "sandbox.network.allowUnixSockets",
		"sandbox.network.allowAllUnixSockets", "sandbox.network.allowLocalBinding", "useAutoModeDuringPlan",
		"goppi.checks", "goppi.judgeModel", "model", "fallbackModel", "goppi.model", "env.ANTHROPIC_MODEL", // a model's name says where the code is sent
	}, absent)
	if mode := value("permissions.defaultMode"); mode != nil && leniency(mode) > leniency(lookUp(weaker, "permissions", "defaultMode")) {
		raises = append(raises, "permissions.defaultMode")
	}
	if value("sandbox.enabled") == false {
		raises = append(raises, "sandbox.enabled")
	}
	if value("goppi.gate") == false {
		raises = append(raises, "goppi.gate")
	}
	confines := value("sandbox.enabled") == true
	if len(runs)+len(raises) == 0 && !confines || l.options.Trusted() {
		return
	}
	for _, key := range runs {
		remove(layer.values, strings.Split(key, ".")...)
		l.NeedsTrust = append(l.NeedsTrust, key+" in "+layer.Name)
	}
	if layer.Scope == Local && l.options.usersOwn(layer.Path) {
		return
	}
	for _, key := range raises {
		l.withhold(layer, key, `the folder is not trusted; see "goppi trust"`)
	}
	if confines { // in a sandbox that the project chose, commands must still be asked for
		layer.values["sandbox"].(object)["autoAllowBashIfSandboxed"] = false
	}
}

// leniency ranks a mode by how much can run in it.
func leniency(mode any) int {
	if mode == nil || mode == "manual" {
		mode = "default"
	}
	return slices.Index([]any{"plan", "dontAsk", "default", "acceptEdits", "auto", "bypassPermissions"}, mode)
}

func harmlessVariable(name string) bool {
	return slices.Contains([]string{
		"ANTHROPIC_MODEL", "API_TIMEOUT_MS", "BASH_DEFAULT_TIMEOUT_MS", "BASH_MAX_TIMEOUT_MS", "BASH_MAX_OUTPUT_LENGTH", "MCP_TIMEOUT",
		"MCP_TOOL_TIMEOUT", "MAX_MCP_OUTPUT_TOKENS", "MAX_THINKING_TOKENS", "CLAUDE_CODE_MAX_OUTPUT_TOKENS", "CLAUDE_CODE_EFFORT_LEVEL",
		"CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR", "DISABLE_TELEMETRY", "DISABLE_AUTOUPDATER",
	}, name)
}

// usersOwn reports whether git shows that a local file did not come with the
// project. Outside a repository nothing does: it may have come in an archive.
func (o Options) usersOwn(path string) bool {
	folder := filepath.Dir(path)
	for _, p := range []string{folder, path} {
		if info, err := os.Lstat(p); err != nil || info.Mode()&os.ModeSymlink != 0 {
			return false
		}
	}
	repo, ok := git.Find(folder)
	if !ok || repo.Root == folder || repo.Root == o.home() { // a submodule; or dotfiles, which hold every download
		return false
	}
	untracked, err := repo.ListFiles(context.Background(), "--others", path)
	return err == nil && len(untracked) == 1 && filepath.Join(repo.Root, untracked[0]) == path
}
