package modeltest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	maxChatCallID = 40

	chatParams words = `audio frequency_penalty function_call functions logit_bias logprobs max_completion_tokens
		metadata modalities moderation n parallel_tool_calls prediction presence_penalty prompt_cache_key
		prompt_cache_options prompt_cache_retention reasoning_effort response_format safety_identifier seed
		service_tier stop store stream stream_options temperature tool_choice tools top_logprobs top_p user
		verbosity web_search_options`
)

func (chat) check(x *exchange) *Error {
	history := x.body.get("messages").items()
	if failure := cmp.Or(
		requireParams(x.body, "model messages"),
		first(x.body.get("tools").items(), func(tool *node) *Error {
			return cmp.Or(requireParams(tool, "type function"), checkFunction(tool.get("function")))
		}),
		first(history, func(message *node) *Error { return checkChatMessage(x, message) }),
		checkChatPairing(history),
		checkImageData(x),
	); failure != nil {
		return failure
	}
	switch {
	case x.body.has("stream_options") && !x.Stream:
		return invalid("The 'stream_options' parameter is only allowed when 'stream' is enabled.")
	case x.from("gpt"):
		return checkChatGPT(x)
	case x.from("deepseek"):
		return checkDeepSeek(x, history)
	case x.from("gemini"):
		return checkGemini(history)
	}
	return nil
}

func checkChatMessage(x *exchange, message *node) *Error {
	roles := words("system user assistant tool")
	if x.from("gpt") { // most chat templates do not know this one
		roles += " developer"
	}
	if failure := checkOneOf(message, "role", roles); failure != nil {
		return failure
	}
	blocks, calls := message.blocks("content"), message.get("tool_calls")
	switch message.text("role") {
	case assistant:
		switch {
		case calls.value != nil && len(calls.items()) == 0:
			return reject(calls, "empty_array", "Invalid '%s': empty array. Expected an array with minimum length 1.", calls.param())
		case calls.value == nil && len(blocks) == 0:
			return reject(message, "", "Invalid assistant message: content or tool_calls must be set")
		}
		return first(calls.items(), checkChatCall)
	case "tool":
		if slices.ContainsFunc(blocks, func(block *node) bool { return block.kind() != "text" }) {
			return reject(message, "invalid_value", "Invalid '%s'. Image URLs are only allowed for messages with role 'user', "+
				"but this message with role 'tool' contains an image URL.", message.param())
		}
		return requireParams(message, "content tool_call_id")
	}
	return cmp.Or(
		requireParams(message, "content"),
		first(blocks, func(block *node) *Error { return checkOneOf(block, "type", "text image_url input_audio file") }),
	)
}

func checkChatCall(call *node) *Error {
	function := call.get("function")
	if failure := cmp.Or(
		requireParams(call, "id type function"),
		requireParams(function, "name arguments"),
		checkLength(call, "id", maxChatCallID),
	); failure != nil {
		return failure
	}
	if !jsontext.Value(function.text("arguments")).IsValid() {
		return reject(function.get("arguments"), "invalid_value", "Failed to parse tool call arguments as JSON")
	}
	return nil
}

func checkChatPairing(history []*node) *Error {
	var open []string
	for _, message := range append(history, &node{}) { // the end answers no call either
		if message.text("role") == "tool" {
			i := slices.Index(open, message.text("tool_call_id"))
			if i < 0 {
				return reject(message, "", "Invalid parameter: messages with role 'tool' must be a response to a preceding message with 'tool_calls'.")
			}
			open = slices.Delete(open, i, i+1)
			continue
		}
		if len(open) > 0 {
			return invalid("An assistant message with 'tool_calls' must be followed by tool messages responding to each 'tool_call_id'. "+
				"The following tool_call_ids did not have response messages: %s", strings.Join(open, ", "))
		}
		for _, call := range message.get("tool_calls").items() {
			open = append(open, call.text("id"))
		}
	}
	return nil
}

func checkChatGPT(x *exchange) *Error {
	if x.body.has("max_tokens") {
		return reject(x.body.get("max_tokens"), "unsupported_parameter",
			"Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.")
	}
	effort := x.body.get("reasoning_effort")
	if rule := findGPT(x.Model).chatTools; len(x.Tools) > 0 && (rule == never || rule == withoutReasoning && x.Effort != "none") {
		return reject(effort, "", "Function tools with reasoning_effort are not supported for %s in /v1/chat/completions. "+
			"Please use /v1/responses instead.", x.Model)
	}
	return cmp.Or(checkParams(x.body, "model messages", chatParams), checkLength(x.body, "prompt_cache_key", maxCacheKey), checkGPT(x, effort))
}

func checkDeepSeek(x *exchange, history []*node) *Error {
	if len(x.Tools) == 0 || x.body.get("thinking").kind() == "disabled" {
		return nil
	}
	return first(history, func(message *node) *Error {
		if message.text("role") == assistant && !message.has("reasoning_content") {
			return invalid("The `reasoning_content` in the thinking mode must be passed back to the API.")
		}
		return nil
	})
}

// checkGemini demands a signature on the calls that it made, and on any calls
// since the user last spoke.
func checkGemini(history []*node) *Error {
	currentTurn := true
	for _, message := range slices.Backward(history) {
		currentTurn = currentTurn && message.text("role") != user
		calls := message.get("tool_calls").items()
		if len(calls) == 0 || !currentTurn && !strings.HasPrefix(calls[0].text("id"), geminiCallPrefix) {
			continue
		}
		signature := calls[0].get("extra_content").get("google").text("thought_signature")
		if _, ok := unseal(signature); !ok && signature != "skip_thought_signature_validator" {
			return invalid("Function call is missing a thought_signature in functionCall parts. This is required for tools to work correctly.")
		}
	}
	return nil
}
