//go:build installed

package e2e

import (
	"os/exec"
	"testing"
)

func TestZsh(t *testing.T) {
	w := replying(t)
	zsh, err := exec.LookPath("zsh")
	must(t, err)
	w.env["SHELL"] = zsh
	w.write("sub/x", "")
	w.write("~/.zshrc", "setopt extendedglob\nalias hi='echo hello'\ntwice() { echo $1$1 }\n")
	got := w.commands("hi; twice a; echo ${ZSH_VERSION:+zsh}", "cd sub; echo pkg[extra] HEAD^ ==; exit 3", "pwd; cat; read line || echo no input")
	equal(t, got, []string{"hello\naa\nzsh", "Exit code 3\npkg[extra] HEAD^ ==", w.path("sub") + "\nno input"})
}
