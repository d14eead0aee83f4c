package modeltest

import (
	"cmp"
	"strings"
)

const currentVersion = "2026-10-21"

// Betas that admit fields. Some go by more than one name.
const (
	betaBinding      = "thinking-binding-controls-2026-08-01"
	betaClearAt      = "mid-conversation-system-clear-at-2026-08-21"
	betaSystemEffort = "mid-conversation-output-config-2026-07-01 per-turn-control-2026-07-01"
	betaInlineTools  = "inline-tools-2026-09-15 mid-conversation-tool-changes-2026-07-01"
	betaEdits        = "context-management-2025-06-27 compact-2026-01-12"
	betaCompaction   = "compact-2026-09-04"
)

// messagesRules judges one Messages request.
type messagesRules struct {
	*exchange
	model claudeModel
}

func (messages) check(x *exchange) *Error {
	r := messagesRules{x, findClaude(x.Model)}
	return firstOf(
		r.checkVersion, r.checkParameters, r.checkSampling, r.checkEffort, r.checkThinking,
		r.checkTools, r.checkToolChoice, r.checkStrictSchemas,
		r.checkContent, r.checkOrder, r.checkReferences, r.checkImages, r.checkPDFs,
		r.checkMarks, r.checkSignatures,
	)
}

// refuse words a refusal as Anthropic does, with the place first.
func refuse(at *node, format string, args ...any) *Error {
	failure := invalid(format, args...)
	failure.Message = at.path() + ": " + failure.Message
	return failure
}

// checkFields passes an absent object.
func checkFields(n *node, required, optional words) *Error {
	if n.value == nil {
		return nil
	}
	if n.members() == nil {
		return refuse(n, "Input should be a valid dictionary")
	}
	if field := n.missing(required); field != nil {
		return refuse(field, "Field required")
	}
	if field := n.stray(required, optional); field != nil {
		return refuse(field, "Extra inputs are not permitted")
	}
	return nil
}

// asks reports whether the request opts into any of the betas.
func (r messagesRules) asks(betas words) bool {
	for beta := range strings.SplitSeq(strings.Join(r.Header.Values("Anthropic-Beta"), ","), ",") {
		if betas.has(strings.TrimSpace(beta)) {
			return true
		}
	}
	return false
}

// checkBeta refuses a field that is unknown without one of the betas.
func (r messagesRules) checkBeta(n *node, key string, betas words) *Error {
	if n.has(key) && !r.asks(betas) {
		return refuse(n.get(key), "Extra inputs are not permitted")
	}
	return nil
}

func (r messagesRules) version() string { return r.Header.Get("Anthropic-Version") }

func (r messagesRules) checkVersion() *Error {
	switch version := r.version(); {
	case version == "" && r.from("claude"):
		return invalid("anthropic-version: header is required")
	case version != "" && version != currentVersion && version != "2023-06-01":
		return invalid("anthropic-version: %q is not a valid version", version)
	}
	return nil
}

func (r messagesRules) checkParameters() *Error {
	optional := words(`cache_control compaction container context_management diagnostics inference_geo
		metadata output_config service_tier speed stop_sequences stream system temperature thinking
		tool_choice tools top_k top_p`)
	if r.Header.Get("Anthropic-Beta") != "" {
		optional += " billing_policy fallback_credit_token fallbacks mcp_servers output_format thread"
	}
	if failure := cmp.Or(
		checkFields(r.body, "model max_tokens messages", optional),
		checkFields(r.body.get("metadata"), "", "user_id"),
		checkFields(r.body.get("output_config"), "", "effort format task_budget"),
		checkFields(r.body.get("output_config").get("format"), "type schema", ""),
		r.checkBeta(r.body, "context_management", betaEdits),
		r.checkBeta(r.body, "compaction", betaCompaction),
	); failure != nil {
		return failure
	}
	switch limit := r.model.limits().output; {
	case r.MaxTokens < 1:
		return invalid("max_tokens: Input should be greater than or equal to 1")
	case limit > 0 && r.MaxTokens > limit:
		return invalid("max_tokens: %d > %d, which is the maximum allowed number of output tokens for %s", r.MaxTokens, limit, r.Model)
	case r.body.has("compaction") && r.body.has("context_management"):
		return invalid("compaction: cannot be used together with context_management")
	}
	return first(r.body.get("context_management").get("edits").items(), func(edit *node) *Error {
		if edit.kind() == "clear_thinking_20251015" && edit.index > 0 {
			return refuse(edit, "clear_thinking_20251015 must be the first edit")
		}
		return nil
	})
}

func (r messagesRules) checkSampling() *Error {
	return first([]string{"temperature", "top_p", "top_k"}, func(key string) *Error {
		switch field := r.body.get(key); {
		case field.value == nil:
		case r.version() == currentVersion:
			return refuse(field, "Extra inputs are not permitted")
		case r.model.version >= 47 && (key == "top_k" || field.value != 1.0):
			return invalid("`%s` is deprecated for this model.", key)
		}
		return nil
	})
}

func (r messagesRules) checkEffort() *Error { return r.checkEffortIn(r.body) }

func (r messagesRules) checkEffortIn(n *node) *Error {
	switch effort := n.get("output_config").text("effort"); {
	case effort == "" || r.model.efforts().has(effort):
		return nil
	case r.model.is(refusesEffort):
		return invalid("This model does not support the effort parameter.")
	default:
		return invalid("This model does not support effort level '%s'. Supported levels: %s.", effort, r.model.efforts())
	}
}

func (r messagesRules) checkThinking() *Error {
	thinking := r.body.get("thinking")
	if thinking.value == nil {
		return nil
	}
	kind, budget := thinking.kind(), thinking.number("budget_tokens")
	required, optional := words("type"), words("display block_binding")
	switch kind {
	case "adaptive":
	case "enabled":
		required += " budget_tokens"
	case "disabled", "between_tools":
		optional = ""
	default:
		return refuse(thinking, "Input tag '%s' does not match any of the expected tags", kind)
	}
	if failure := cmp.Or(checkFields(thinking, required, optional), r.checkBeta(thinking, "block_binding", betaBinding)); failure != nil {
		return failure
	}
	switch topEffort := r.Effort == "xhigh" || r.Effort == "max"; {
	case r.model.known() && !r.model.thinking.has(kind):
		return invalid(`"thinking.type.%s" is not supported for this model.`, kind)
	case topEffort && (kind == "between_tools" || kind == "disabled" && r.model.is(thinksAtTopEffort)):
		return invalid(`"thinking.type.%s" is not supported at effort '%s'.`, kind, r.Effort)
	case kind == "enabled" && budget < 1024:
		return invalid("thinking.enabled.budget_tokens: Input should be greater than or equal to 1024")
	case kind == "enabled" && budget >= r.MaxTokens:
		return invalid("`max_tokens` must be greater than `thinking.budget_tokens`.")
	}
	return nil
}
