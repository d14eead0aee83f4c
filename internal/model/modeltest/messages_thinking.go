package modeltest

import (
	"encoding/binary"
	"slices"
)

// A binding is the place of a thinking block in a conversation.
//
// Other thinking blocks stay out of the content digest, because a client may
// leave out the oldest or the newest of them. What is left must be an unbroken
// stretch, which the other two members are there to show.
type binding struct {
	content  digest // of the tools, the system prompt and all other content before it
	previous digest // of the thinking block before it
	depth    uint32 // how many thinking blocks came before it
}

func (b binding) sign(text string) string {
	sum := digestOf([]byte(text))
	return seal(binary.BigEndian.AppendUint32(slices.Concat(sum[:], b.content[:], b.previous[:]), b.depth))
}

// readSignature undoes sign.
func readSignature(signature string) (b binding, text digest, ok bool) {
	const size = len(digest{})
	payload, ok := unseal(signature)
	if !ok || len(payload) != 3*size+4 {
		return b, text, false
	}
	b = binding{digest(payload[size:]), digest(payload[2*size:]), binary.BigEndian.Uint32(payload[3*size:])}
	return b, digest(payload), true
}

// admits reports whether a block that was made at another place may stand at b.
func (b binding) admits(made binding) bool {
	return made.content == b.content && (b.depth == 0 || made.previous == b.previous && b.depth <= made.depth)
}

// checkSignatures also finds the binding of the answer's own thinking.
func (r messagesRules) checkSignatures() *Error {
	drop := r.body.get("thinking").get("block_binding").text("prefix_mismatch_behavior") == "drop_block"
	here := &r.binding
	for _, part := range r.parts {
		block := part.node
		if block.kind() == "redacted_thinking" { // this server issues none
			return refuse(block, "Invalid `data` in `redacted_thinking` block")
		}
		if block.kind() != "thinking" {
			here.content = here.content.then(part.digest)
			continue
		}
		switch made, text, ok := readSignature(block.text("signature")); {
		case !ok:
			return refuse(block, "Invalid `signature` in `thinking` block")
		case text != digestOf([]byte(block.text("thinking"))):
			return refuse(block, "`thinking` or `redacted_thinking` blocks in the latest assistant message cannot be modified. "+
				"These blocks must remain as they were in the original response.")
		case here.admits(made):
			here.previous = part.digest
			here.depth++
		case drop:
			r.dropped = append(r.dropped, object{"type": "thinking_dropped", "path": block.path(), "reason": "prefix_binding_mismatch"})
		default:
			return refuse(block, "Invalid `signature` in `thinking` block. The block is bound to a different conversation.")
		}
	}
	return nil
}

// shownThinking is the text of the answer's thinking block, which newer models
// withhold unless asked.
func shownThinking(a *answer) string {
	display := a.to.body.get("thinking").text("display")
	if display == "omitted" || findClaude(a.to.Model).version >= 47 && display != "summarized" {
		return ""
	}
	return a.Thinking
}
