package modeltest

import (
	"cmp"
	"strings"
)

const maxMessages = 100_000

// The block types that each place takes.
const (
	userBlocks      words = "text image document search_result tool_result container_upload"
	assistantBlocks words = "text document thinking redacted_thinking tool_use compaction"
	systemBlocks    words = "text tool_addition tool_removal"
	resultBlocks    words = "text image document search_result tool_reference"
)

// blockFields returns the members of a block type. The last result is false
// for a type whose members are not checked.
func blockFields(kind string) (required, optional words, ok bool) {
	switch kind {
	case "text":
		return "type text", "cache_control citations", true
	case "image":
		return "type source", "cache_control transformations", true
	case "document":
		return "type source", "cache_control citations context title", true
	case "thinking":
		return "type thinking signature", "", true
	case "redacted_thinking":
		return "type data", "", true
	case "tool_use":
		return "type id name input", "cache_control caller toolset_name", true
	case "tool_result":
		return "type tool_use_id", "cache_control content is_error toolset_name", true
	case "tool_reference":
		return "type tool_name", "cache_control", true
	case "tool_addition", "tool_removal":
		return "type tool", "cache_control", true
	}
	return "", "", false
}

// isServerTool reports whether a block type is a call or a result of a tool
// that the service runs itself.
func isServerTool(kind string) bool {
	return strings.HasSuffix(kind, "_tool_use") || strings.HasSuffix(kind, "_tool_result")
}

func (r messagesRules) checkContent() *Error {
	history := r.body.get("messages").items()
	switch {
	case len(history) == 0:
		return invalid("messages: at least one message is required")
	case len(history) > maxMessages:
		return invalid("messages: List should have at most %d items", maxMessages)
	}
	return cmp.Or(
		r.checkBlocks(r.body.blocks("system"), system, "text"),
		first(history, func(message *node) *Error { return r.checkMessage(message, message.index == len(history)-1) }),
	)
}

func (r messagesRules) checkMessage(message *node, last bool) *Error {
	role, blocks, allowed := message.text("role"), message.blocks("content"), userBlocks
	switch role {
	case user:
	case assistant:
		allowed = assistantBlocks
	case system:
		return r.checkSystemMessage(message, blocks)
	default:
		return refuse(message, "Unexpected role %q. Allowed roles are \"user\" or \"assistant\"", role)
	}
	if failure := checkFields(message, "role content", ""); failure != nil {
		return failure
	}
	if len(blocks) == 0 && (role == user || !last) {
		return refuseEmpty(message)
	}
	return r.checkBlocks(blocks, role, allowed)
}

func refuseEmpty(message *node) *Error {
	return refuse(message, "all messages must have non-empty content except for the optional final assistant message")
}

func (r messagesRules) checkSystemMessage(message *node, blocks []*node) *Error {
	switch {
	case r.model.lacks(takesSystemMessages):
		return refuse(message, "role 'system' is not supported on this model")
	case message.has("output_config") && r.model.lacks(takesSystemEffort):
		return refuse(message.get("output_config"), "per-message effort is not supported on this model")
	case len(blocks) == 0 && !message.has("output_config"):
		return refuseEmpty(message)
	}
	return cmp.Or(
		checkFields(message, "role", "content clear_at output_config"),
		r.checkBeta(message, "clear_at", betaClearAt),
		r.checkBeta(message, "output_config", betaSystemEffort),
		r.checkEffortIn(message),
		r.checkBlocks(blocks, system, systemBlocks),
		first(blocks, func(block *node) *Error {
			if message.text("clear_at") == "next_user_message" && block.has("cache_control") {
				return refuse(block, "cache_control cannot be set on a message with clear_at")
			}
			return r.checkBeta(block, "tool", betaInlineTools)
		}),
	)
}

func (r messagesRules) checkBlocks(blocks []*node, role string, allowed words) *Error {
	return first(blocks, func(block *node) *Error {
		kind := block.kind()
		if !allowed.has(kind) && (role != assistant || !isServerTool(kind)) {
			return refuse(block, "Input tag '%s' found using 'type' does not match any of the expected tags: %s", kind, allowed)
		}
		if required, optional, ok := blockFields(kind); ok {
			if failure := checkFields(block, required, optional); failure != nil {
				return failure
			}
		}
		return r.checkBlock(block, role)
	})
}

func (r messagesRules) checkBlock(block *node, role string) *Error {
	switch block.kind() {
	case "text":
		switch text := block.text("text"); {
		case text == "":
			return refuse(block, "text content blocks must be non-empty")
		case strings.TrimSpace(text) == "":
			return refuse(block, "text content blocks must contain non-whitespace text")
		case role == user && block.has("citations") && r.version() == currentVersion:
			return refuse(block.get("citations"), "Extra inputs are not permitted")
		}
	case "document":
		switch {
		case role == assistant && r.version() == currentVersion:
			return refuse(block, "'document' blocks are not permitted within assistant turns")
		case block.get("citations").is("enabled", true) && r.body.get("output_config").has("format"):
			return refuse(block, "citations cannot be enabled when output_config.format is set")
		}
	case "tool_use":
		switch {
		case !isIdentifier(block.text("id")):
			return refuse(block.get("id"), "String should match pattern '^[a-zA-Z0-9_-]+$'")
		case block.text("name") == "":
			return refuse(block.get("name"), "String should have at least 1 character")
		case block.get("input").members() == nil:
			return refuse(block.get("input"), "Input should be a valid dictionary")
		}
	case "tool_result":
		content := block.blocks("content")
		for _, inner := range content {
			if block.is("is_error", true) && inner.kind() != "text" {
				return refuse(block, "all content must be type `text` if `is_error` is true")
			}
		}
		if loaded := len(references(block)); loaded > 0 && loaded < len(content) {
			return refuse(block, "Tool definitions/code execution functions cannot be mixed with other content")
		}
		return r.checkBlocks(block.get("content").items(), role, resultBlocks)
	}
	return nil
}

func (r messagesRules) checkImages() *Error {
	const maxBytes, maxSide, manyImages, maxSideOfMany = 10 << 20, 8000, 20, 2000
	images := r.images()
	if limit := r.model.limits().media; len(images) > limit {
		return invalid("too many images: %d > %d maximum", len(images), limit)
	}
	allowedSide, reason := maxSide, ""
	if len(images) > manyImages {
		allowedSide, reason = maxSideOfMany, " for many-image requests"
	}
	var tooLarge []string
	for _, image := range images {
		source := image.node.get("source")
		if source.kind() != "base64" {
			continue
		}
		switch side, ok := image.longestSide(); {
		case imageDecoder(image.mediaType) == nil:
			return refuse(source.get("media_type"), "Input should be 'image/jpeg', 'image/png', 'image/gif' or 'image/webp'")
		case len(image.data) > maxBytes:
			return refuse(source, "image exceeds 10 MB maximum: %d bytes > %d bytes", len(image.data), maxBytes)
		case !ok:
			return refuse(source, "Could not process image: it does not match the provided media type %s", image.mediaType)
		case side > allowedSide:
			tooLarge = append(tooLarge, image.node.path())
		}
	}
	if tooLarge == nil {
		return nil
	}
	failure := invalid("%s: At least one of the image dimensions exceed max allowed size%s: %d pixels", tooLarge[0], reason, allowedSide)
	failure.Code, failure.Details = "image_dimensions_too_large", object{"paths": tooLarge, "max_side_length_pixels": allowedSide}
	return failure
}

func (r messagesRules) checkPDFs() *Error {
	total := 0
	return first(r.media, func(m medium) *Error {
		source := m.node.get("source")
		if !m.document || source.kind() != "base64" {
			return nil
		}
		pages, problem := m.pages()
		total += pages
		switch limit := r.model.limits().media; {
		case m.mediaType != pdfType:
			return refuse(source.get("media_type"), "Input should be '%s'", pdfType)
		case problem != "":
			return refuse(source, "%s", problem)
		case total > limit:
			return refuse(source, "A maximum of %d PDF pages may be provided.", limit)
		}
		return nil
	})
}
