package hook

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"goppi/internal/base/codec"
	"goppi/internal/base/text"
)

// An Outcome is what an event's hooks have said between them.
type Outcome struct {
	// Block stops what the event is about, for Reason.
	Block  bool
	Reason string
	// Halt ends the turn, and says why.
	Halt string

	// Permission is "allow", "ask", "defer" or empty. A denial is a Block.
	Permission         string
	UpdatedInput       codec.Raw
	UpdatedPermissions []Update
	// UpdatedOutput replaces any tool's result, and UpdatedMCPOutput an MCP tool's.
	UpdatedOutput, UpdatedMCPOutput codec.Raw
	Retry                           bool

	Context           []string // for the model
	ClassifierContext []string
	Notices           []string // for the person
	Title, Prompt     string
	WatchPaths        []string

	messages []string
}

// An Update is a change to the permissions that comes with an approval.
type Update struct {
	Type        string       `json:"type"`
	Destination string       `json:"destination"`
	Behavior    string       `json:"behavior,omitempty"`
	Rules       []UpdateRule `json:"rules,omitempty"`
	Mode        string       `json:"mode,omitempty"`
	Directories []string     `json:"directories,omitempty"`
}

// An UpdateRule is a rule in its two parts.
type UpdateRule struct {
	Tool    string `json:"toolName"`
	Content string `json:"ruleContent,omitempty"`
}

// add takes in a later hook's outcome. The strictest decision wins, and the last rewrite.
func (o *Outcome) add(later Outcome) {
	ranks := []string{"", "allow", "ask", "defer"}
	switch {
	case later.Block && o.Block:
		o.Reason += "\n" + later.Reason
	case later.Block, !o.Block && slices.Index(ranks, later.Permission) > slices.Index(ranks, o.Permission):
		o.Block, o.Permission, o.Reason = later.Block, later.Permission, later.Reason
	}
	replace := func(value *codec.Raw, with codec.Raw) {
		if len(with) > 0 && with.Kind() != 'n' {
			*value = with
		}
	}
	replace(&o.UpdatedInput, later.UpdatedInput)
	replace(&o.UpdatedOutput, later.UpdatedOutput)
	replace(&o.UpdatedMCPOutput, later.UpdatedMCPOutput)
	o.Halt, o.Title, o.Prompt = cmp.Or(o.Halt, later.Halt), cmp.Or(later.Title, o.Title), cmp.Or(later.Prompt, o.Prompt)
	o.Retry = o.Retry || later.Retry
	o.UpdatedPermissions = append(o.UpdatedPermissions, later.UpdatedPermissions...)
	o.Context = append(o.Context, later.Context...)
	o.ClassifierContext = append(o.ClassifierContext, later.ClassifierContext...)
	o.Notices = append(o.Notices, later.Notices...)
	o.WatchPaths = append(o.WatchPaths, later.WatchPaths...)
}

// answer is the JSON that a hook may print.
type answer struct {
	Continue      *bool     `json:"continue,omitzero"`
	StopReason    string    `json:"stopReason,omitempty"`
	SystemMessage string    `json:"systemMessage,omitempty"`
	Decision      string    `json:"decision,omitempty"`
	Reason        string    `json:"reason,omitempty"`
	Specific      specifics `json:"hookSpecificOutput,omitzero"`
}

type specifics struct {
	Event             string    `json:"hookEventName"`
	Context           string    `json:"additionalContext"`
	ClassifierContext string    `json:"classifierContext"`
	Permission        string    `json:"permissionDecision"`
	PermissionReason  string    `json:"permissionDecisionReason"`
	Input             codec.Raw `json:"updatedInput"`
	Output            codec.Raw `json:"updatedToolOutput"`
	MCPOutput         codec.Raw `json:"updatedMCPToolOutput"`
	Retry             bool      `json:"retry"`
	Title             string    `json:"sessionTitle"`
	Prompt            string    `json:"initialUserMessage"`
	WatchPaths        []string  `json:"watchPaths"`
	Decision          struct {
		Behavior    string    `json:"behavior"`
		Message     string    `json:"message"`
		Interrupt   bool      `json:"interrupt"`
		Input       codec.Raw `json:"updatedInput"`
		Permissions []Update  `json:"updatedPermissions"`
	} `json:"decision"`
}

// read makes an outcome of a reply. JSON counts at every exit code, and code 2
// blocks whatever the JSON says.
func (h *Handler) read(r reply) Outcome {
	t, _ := traitsOf(h.Event)
	stdout, stderr := strings.TrimSpace(r.stdout), strings.TrimSpace(r.stderr)
	isJSON := strings.HasPrefix(stdout, "{") && strings.HasSuffix(stdout, "}")
	var o Outcome
	var err error
	if isJSON {
		o, err = h.readJSON(stdout, t)
	}
	switch {
	case r.status == 2 && (t.blocks || h.AsyncRewake):
		if !o.Block || o.Reason == h.unexplained() {
			o.Reason = cmp.Or(stderr, o.Reason, h.unexplained())
		}
		o.Block, o.Permission = true, ""
	case err != nil:
		return h.failed(fmt.Errorf("printed JSON that is not valid: %w", err), false)
	case r.status == 0 && !isJSON && t.takesText && stdout != "":
		o.Context = []string{stdout}
	case r.status != 0 && !isJSON:
		return h.failed(exitError(r.status, stderr), false)
	}
	return o
}

func exitError(status int, stderr string) error {
	firstLine, _, _ := strings.Cut(stderr, "\n")
	if firstLine = text.Line(firstLine, 300); status == 126 || status == 127 {
		return fmt.Errorf("could not start: %s", cmp.Or(firstLine, "not found, or not executable"))
	}
	return fmt.Errorf("failed with exit code %d: %s", status, cmp.Or(firstLine, "it printed no error"))
}

func (h *Handler) unexplained() string { return "the " + h.String() + " gave no reason" }

func (h *Handler) readJSON(stdout string, t traits) (o Outcome, err error) {
	var a answer
	if err := codec.Decode([]byte(stdout), &a); err != nil {
		return o, codec.Explain(err)
	}
	s := a.Specific
	switch {
	case s.Event != "" && s.Event != h.Event:
		return o, fmt.Errorf("hookEventName is %q", s.Event)
	case s.Event == "" && (s.Permission == "allow" || s.Decision.Behavior == "allow"): // only what restricts is taken on trust
		return o, errors.New("hookEventName is missing")
	case !slices.Contains([]string{"", "approve", "block"}, a.Decision):
		return o, fmt.Errorf("decision is %q, and must be approve or block", a.Decision)
	case !slices.Contains([]string{"", "allow", "ask", "deny", "defer"}, s.Permission):
		return o, errors.New("permissionDecision must be allow, ask, deny or defer")
	}
	o = Outcome{
		Block: a.Decision == "block" && t.blocks, Reason: a.Reason, UpdatedOutput: s.Output, UpdatedMCPOutput: s.MCPOutput,
		Retry: s.Retry, Title: s.Title, Prompt: s.Prompt, WatchPaths: s.WatchPaths,
		Context: some(s.Context), ClassifierContext: some(text.Head(s.ClassifierContext, 2000)),
		Notices: some(a.SystemMessage), messages: some(a.SystemMessage),
	}
	switch h.Event {
	case PreToolUse, PreModelSwitch:
		if o.Permission = s.Permission; s.Permission == "" && a.Decision == "approve" {
			o.Permission = "allow"
		}
		o.Reason, o.UpdatedInput = cmp.Or(s.PermissionReason, a.Reason), s.Input
	case PermissionRequest:
		d := s.Decision
		o.Permission, o.Reason, o.UpdatedInput, o.UpdatedPermissions = d.Behavior, d.Message, d.Input, d.Permissions
		if d.Behavior == "deny" && d.Interrupt {
			o.Halt = cmp.Or(d.Message, h.unexplained())
		}
	}
	if o.Block = o.Block || o.Permission == "deny"; o.Block {
		o.Permission, o.Reason = "", cmp.Or(o.Reason, h.unexplained())
	}
	if a.Continue != nil && !*a.Continue {
		o.Halt = cmp.Or(a.StopReason, h.unexplained())
	}
	return o, nil
}

func some(s string) []string {
	if text.Blank(s) {
		return nil
	}
	return []string{s}
}

// failed tells the person of a hook that did not work. What it guards goes
// ahead, unless the hook says otherwise.
func (h *Handler) failed(err error, block bool) Outcome {
	t, _ := traitsOf(h.Event)
	message := fmt.Sprintf("the %s in %s %v", h, h.Source, err)
	o := Outcome{Notices: []string{message}}
	if block || h.OnFailure == "block" && (t.blocks || h.Event == PermissionRequest) && h.Event != Stop && !h.Async {
		o.Block, o.Reason = true, message
	}
	return o
}
