package modeltest

import (
	"cmp"
	"maps"
	"net/http"
)

// openAI holds what Responses and Chat Completions have in common.
type openAI struct{}

const sseComment = ": keep-alive\n\n"

func (openAI) cachePlan(x *exchange) cachePlan { return automaticCachePlan(x) }

func (openAI) failure(_ *exchange, e *Error) any { return openAIFailure(e) }

func openAIFailure(e *Error) object {
	kind := "invalid_request_error"
	switch {
	case e.Status == http.StatusTooManyRequests:
		kind = "rate_limit_error"
	case e.Status >= http.StatusInternalServerError:
		kind = "server_error"
	}
	body := object{"message": e.Message, "type": cmp.Or(e.Type, kind), "param": nil, "code": nil}
	if e.Code != "" {
		body["code"] = e.Code
	}
	maps.Copy(body, e.Details)
	return object{"error": body}
}

func overloaded() *Error {
	return &Error{
		Status:  http.StatusServiceUnavailable,
		Code:    "server_is_overloaded",
		Message: "Our servers are currently overloaded. Please try again later.",
	}
}

// openAIRole maps a role to system, user or assistant.
func openAIRole(message *node) string {
	switch role := message.text("role"); role {
	case system, "developer":
		return system
	case assistant:
		return role
	}
	return user
}

// readOpenAIContent records the media among content blocks and returns their text.
func readOpenAIContent(x *exchange, blocks []*node) string {
	text := ""
	for _, block := range blocks {
		switch block.kind() {
		case "input_image":
			x.attachURL(block, false, block.text("image_url"))
		case "image_url":
			x.attachURL(block, false, block.get("image_url").text("url"))
		case "input_file":
			x.attachURL(block, true, block.text("file_data"))
		case "file":
			x.attachURL(block, true, block.get("file").text("file_data"))
		default:
			addLine(&text, block.text("text"))
		}
	}
	return text
}

// reject words a refusal as OpenAI does, with a code and the place beside it.
func reject(at *node, code, format string, args ...any) *Error {
	failure := invalid(format, args...)
	failure.Code, failure.Details = code, object{"param": at.param()}
	return failure
}

func requireParams(n *node, required words) *Error {
	if field := n.missing(required); field != nil {
		return reject(field, "missing_required_parameter", "Missing required parameter: '%s'.", field.param())
	}
	return nil
}

func checkParams(n *node, required, optional words) *Error {
	if failure := requireParams(n, required); failure != nil {
		return failure
	}
	if field := n.stray(required, optional); field != nil {
		return reject(field, "unknown_parameter", "Unknown parameter: '%s'.", field.param())
	}
	return nil
}

func checkLength(n *node, key string, limit int) *Error {
	if length := len(n.text(key)); length > limit {
		field := n.get(key)
		return reject(field, "string_above_max_length",
			"Invalid '%s': string too long. Expected a string with maximum length %d, but got a string with length %d instead.",
			field.param(), limit, length)
	}
	return nil
}

func checkOneOf(n *node, key string, allowed words) *Error {
	if value := n.text(key); !allowed.has(value) {
		return reject(n.get(key), "invalid_value", "Invalid value: '%s'. Supported values are: %s.", value, allowed)
	}
	return nil
}

func checkFunction(function *node) *Error {
	name, schema := function.get("name"), function.get("parameters")
	switch {
	case !isIdentifier(function.text("name")):
		return reject(name, "invalid_value", "Invalid '%s': string does not match pattern '^[a-zA-Z0-9_-]+$'.", name.param())
	case schema.has("anyOf") || schema.has("oneOf") || schema.has("allOf"):
		return reject(schema, "invalid_function_parameters",
			"Invalid schema for function '%s': schema must have type 'object' and not have 'oneOf'/'anyOf'/'allOf' at the top level.", name.value)
	}
	return checkLength(function, "name", maxToolName)
}

// checkGPT applies the rules of the model, whichever protocol it is asked over.
func checkGPT(x *exchange, effort *node) *Error {
	model := findGPT(x.Model)
	switch {
	case !model.known():
		return nil
	case x.Effort != "" && !model.efforts.has(x.Effort):
		return reject(effort, "unsupported_value",
			"Unsupported value: '%s' is not supported with the '%s' model. Supported values are: %s.", x.Effort, x.Model, model.efforts)
	case x.MaxTokens > gptOutput:
		return invalid("max_tokens is too large: %d. This model supports at most %d completion tokens.", x.MaxTokens, gptOutput)
	}
	return first([]string{"temperature", "top_p"}, func(key string) *Error {
		if x.body.has(key) && x.Effort != "none" {
			return reject(x.body.get(key), "unsupported_parameter", "Unsupported parameter: '%s' is not supported with this model.", key)
		}
		return nil
	})
}

func checkImageData(x *exchange) *Error {
	return first(x.images(), func(m medium) *Error {
		if _, ok := m.longestSide(); m.data != "" && !ok {
			return reject(m.node, "invalid_image_format", "You uploaded an unsupported image. "+
				"Please make sure your image is valid and has one of the following formats: ['png', 'jpeg', 'gif', 'webp'].")
		}
		return nil
	})
}
