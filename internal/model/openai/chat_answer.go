package openai

import (
	"cmp"
	"math"
	"net/http"
	"slices"
	"time"

	"goppi/internal/base/codec"
	"goppi/internal/model"
	"goppi/internal/model/wire"
)

const usageWait = 2 * time.Second

// A chatReader turns chunks, or a whole completion, into an answer.
type chatReader struct {
	answer    *wire.Answer
	progress  func()
	calls     []*chatCall
	reasoning chatReasoning
	streamed  bool
	current   chunk // reused, as a long answer has tens of thousands
}

type chunk struct {
	ID             string   `json:"id"`
	Choices        []choice `json:"choices"`
	Usage          *usage   `json:"usage"`
	wire.Complaint `json:",embed"`
}

type choice struct {
	Delta        *delta `json:"delta"`
	Message      *delta `json:"message"`
	FinishReason string `json:"finish_reason"`
}

type delta struct {
	Content          said          `json:"content"`
	Refusal          string        `json:"refusal"`
	ReasoningContent string        `json:"reasoning_content"`
	Reasoning        string        `json:"reasoning"`
	ReasoningDetails []wire.Object `json:"reasoning_details"`
	ToolCalls        []fragment    `json:"tool_calls"`
}

// said is text, which some servers send as a list of parts.
type said string

// UnmarshalJSON accepts both forms.
func (s *said) UnmarshalJSON(data []byte) error {
	if codec.Raw(data).Kind() != '[' {
		return codec.Decode(data, (*string)(s))
	}
	var parts []textPart
	err := codec.Decode(data, &parts)
	*s = said(join(parts, ""))
	return err
}

// A fragment is a piece of a tool call, or all of one.
type fragment struct {
	Index    *int   `json:"index"`
	ID       string `json:"id"`
	Function struct {
		Name      string    `json:"name"`
		Arguments codec.Raw `json:"arguments"` // a string, or on some servers an object
	} `json:"function"`
	ExtraContent codec.Raw `json:"extra_content"`
}

type chatCall struct {
	*wire.Part
	index    *int
	serverID string
	input    objectScanner
}

func (r *chatReader) read(res *http.Response, whole bool) (err error) {
	if whole {
		var data codec.Raw
		if err = wire.ReadJSON(res, &data); err == nil {
			_, err = r.event(data)
		}
	} else {
		// After the finish reason only the usage is to come, and may never.
		giveUp := time.AfterFunc(math.MaxInt64, func() { _ = res.Body.Close() })
		defer giveUp.Stop()
		err = wire.ReadEvents(res, func(data []byte) (bool, error) {
			last, err := r.event(data)
			if r.answer.Stop != "" {
				giveUp.Reset(usageWait)
			}
			return last, err
		})
	}
	// Not every server sends both a finish reason and "[DONE]"; either will do.
	if r.answer.Stop != "" && model.FaultOf(err) == model.Broken {
		err = nil
	}
	if err == nil {
		r.answer.Stop = cmp.Or(r.answer.Stop, model.StopEnd)
	}
	if r.reasoning.Field != "" || len(r.reasoning.Details) > 0 {
		r.answer.Only(model.TypeThinking).Native = codec.Encode(r.reasoning)
	}
	return err
}

func (r *chatReader) event(data []byte) (last bool, err error) {
	if string(data) == "[DONE]" {
		return true, nil
	}
	r.current = chunk{Choices: r.current.Choices[:0]}
	c := &r.current
	if err := wire.Decode(data, c); err != nil {
		return false, err
	}
	if c.Made() {
		return true, c.Failure()
	}
	r.answer.ID = cmp.Or(r.answer.ID, c.ID)
	if c.Usage != nil {
		r.answer.Usage = c.Usage.tokens()
	}
	if len(c.Choices) == 0 {
		return false, nil
	}
	first := &c.Choices[0]
	if first.Delta != nil {
		r.streamed = true
		r.add(first.Delta)
	} else if first.Message != nil && !r.streamed { // after deltas, it only repeats them
		r.add(first.Message)
	}
	switch first.FinishReason {
	case "":
	case "length":
		r.answer.Stop = model.StopMaxTokens
	case "content_filter":
		r.answer.Stop = model.StopRefusal
	case "error", "insufficient_system_resource":
		return true, model.Errorf(model.ServerError, "the server gave up on the answer (%s)", first.FinishReason)
	default:
		r.answer.Stop = model.StopEnd
	}
	return false, nil
}

func (r *chatReader) add(d *delta) {
	thought, text := cmp.Or(d.ReasoningContent, d.Reasoning), string(d.Content)+d.Refusal
	if thought == "" && text == "" && len(d.ReasoningDetails)+len(d.ToolCalls) == 0 {
		return // an empty chunk is some proxies' keep-alive
	}
	r.progress()
	if thought != "" {
		r.reasoning.Field = "reasoning"
		if d.ReasoningContent != "" {
			r.reasoning.Field = "reasoning_content"
		}
		r.answer.Add(r.answer.Only(model.TypeThinking), thought)
	}
	for _, detail := range d.ReasoningDetails {
		r.addDetail(detail)
	}
	if text != "" {
		r.answer.Add(r.answer.Only(model.TypeText), text)
	}
	for _, f := range d.ToolCalls {
		r.addFragment(f)
	}
}

// addDetail joins the streamed pieces of OpenRouter's reasoning details, which
// it wants back whole.
func (r *chatReader) addDetail(piece wire.Object) {
	details := r.reasoning.Details
	same := func(name string) bool {
		return slices.Equal(codec.Encode(details[len(details)-1][name]), codec.Encode(piece[name]))
	}
	if len(details) == 0 || piece["type"] == "reasoning.encrypted" || !same("type") || !same("index") {
		r.reasoning.Details = append(details, piece)
		return
	}
	whole := details[len(details)-1]
	for name, value := range piece {
		before, _ := whole[name].(string)
		more, _ := value.(string)
		if name == "text" || name == "summary" {
			whole[name] = before + more
		} else if more != "" {
			whole[name] = more
		}
	}
}

func (r *chatReader) addFragment(f fragment) {
	piece := argumentText(f.Function.Arguments)
	if f.ID != "" && slices.ContainsFunc(r.calls, func(c *chatCall) bool { return c.serverID == f.ID && c.input.closed && string(c.Body) == piece }) {
		return // some servers repeat each call, whole, at the end
	}
	call := r.callOf(f)
	if call == nil {
		call = &chatCall{Part: r.answer.Open(model.Block{Type: model.TypeToolUse, ID: f.ID}), index: f.Index, serverID: f.ID}
		r.calls = append(r.calls, call)
	}
	call.Name = cmp.Or(call.Name, f.Function.Name)
	if wire.Present(f.ExtraContent) {
		call.Native = codec.Encode(f.ExtraContent)
	}
	if piece != "" && string(call.Body) == "{}" { // that was a placeholder
		call.Body, call.input = nil, objectScanner{}
	}
	r.answer.Add(call.Part, piece)
	if call.input.scan(piece); call.input.closed {
		r.answer.Ready(call.Part)
	}
}

// callOf finds the call that a fragment continues. Indexes are missing on some
// servers and always zero on others, so an id decides first; and a name after
// a complete input starts a new call whatever the id and index say.
func (r *chatReader) callOf(f fragment) *chatCall {
	for _, call := range slices.Backward(r.calls) {
		sameIndex := f.Index == nil || call.index == nil || *f.Index == *call.index
		if !sameIndex && (f.ID == "" || f.Function.Name != "") || f.ID != "" && f.ID != call.serverID {
			continue
		}
		placeholder := string(call.Body) == "{}" && f.Function.Name == call.Name
		opensAnother := f.Function.Name != "" && (f.ID == "" || argumentText(f.Function.Arguments) != "")
		if call.input.closed && opensAnother && !placeholder {
			return nil
		}
		return call
	}
	return nil
}

func argumentText(arguments codec.Raw) string {
	var text string
	if len(arguments) > 0 && codec.Decode(arguments, &text) != nil {
		return string(arguments)
	}
	return text
}

// An objectScanner notices the end of a JSON object that comes in pieces. The
// protocol has no event for it, and parsing after each piece would be quadratic.
type objectScanner struct {
	depth                     int
	inString, escaped, closed bool
}

func (s *objectScanner) scan(piece string) {
	for _, c := range []byte(piece) {
		switch {
		case s.escaped:
			s.escaped = false
		case c == '"':
			s.inString = !s.inString
		case s.inString:
			s.escaped = c == '\\'
		case c == '{':
			s.depth++
		case c == '}':
			s.depth--
			s.closed = s.depth == 0
		}
	}
}
