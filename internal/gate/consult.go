package gate

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"goppi/internal/base/text"
	"goppi/internal/gate/judge"
	"goppi/internal/gate/tree"
	"goppi/internal/store/receipt"
)

// Limits on what the judge is shown, in bytes and files.
const (
	maxDiff, maxSpec      = 40000, 20000
	maxSpecs, maxOutlined = 4, 200
)

// consult is the second stage, for work that the evidence lets pass. Unless the
// judge objects, it settles the receipt's state.
func (g *Gate) consult(ctx context.Context, claim Claim, work Work, r *receipt.Receipt, changes []tree.Change) *objection {
	if claim.State == receipt.Blocked {
		// A send-back at a real approval stop makes models try what was denied.
		if r.State, r.Reason = receipt.Blocked, "the model cannot go on without you"; len(work.Denied) > 0 {
			return nil
		}
	}
	c := judge.Case{
		Goal: work.Goal, Specs: g.specs(ctx, work.Goal), Decisions: work.Decisions, Evidence: strings.TrimSpace(r.Evidence() + receipt.History(g.SendBacks)),
		Diff: g.diff(ctx, tree.ID(r.Tree), changes), Denied: work.Denied, Claim: claim.State, Closing: claim.closing(),
	}
	verdict, err := g.Judge(ctx, c)
	if err == nil && !verdict.OK && verdict.Kind == judge.Other { // as models too weak to judge do, to all work alike
		err = errors.New("its objection is of no known kind: " + verdict.Reason)
	}
	if err != nil && g.VerdictOn == r.Tree { // an objection stands until it is withdrawn
		verdict, err = g.Verdict, nil
	}
	if err == nil && !verdict.OK {
		g.Verdict, g.VerdictOn = verdict, r.Tree
		return &objection{verdict.Kind, text.Line(verdict.Reason, 600), judge.Advice(verdict.Kind)}
	}
	if r.State == "" {
		r.State, r.Reason = settle(r.Checks, err)
	}
	if r.State == receipt.Unchecked && r.Checks == nil && work.Demanded && err != nil && !errors.Is(err, ErrNoJudge) {
		r.State, r.Reason = receipt.Unfinished, "there was no check to run, and the judge gave no verdict ("+text.Line(err.Error(), 150)+")"
	}
	return nil
}

// settle gives the state of work that nothing has objected to.
func settle(checks []receipt.Check, noVerdict error) (state, reason string) {
	proof := slices.DeleteFunc(slices.Clone(checks), func(c receipt.Check) bool { return !c.Passed || !c.OK() && (c.Tests == nil || c.Passing == 0) })
	switch {
	case len(checks) == 0:
		return receipt.Unchecked, "there was no check to run"
	case len(proof) == 0:
		return receipt.Unchecked, "the checks fail as they did before, and show no passing test"
	case noVerdict == nil:
		return receipt.Verified, "the checks passed, and the judge had no objection"
	}
	without := "the judge gave no verdict (" + text.Line(noVerdict.Error(), 150) + ")"
	if errors.Is(noVerdict, ErrNoJudge) {
		without = "there is no judge"
	}
	switch {
	case !slices.ContainsFunc(proof, func(c receipt.Check) bool { return c.ChosenBy == receipt.User }):
		return receipt.Unchecked, "only the model's own checks passed, and " + without
	case slices.ContainsFunc(checks, asksLess):
		return receipt.Unchecked, "the checks pass only with changed tests, and " + without
	}
	return receipt.Verified, "your checks passed; " + without
}

// asksLess reports whether tests no longer run, or the original ones fail where the present ones do not.
func asksLess(c receipt.Check) bool {
	return c.Tests != nil && len(c.Tests.Gone)+len(c.Tests.Skipped) > 0 || c.Original != nil && !c.Original.OK() && (c.OK() || !slices.Equal(c.Original.Failed, c.Failed))
}

// specs returns the documents that the goal names, as they were before the
// model could change them.
func (g *Gate) specs(ctx context.Context, goal string) map[string]string {
	const maxTried = 20
	specs := map[string]string{}
	for _, name := range regexp.MustCompile(`(?i)[\pL\pN_./-]+\.(?:md|mdx|txt|rst|adoc|ya?ml|proto|feature)\b`).FindAllString(goal, maxTried) {
		path := name
		if !filepath.IsAbs(path) {
			path = filepath.Join(g.Root, name)
		}
		relative, err := filepath.Rel(g.Trees.Top(), path)
		if err != nil || !filepath.IsLocal(relative) || g.Conceals(path) || len(specs) == maxSpecs {
			continue
		}
		if content, err := g.Trees.Read(ctx, g.Base, filepath.ToSlash(relative), maxSpec); err == nil {
			specs[name] = text.Clean(string(content))
		}
	}
	return specs
}

// diff returns the changes or, if they are many, their outline.
func (g *Gate) diff(ctx context.Context, now tree.ID, changes []tree.Change) string {
	shown := slices.DeleteFunc(pathsOf(changes), func(path string) bool { return g.Conceals(filepath.Join(g.Trees.Top(), path)) })
	if len(shown) > 0 && len(changes) <= maxOutlined {
		if diff, whole, err := g.Trees.Diff(ctx, g.Base, now, shown, maxDiff); whole && err == nil {
			return text.Clean(diff)
		}
	}
	var outline strings.Builder
	for _, c := range changes[:min(len(changes), maxOutlined)] {
		fmt.Fprintf(&outline, "%s %s +%d -%d\n", c.Kind, text.Line(c.Path, 200), c.Plus, c.Minus)
	}
	if len(changes) > maxOutlined {
		fmt.Fprintf(&outline, "and %d more files\n", len(changes)-maxOutlined)
	}
	return outline.String()
}
