package guard

import (
	"cmp"
	"context"
	"maps"
	"strings"

	"goppi/internal/base/codec"
	"goppi/internal/guard/hook"
	"goppi/internal/guard/permission"
)

// A Call is a tool call whose input is valid and whose effects are known.
type Call struct {
	ID string
	permission.Call
}

// A Ruling says whether a call may run.
type Ruling struct {
	// Refusal is what the model is told if it may not.
	Refusal string
	// Input replaces the call's, and must pass Recheck.
	Input codec.Raw
	Halt  string // ends the turn
	Abort bool   // as an interrupt does
}

// FireFor runs the hooks of an event about a call.
func (g *Guard) FireFor(ctx context.Context, event string, c Call, more map[string]any) hook.Outcome {
	if !g.Listens(event) {
		return hook.Outcome{}
	}
	input := map[string]any{"tool_name": c.Tool, "tool_input": c.inputForHooks(), "tool_use_id": c.ID}
	maps.Copy(input, more)
	if event == hook.PermissionRequest {
		delete(input, "tool_use_id")
	}
	policy := g.Setup().Policy
	return g.Fire(ctx, hook.Event{Name: event, Subject: c.Tool, Input: input, Meets: func(rule *permission.Rule) bool {
		only := permission.Policy{Home: policy.Home, Dirs: policy.Dirs, Rules: []*permission.Rule{rule}}
		return rule.Concerns(c.Tool) && only.Matches(c.Call)
	}})
}

// inputForHooks has each key once, and the path that will really be opened.
func (c Call) inputForHooks() map[string]codec.Raw {
	var input map[string]codec.Raw
	_ = codec.Decode(c.Input, &input) // it has been validated
	if paths := append(c.Reads[:len(c.Reads):len(c.Reads)], c.Writes...); input["file_path"] != nil && len(paths) == 1 {
		input["file_path"] = codec.Encode(paths[0])
	}
	return input
}

// Judge takes a call through the rules, the mode or the classifier, and then
// whoever can approve it. Before is what its PreToolUse hooks said.
func (g *Guard) Judge(ctx context.Context, c Call, before hook.Outcome) Ruling {
	s := g.Setup()
	d := s.Policy.Decide(c.Call)
	switch {
	case d.Verdict == permission.Deny:
		return denied(d.Reason)
	case before.Permission == "ask": // it wants the person, and no other hook
		return unanswered(strings.TrimSuffix("a hook asks for approval: "+before.Reason, ": "))
	case d.Verdict == permission.Allow,
		before.Permission == "allow" && !d.Firm && !d.Protected && (s.Policy.Mode != permission.Plan || c.ReadOnly):
		return Ruling{}
	}
	if !d.Firm && s.Classifies() {
		if !g.auto.paused() {
			return g.classify(ctx, c)
		}
		d.Reason += " now that the classifier has blocked so many calls"
	}
	if s.Policy.Mode == permission.DontAsk {
		return denied(d.Reason + ", and the mode is dontAsk")
	}
	return g.ask(ctx, c, d)
}

func denied(reason string) Ruling {
	return Ruling{Refusal: "Not run: " + reason + ". Do not try to get around this."}
}

func unanswered(reason string) Ruling {
	return Ruling{Refusal: "Not run: " + reason + ", and nobody is here to approve it. Do what you can without it, and say what needs approval."}
}

func (g *Guard) ask(ctx context.Context, c Call, d permission.Decision) Ruling {
	if !g.Listens(hook.PermissionRequest) {
		return unanswered(d.Reason)
	}
	o := g.FireFor(ctx, hook.PermissionRequest, c, map[string]any{"permission_suggestions": suggest(g.Setup().Policy, c.Call)})
	switch {
	case o.Block || o.Halt != "":
		return Ruling{Refusal: "Not run: a hook refused it: " + cmp.Or(o.Reason, o.Halt), Halt: o.Halt, Abort: o.Block && o.Halt != ""}
	case o.Permission != "allow" || d.Critical:
		return unanswered(d.Reason)
	}
	g.auto.resume()
	g.update(o.UpdatedPermissions)
	return Ruling{Input: o.UpdatedInput}
}

// Recheck judges a call that was rewritten as it was approved. The approval
// answers an ask rule, but not a deny rule.
func (g *Guard) Recheck(c Call) Ruling {
	d := g.Setup().Policy.Decide(c.Call)
	if d.Verdict == permission.Deny || d.Critical || d.Verdict == permission.Ask && len(d.Rules) > 0 && d.Rules[0].Verdict == permission.Deny {
		return denied(d.Reason)
	}
	return Ruling{}
}
