package modeltest

import (
	"cmp"
	"net/http"
	"strings"
)

const (
	maxItemID       = 64
	maxCacheKey     = 64
	minOutputTokens = 16

	responsesParams words = `access_programs background background_options context_management conversation image
		include instructions max_output_tokens max_tool_calls metadata moderation parallel_tool_calls
		previous_response_id prompt prompt_cache_key prompt_cache_options prompt_cache_retention reasoning
		safety_identifier service_tier store stream stream_options temperature text tool_choice tools
		top_logprobs top_p truncation user`
)

func (responses) check(x *exchange) *Error {
	items := inputItems(x.body)
	return cmp.Or(
		checkParams(x.body, "model input", responsesParams),
		checkParams(x.body.get("reasoning"), "", "effort summary context mode"),
		checkResponsesLimits(x),
		checkGPT(x, x.body.get("reasoning").get("effort")),
		first(x.body.get("tools").items(), checkResponsesTool),
		first(items, checkItem),
		checkReplay(x, items),
		checkOutputs(items),
		checkImageData(x),
	)
}

func checkResponsesLimits(x *exchange) *Error {
	switch {
	case x.body.has("max_output_tokens") && x.MaxTokens < minOutputTokens:
		return reject(x.body.get("max_output_tokens"), "integer_below_min_value",
			"Invalid 'max_output_tokens': integer below minimum value. Expected a value >= %d, but got %d instead.", minOutputTokens, x.MaxTokens)
	case x.body.has("previous_response_id"):
		return reject(x.body.get("previous_response_id"), "previous_response_not_found",
			"Previous response with id '%s' not found.", x.body.text("previous_response_id"))
	}
	return checkLength(x.body, "prompt_cache_key", maxCacheKey)
}

func checkResponsesTool(tool *node) *Error {
	if tool.kind() != "function" {
		return requireParams(tool, "type")
	}
	return cmp.Or(
		checkParams(tool, "type name", "description parameters strict async defer_loading allowed_callers output_schema"),
		checkFunction(tool),
	)
}

func checkItem(item *node) *Error {
	if failure := cmp.Or(checkLength(item, "id", maxItemID), checkLength(item, "call_id", maxItemID)); failure != nil {
		return failure
	}
	const inputBlocks = "input_text input_image input_file"
	switch item.kind() {
	case "", "message":
		allowed := words(inputBlocks)
		if item.text("role") == assistant {
			allowed = "output_text refusal"
		}
		return cmp.Or(
			checkParams(item, "role content", "type id status phase"),
			checkOneOf(item, "role", "user assistant system developer"),
			checkIDPrefix(item, "msg"),
			checkResponsesBlocks(item.get("content"), allowed),
		)
	case "reasoning":
		return cmp.Or(checkParams(item, "type summary", "id encrypted_content content status"), checkIDPrefix(item, "rs"))
	case "function_call":
		return cmp.Or(checkParams(item, "type call_id name arguments", "id status async namespace caller"), checkIDPrefix(item, "fc"))
	case "function_call_output":
		return cmp.Or(
			checkParams(item, "type call_id output", "id status name namespace caller"),
			checkResponsesBlocks(item.get("output"), inputBlocks),
		)
	}
	return checkOneOf(item, "type", `additional_tools compaction configuration_update custom_tool_call custom_tool_call_output
		item_reference tool_search_call tool_search_output web_search_call`)
}

func checkIDPrefix(item *node, prefix string) *Error {
	if id := item.get("id"); item.has("id") && !strings.HasPrefix(item.text("id"), prefix) {
		return reject(id, "invalid_value", "Invalid '%s': '%v'. Expected an ID that begins with '%s'.", id.param(), id.value, prefix)
	}
	return nil
}

func checkResponsesBlocks(content *node, allowed words) *Error {
	return first(content.items(), func(block *node) *Error {
		required, optional := words("type"), words("prompt_cache_breakpoint")
		switch block.kind() {
		case "input_text":
			required += " text"
		case "output_text":
			required, optional = "type text", "annotations logprobs"
		case "refusal":
			required += " refusal"
		case "input_image":
			optional += " image_url file_id detail"
		case "input_file":
			optional += " file_data file_id file_url filename detail"
		}
		return cmp.Or(checkOneOf(block, "type", allowed), checkParams(block, required, optional))
	})
}

// checkReplay demands that reasoning comes back whole, to the model that made
// it, and together with the items that it led to.
func checkReplay(x *exchange, items []*node) *Error {
	present := map[string]bool{}
	for i, item := range items {
		id := item.text("id")
		if item.kind() == "reasoning" {
			if failure := checkReasoning(x, item); failure != nil {
				return failure
			}
			if i+1 == len(items) || items[i+1].text("role") == user {
				return invalid("Item '%s' of type 'reasoning' was provided without its required following item.", id)
			}
		}
		if fields := strings.Split(id, "_"); strings.HasSuffix(id, afterReasoning) && !present["rs_"+fields[1]] {
			return invalid("Item '%s' of type '%s' was provided without its required 'reasoning' item: 'rs_%s'.", id, item.kind(), fields[1])
		}
		if id != "" && present[id] {
			return invalid("Duplicate item found with id %s. Remove duplicate items from your input and try again.", id)
		}
		present[id] = true
	}
	return nil
}

func checkReasoning(x *exchange, item *node) *Error {
	id, content := item.text("id"), item.text("encrypted_content")
	if content == "" {
		if !x.body.is("store", false) {
			return nil
		}
		failure := invalid("Item with id '%s' not found. Items are not persisted when `store` is set to false. "+
			"Try again with `store` set to true, or remove this item from your input.", id)
		failure.Status = http.StatusNotFound
		return failure
	}
	payload, ok := unseal(content)
	if model, madeFor, _ := strings.Cut(string(payload), " "); !ok || model != x.Model || id != "" && id != madeFor {
		return reject(item, "invalid_encrypted_content", "The encrypted content for item %s could not be verified.", id)
	}
	return nil
}

func checkOutputs(items []*node) *Error {
	answered := map[string]bool{}
	for _, item := range items {
		switch id := item.text("call_id"); item.kind() {
		case "function_call":
			answered[id] = false
		case "function_call_output":
			if _, called := answered[id]; !called {
				return invalid("No tool call found for function call output with call_id %s.", id)
			}
			answered[id] = true
		}
	}
	return first(items, func(item *node) *Error {
		if id := item.text("call_id"); item.kind() == "function_call" && !answered[id] {
			return invalid("No tool output found for function call %s.", id)
		}
		return nil
	})
}
