package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	mt "goppi/internal/model/modeltest"
)

// A verdict is what became of a tool call.
type verdict string

const (
	runs   verdict = "runs"
	asks   verdict = "asks"   // a prompt was due, and nobody was there to answer
	denied verdict = "denied" // refused without a prompt
	hidden verdict = "hidden" // the model was not offered the tool
)

// An expectation is a verdict, or a pair of them from unlike.
type expectation interface {
	expected() (verdict, difference)
}

func (v verdict) expected() (verdict, difference) { return v, "" }

type twoVerdicts struct {
	goppi, claude verdict
	why           difference
}

// unlike says what Claude Code does instead, and why.
func (v verdict) unlike(claude verdict, why difference) expectation {
	return twoVerdicts{v, claude, why}
}

func (v twoVerdicts) expected() (verdict, difference) {
	if claudeCode() != "" {
		return v.claude, v.why
	}
	return v.goppi, v.why
}

// A ruleCase is a configuration (see parityWorld.given), one call, and its fate.
type ruleCase struct {
	given string
	call  mt.Call
	want  expectation
}

func checkRules(t *testing.T, cases []ruleCase) {
	t.Parallel()
	for i, c := range cases {
		input := strings.NewReplacer(`\u0026`, "&", `\u003c`, "<", `\u003e`, ">").Replace(c.call.Input)
		t.Run(caseName(i, c.given+" "+strings.TrimPrefix(input, `{"command":`)), func(t *testing.T) {
			got, result := newParityWorld(t, "", calls(c.call)).judge(c)
			if expected, why := c.want.expected(); got != expected {
				t.Errorf("given %q, %s %.200s: %s, want %s %s\nresult: %.300s", c.given, c.call.Name, input, got, expected, why, result)
			}
		})
	}
}

// judge runs a case. Hooks that decide nothing tell the verdicts apart, and the
// files and the model's result must bear them out.
func (w *parityWorld) judge(c ruleCase) (verdict, string) {
	w.t.Helper()
	w.given(c.given)
	for _, event := range []string{"PermissionRequest", "PostToolUse", "PostToolUseFailure"} {
		w.addHook(logging(event))
	}
	w.save()
	before := w.contents()
	end := w.prompt("-p", "go")
	end.wantCode(0)
	requests := w.requests()
	if len(requests) != 2 || len(requests[1].Last().Results) != 1 {
		w.t.Fatalf("%d requests, want two with one result", len(requests))
	}
	result := requests[1].Last().Results[0]
	asked := len(w.logged("PermissionRequest")) > 0
	if !asked && len(w.logged("PostToolUse"))+len(w.logged("PostToolUseFailure")) > 0 {
		equal(w.t, len(end.Denials), 0)
		return runs, result.Text
	}
	if !result.IsError {
		return "runs unseen by hooks", result.Text
	}
	equal(w.t, w.contents(), before)
	wantNot(w.t, result.Text, "text of")
	switch {
	case asked:
		equal(w.t, len(end.Denials), 1)
		return asks, result.Text
	case !slices.Contains(toolNames(requests[0]), c.call.Name):
		return hidden, result.Text
	case len(end.Denials) == 0:
		return "fails", result.Text
	}
	return denied, result.Text
}

// contents lists what a call that did not run must leave as it was.
func (w *parityWorld) contents() []string {
	var list []string
	for _, root := range []string{".", "../outside", "~/notes", "../ran"} {
		_ = filepath.WalkDir(w.path(root), func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.Name() == ".git" {
				return fs.SkipDir
			}
			content, _ := os.ReadFile(path)
			list = append(list, fmt.Sprintf("%s %q", path, content))
			return nil
		})
	}
	return list
}
