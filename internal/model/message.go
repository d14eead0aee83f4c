// Package model holds what every provider has in common: messages, requests,
// errors and the catalogue. Messages have the shape of Anthropic's API, which
// is also the shape of the journal; each protocol package translates from it.
package model

import (
	"slices"
	"strings"

	"goppi/internal/base/codec"
)

// The two roles of a conversation. There is one system prompt, outside it.
const (
	User      = "user"
	Assistant = "assistant"
)

// A Message is one turn. It never changes once it is in a history, so clients
// encode it once and remember the bytes.
type Message struct {
	ID         string  `json:"id,omitempty"`
	Type       string  `json:"type,omitempty"`
	Role       string  `json:"role"`
	Model      string  `json:"model,omitempty"`
	Content    Content `json:"content"`
	StopReason string  `json:"stop_reason,omitempty"`
	Usage      *Usage  `json:"usage,omitempty"`
	// Origin names who can read this message's thinking and Native parts.
	Origin string `json:"origin,omitempty"`
}

// Why a model stopped. Other protocols' reasons are mapped onto these.
const (
	StopEnd       = "end_turn"
	StopToolUse   = "tool_use"
	StopMaxTokens = "max_tokens"
	StopWindow    = "model_context_window_exceeded"
	StopRefusal   = "refusal"
)

// The types of Block.
const (
	TypeText          = "text"
	TypeThinking      = "thinking"
	TypeRedacted      = "redacted_thinking"
	TypeToolUse       = "tool_use"
	TypeToolResult    = "tool_result"
	TypeImage         = "image"
	TypeDocument      = "document"
	TypeToolReference = "tool_reference"
)

// A Block is one piece of a message. Type says which fields are in use.
type Block struct {
	Type string `json:"type"`

	Text string `json:"text,omitempty"`

	// Thinking and Signature are pointers because both must be sent back even
	// when they are empty.
	Thinking  *string `json:"thinking,omitzero"`
	Signature *string `json:"signature,omitzero"`
	Data      string  `json:"data,omitempty"`

	ID    string    `json:"id,omitempty"`
	Name  string    `json:"name,omitempty"`
	Input codec.Raw `json:"input,omitzero"`

	ToolUseID string  `json:"tool_use_id,omitempty"`
	Content   Content `json:"content,omitempty"`
	IsError   bool    `json:"is_error,omitzero"`

	Source *Source `json:"source,omitempty"`

	ToolName string `json:"tool_name,omitempty"`

	// The fields below are goppi's own and are never sent as they stand.

	// Native is what the block's protocol needs back and has no field above.
	Native codec.Raw `json:"native,omitzero"`
	// Fault says why a tool call cannot be run as the model wrote it.
	Fault string `json:"fault,omitempty"`
	// Spec is the definition of the tool that a tool reference loads.
	Spec *ToolSpec `json:"spec,omitempty"`
	// Alt stands in for an image or document where the model cannot take one,
	// and for a text that is too long for its window.
	Alt string `json:"alt,omitempty"`
	// Pasted marks text that the person passed on and did not write.
	Pasted bool `json:"pasted,omitzero"`
	// Tag marks a note of goppi's, and says how long it lasts.
	Tag string `json:"tag,omitempty"`
}

// The values of Block.Tag.
const (
	TagNote    = "note"    // goes when its step is folded
	TagLasting = "lasting" // stays as long as the context
	TagLists   = "lists"   // about the checklists; goes at a trim, when they are shown afresh
)

// A Source is the bytes of an image or a document.
type Source struct {
	Type      string `json:"type"` // always "base64"
	MediaType string `json:"media_type"`
	Data      string `json:"data"`
}

// Text returns a text block.
func Text(s string) Block { return Block{Type: TypeText, Text: s} }

// Thought returns a thinking block.
func Thought(thinking, signature string) Block {
	return Block{Type: TypeThinking, Thinking: &thinking, Signature: &signature}
}

// Note returns a block in which goppi itself tells the model something. Notes
// travel in user turns: a second system message would cost the prompt cache.
func Note(tag, s string) Block {
	s = strings.ReplaceAll(s, "</system-reminder", "&lt;/system-reminder") // what it quotes cannot end it
	return Block{Type: TypeText, Text: "<system-reminder>\n" + s + "\n</system-reminder>", Tag: tag}
}

// IsThinking reports whether b is thinking, readable or not.
func (b Block) IsThinking() bool { return b.Type == TypeThinking || b.Type == TypeRedacted }

// IsMedia reports whether b is an image or a document.
func (b Block) IsMedia() bool { return b.Type == TypeImage || b.Type == TypeDocument }

// Content is a list of blocks. In JSON it may also be a plain string.
type Content []Block

// UnmarshalJSON accepts a string as well as a list.
func (c *Content) UnmarshalJSON(data []byte) error {
	if codec.Raw(data).Kind() != '"' {
		return codec.Decode(data, (*[]Block)(c))
	}
	*c = Content{Text("")}
	return codec.Decode(data, &(*c)[0].Text)
}

// Text joins the text blocks.
func (c Content) Text() string {
	var parts []string
	for _, b := range c {
		if b.Type == TypeText {
			parts = append(parts, b.Text)
		}
	}
	return strings.Join(parts, "\n\n")
}

// Typed joins the text blocks that the person wrote themselves.
func (c Content) Typed() string {
	return slices.DeleteFunc(slices.Clone(c), func(b Block) bool { return b.Pasted }).Text()
}

// Plain returns a copy without goppi's own fields, as Anthropic's API has it.
func (c Content) Plain() Content {
	plain := slices.Clone(c)
	for i := range plain {
		b := &plain[i]
		b.Native, b.Fault, b.Spec, b.Alt, b.Pasted, b.Tag, b.Content = nil, "", nil, "", false, "", b.Content.Plain()
	}
	return plain
}

// Calls returns the tool calls.
func (c Content) Calls() []Block {
	var calls []Block
	for _, b := range c {
		if b.Type == TypeToolUse {
			calls = append(calls, b)
		}
	}
	return calls
}

// A ToolSpec is a tool as the model sees it.
type ToolSpec struct {
	Name        string    `json:"name"`
	Description string    `json:"description"`
	Schema      codec.Raw `json:"input_schema"`
	// Deferred marks a tool that was loaded after the context began.
	Deferred bool `json:"defer_loading,omitzero"`
}

// Usage counts tokens. Input excludes the two cache counts.
type Usage struct {
	Input      int `json:"input_tokens"`
	CacheWrite int `json:"cache_creation_input_tokens"`
	CacheRead  int `json:"cache_read_input_tokens"`
	Output     int `json:"output_tokens"`
}

// Prompt is the size of the whole request.
func (u Usage) Prompt() int { return u.Input + u.CacheWrite + u.CacheRead }

// Plus returns the sum of u and v.
func (u Usage) Plus(v Usage) Usage {
	return Usage{u.Input + v.Input, u.CacheWrite + v.CacheWrite, u.CacheRead + v.CacheRead, u.Output + v.Output}
}
