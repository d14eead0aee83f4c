package hook

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"goppi/internal/base/env"
	"goppi/internal/guard/command"
)

// Startable looks, without running anything, for a reason why a command hook
// could not start in dir: a script that is missing, or that may not be run.
func (h *Handler) Startable(dir string, vars env.Vars) error {
	const stand = "/project" // has no space for the parser to split at
	line := strings.Join(append([]string{h.Command}, h.Args...), " ")
	line = strings.NewReplacer("${"+projectVar+"}", stand, "$"+projectVar, stand).Replace(line)
	script := command.Parse(line, dir, vars["HOME"])
	if h.Type != "command" || len(script.Parts) != 1 || script.Parts[0].Program() == "" || !script.Parts[0].Core[0].Known() {
		return nil
	}
	words := script.Parts[0].Core
	place := func(w command.Word) string {
		if rest, ok := strings.CutPrefix(w.Text, stand+"/"); ok || !filepath.IsAbs(w.Text) {
			return filepath.Join(dir, rest)
		}
		return w.Text
	}
	if strings.Contains(words[0].Text, "/") {
		_, err := exec.LookPath(place(words[0]))
		return err
	}
	interpreted := slices.Contains([]string{"bash", "sh", "zsh", "python", "python3", "node", "ruby"}, words[0].Text)
	if interpreted && len(words) > 1 && words[1].Known() && !words[1].IsFlag() {
		_, err := os.Stat(place(words[1]))
		return err
	}
	builtin := slices.Contains([]string{"exit", "cd", "source", ".", ":", "exec", "eval", "read"}, words[0].Text)
	if builtin || slices.ContainsFunc(filepath.SplitList(vars["PATH"]), func(folder string) bool {
		_, err := exec.LookPath(filepath.Join(folder, words[0].Text))
		return err == nil
	}) {
		return nil
	}
	return fmt.Errorf("%s is not on the PATH", words[0].Text)
}
