package wire

import (
	"cmp"
	"slices"

	"goppi/internal/base/codec"
	"goppi/internal/model"
)

// A Memo remembers how each message of a conversation was encoded, so that a
// step costs the encoding of what is new and not of the whole history.
type Memo struct {
	messages []*model.Message
	encoded  [][]byte
	body     []byte // of the last request
}

// Encode returns the bytes of each message, calling encode for those that it
// has not seen in that place. The result must not be changed.
func (m *Memo) Encode(messages []*model.Message, encode func(i int) []byte) [][]byte {
	known := 0
	for known < min(len(messages), len(m.messages)) && messages[known] == m.messages[known] {
		known++
	}
	// Only an answer shows that the transport is done with the last body.
	if len(messages) <= len(m.messages) {
		m.body = nil
	}
	m.messages = append(m.messages[:known], messages[known:]...)
	m.encoded = m.encoded[:known]
	for i := known; i < len(messages); i++ {
		m.encoded = append(m.encoded, encode(i))
	}
	return m.encoded
}

// CacheMark returns the mark that asks for a prefix to be cached.
func CacheMark(req *model.Request) Object {
	if req.CacheTTL == "" {
		return Object{"type": "ephemeral"}
	}
	return Object{"type": "ephemeral", "ttl": req.CacheTTL}
}

// Marked returns encoded with the last two user turns replaced by mark's form
// of them. The second is where the previous request ended: the server looks
// back only 20 blocks from a mark, and one step can add more.
func Marked(encoded [][]byte, messages []*model.Message, mark func(i int) []byte) [][]byte {
	marked := slices.Clone(encoded)
	for i, left := len(messages)-1, 2; i >= 0 && left > 0; i-- {
		if messages[i].Role == model.User {
			marked[i] = mark(i)
			left--
		}
	}
	return marked
}

// Object is a JSON object under construction.
type Object = map[string]any

// Items encodes values as the inside of a JSON array.
func Items(values []Object) []byte {
	array := codec.Encode(values)
	return array[1 : len(array)-1]
}

// Body returns a request: fields, overridden by the model's own, and last the
// array of already encoded items under the given name. Empty items are left
// out. The bytes are valid until the next request.
func (m *Memo) Body(fields Object, info model.Info, name string, items [][]byte) []byte {
	for field, value := range info.Body {
		own, isObject := fields[field].(Object)
		var more map[string]codec.Raw
		if !isObject || codec.Decode(value, &more) != nil {
			fields[field] = value
			continue
		}
		for name, member := range more { // such as Ollama's options, which hold the window
			own[name] = member
		}
	}
	head := codec.Encode(fields)
	size := len(head) + len(name) + len(items) + 8
	for _, item := range items {
		size += len(item)
	}
	body := append(slices.Grow(m.body[:0], size), head[:len(head)-1]...)
	body = append(body, `,"`+name+`":[`...)
	start := len(body)
	for _, item := range items {
		if len(item) == 0 {
			continue
		}
		if len(body) > start {
			body = append(body, ',')
		}
		body = append(body, item...)
	}
	m.body = append(body, "]}"...)
	return m.body
}

// Origin returns the mark of answers whose thinking the target can be sent.
func Origin(target *model.Target, protocol string) string {
	return protocol + ":" + cmp.Or(target.Info.Family, target.Name)
}

// Fit returns content with text in place of what the model cannot take.
func Fit(content model.Content, info model.Info) model.Content {
	fitted := make(model.Content, len(content))
	for i, b := range content {
		switch {
		case b.Type == model.TypeImage && !info.Images:
			b = model.Text("[An image, which this model cannot see] " + b.Alt)
		case b.Type == model.TypeDocument && !info.PDF:
			b = model.Text(cmp.Or(b.Alt, "[A document, which this model cannot read]"))
		case b.Type == model.TypeToolReference && !info.ToolSearch:
			b = model.Text(b.ToolName + " is now among your tools.")
		case b.Type == model.TypeToolResult:
			b.Content = Fit(b.Content, info)
		}
		fitted[i] = b
	}
	return fitted
}

// Split takes a user turn apart for protocols in which a tool result is a
// message of its own that holds only text. The results' media go to the rest.
func Split(content model.Content) (results, rest model.Content) {
	for _, b := range content {
		if b.Type != model.TypeToolResult {
			rest = append(rest, b)
			continue
		}
		b.Text = b.Content.Text()
		for _, inner := range b.Content {
			if inner.IsMedia() {
				b.Text += "[The " + inner.Type + " is in the next message.]"
				rest = append(rest, inner)
			}
		}
		if b.IsError {
			b.Text = "Error: " + b.Text
		}
		results = append(results, b)
	}
	return results, rest
}

// Functions returns tools in the form that Chat Completions and Ollama share.
func Functions(tools []model.ToolSpec) []Object {
	functions := make([]Object, len(tools))
	for i, t := range tools {
		functions[i] = Object{"type": "function", "function": Object{"name": t.Name, "description": t.Description, "parameters": t.Schema}}
	}
	return functions
}
