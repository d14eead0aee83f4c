package modeltest

import (
	"cmp"
	"slices"
	"strings"
)

const (
	maxToolName      = 128
	maxDeferredTools = 10_000
)

// isIdentifier reports whether text matches ^[a-zA-Z0-9_-]+$.
func isIdentifier(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(c rune) bool {
		return (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && (c < '0' || c > '9') && c != '_' && c != '-'
	})
}

func (r messagesRules) checkTools() *Error {
	tools := r.body.get("tools").items()
	if failure := first(tools, checkTool); failure != nil {
		return failure
	}
	names, deferred := map[string]bool{}, 0
	for _, tool := range r.Tools {
		if tool.Name != "" && names[tool.Name] {
			return invalid("tools: Tool names must be unique.")
		}
		names[tool.Name] = true
		if tool.Deferred {
			deferred++
		}
	}
	switch {
	case deferred > 0 && deferred == len(tools):
		return invalid("At least one tool must have defer_loading=false. All tools cannot be deferred.")
	case deferred > maxDeferredTools:
		return invalid("tools: at most %d tools may have defer_loading=true.", maxDeferredTools)
	}
	return nil
}

func checkTool(tool *node) *Error {
	if tool.is("defer_loading", true) && tool.has("cache_control") {
		return refuse(tool, "Tool '%s' cannot have both defer_loading=true and cache_control set.", tool.text("name"))
	}
	if kind := tool.kind(); kind != "" && kind != "custom" { // the service runs it
		if tool.has("allowed_domains") && tool.has("blocked_domains") {
			return refuse(tool, "Cannot specify both allowed_domains and blocked_domains.")
		}
		return nil
	}
	const optional = "type description cache_control defer_loading strict eager_input_streaming allowed_callers input_examples"
	if failure := checkFields(tool, "name input_schema", optional); failure != nil {
		return failure
	}
	switch name, schema := tool.text("name"), tool.get("input_schema"); {
	case !isIdentifier(name) || len(name) > maxToolName:
		return refuse(tool.get("name"), "String should match pattern '^[a-zA-Z0-9_-]{1,%d}$'", maxToolName)
	case schema.has("anyOf") || schema.has("oneOf") || schema.has("allOf"):
		return refuse(schema, "input_schema does not support oneOf, allOf, or anyOf at the top level")
	case schema.kind() != "object":
		return refuse(schema.get("type"), "Input should be 'object'")
	}
	return nil
}

func (r messagesRules) checkToolChoice() *Error {
	choice := r.body.get("tool_choice")
	if failure := checkFields(choice, "type", "name disable_parallel_tool_use"); failure != nil {
		return failure
	}
	named := func(tool Tool) bool { return tool.Name == choice.text("name") }
	switch kind := choice.kind(); {
	case kind != "any" && kind != "tool":
	case r.model.is(refusesForcedTool):
		return refuse(choice, `type "tool" and "any" are not supported for this model.`)
	case r.body.get("thinking").kind() == "enabled":
		return invalid("Thinking may not be enabled when tool_choice forces tool use.")
	case kind == "tool" && !slices.ContainsFunc(r.Tools, named):
		return invalid("Tool '%s' not found in provided tools", choice.text("name"))
	}
	return nil
}

func (r messagesRules) checkReferences() *Error {
	known := map[string]bool{}
	for _, tool := range r.Tools {
		known[tool.Name] = true
	}
	return first(r.parts, func(p part) *Error {
		if p.node.kind() == "tool_addition" && p.node.get("tool").has("definition") {
			added := p.node.get("tool").get("definition")
			known[added.text("name")] = true
			return checkTool(added)
		}
		return first(references(p.node), func(name string) *Error {
			if !known[name] {
				return invalid("Tool reference '%s' not found in available tools", name)
			}
			return nil
		})
	})
}

func (r messagesRules) checkStrictSchemas() *Error {
	const maxTools, maxOptional, maxUnions = 20, 24, 16
	strict := slices.DeleteFunc(r.body.get("tools").items(), func(tool *node) bool { return !tool.is("strict", true) })
	if len(strict) > maxTools {
		return invalid("Too many strict tools (%d). The maximum number of strict tools supported is %d.", len(strict), maxTools)
	}
	grammar := grammar{standardOnly: r.model.version >= 56}
	if failure := cmp.Or(
		first(strict, func(tool *node) *Error { return grammar.add(tool.get("input_schema")) }),
		grammar.add(r.body.get("output_config").get("format").get("schema")),
	); failure != nil {
		return failure
	}
	switch {
	case grammar.optional > maxOptional:
		return invalid("Schemas contains too many optional parameters (%d) (limit: %d).", grammar.optional, maxOptional)
	case grammar.unions > maxUnions:
		return invalid("Schemas contains too many parameters with union types (%d) (limit: %d).", grammar.unions, maxUnions)
	}
	return nil
}
