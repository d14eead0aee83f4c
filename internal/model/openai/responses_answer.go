package openai

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"goppi/internal/base/codec"
	"goppi/internal/model"
	"goppi/internal/model/wire"
)

// A responsesReader turns events, or a whole response, into an answer. Deltas
// are for show: the finished items decide what the answer holds.
type responsesReader struct {
	answer   *wire.Answer
	progress func()
	items    []*outputItem
	current  responseEvent // reused, as a long answer has tens of thousands
}

type outputItem struct {
	*wire.Part
	id, kind string // the server's
	done     bool
}

type responseEvent struct {
	Type         string    `json:"type"`
	ItemID       string    `json:"item_id"`
	Delta        string    `json:"delta"`
	SummaryIndex int       `json:"summary_index"`
	Item         codec.Raw `json:"item"`
	Response     *response `json:"response"`
}

type response struct {
	ID             string      `json:"id"`
	Status         string      `json:"status"`
	Output         []codec.Raw `json:"output"`
	Usage          usage       `json:"usage"`
	wire.Complaint `json:",embed"`
	Incomplete     struct {
		Reason string `json:"reason"`
	} `json:"incomplete_details"`
}

type item struct {
	itemLabels
	Type      string     `json:"type"`
	CallID    string     `json:"call_id"`
	Name      string     `json:"name"`
	Arguments codec.Raw  `json:"arguments"`
	Content   []textPart `json:"content"`
	Summary   []textPart `json:"summary"`
	Encrypted string     `json:"encrypted_content"`
}

type textPart struct {
	Text    string `json:"text"`
	Refusal string `json:"refusal"`
}

func (r *responsesReader) whole(res *http.Response) error {
	var whole response
	if err := wire.ReadJSON(res, &whole); err != nil {
		return err
	}
	return r.finish(&whole)
}

func (r *responsesReader) event(data []byte) (last bool, err error) {
	r.current = responseEvent{}
	e := &r.current
	if err := wire.Decode(data, e); err != nil {
		return false, err
	}
	switch e.Type {
	case "response.output_text.delta", "response.refusal.delta":
		r.answer.Add(r.itemFor(e.ItemID, model.TypeText).Part, e.Delta)
	case "response.reasoning_summary_text.delta", "response.reasoning_text.delta":
		r.answer.Add(r.itemFor(e.ItemID, model.TypeThinking).Part, e.Delta)
	case "response.reasoning_summary_part.added":
		if e.SummaryIndex > 0 {
			r.answer.Add(r.itemFor(e.ItemID, model.TypeThinking).Part, "\n\n")
		}
	case "response.output_item.added": // reasoning must keep its place before the calls
		var it item
		if codec.Decode(e.Item, &it) == nil && it.Type == "reasoning" {
			r.itemFor(it.ID, model.TypeThinking)
		}
	case "response.output_item.done":
		err = r.take(e.Item)
	case "response.completed", "response.incomplete", "response.failed":
		return true, r.finish(cmp.Or(e.Response, &response{Status: strings.TrimPrefix(e.Type, "response.")}))
	case "error":
		return true, wire.Failure(0, data)
	}
	if strings.HasPrefix(e.Type, "response.") {
		r.progress()
	}
	return false, err
}

// itemFor returns the unfinished item that a delta or a finished item belongs
// to. Some servers leave ids out, or change them between events.
func (r *responsesReader) itemFor(id, blockType string) *outputItem {
	var found *outputItem
	for _, it := range r.items {
		if !it.done && it.Type == blockType && (found == nil || it.id == id) {
			found = it
		}
	}
	if found == nil {
		found = &outputItem{Part: r.answer.Open(model.Block{Type: blockType}), id: id}
		r.items = append(r.items, found)
	}
	return found
}

func (r *responsesReader) take(raw codec.Raw) error {
	var it item
	if err := wire.Decode(raw, &it); err != nil {
		return err
	}
	var out *outputItem
	switch it.Type {
	case "message":
		out = r.itemFor(it.ID, model.TypeText)
		r.settle(out, join(it.Content, ""))
		out.Native = codec.Encode(it.itemLabels)
	case "reasoning":
		out = r.itemFor(it.ID, model.TypeThinking)
		r.settle(out, cmp.Or(join(it.Summary, "\n\n"), join(it.Content, "")))
		if it.Encrypted != "" { // without it the server would look for a stored item
			out.Native = codec.Encode(raw)
		}
	case "function_call":
		out = r.itemFor(it.ID, model.TypeToolUse)
		out.ID, out.Name, out.Native = it.CallID, it.Name, codec.Encode(it.itemLabels)
		out.Body = []byte(argumentText(it.Arguments))
		r.answer.Ready(out.Part)
	default:
		return nil
	}
	out.kind, out.done = it.Type, true
	return nil
}

// settle gives an item its final text, and shows it if no delta did.
func (r *responsesReader) settle(out *outputItem, final string) {
	if len(out.Body) == 0 {
		r.answer.Add(out.Part, final)
	} else if final != "" {
		out.Body = []byte(final)
	}
}

func join(parts []textPart, separator string) string {
	texts := make([]string, len(parts))
	for i, p := range parts {
		texts[i] = p.Text + p.Refusal
	}
	return strings.Join(texts, separator)
}

func (r *responsesReader) finish(res *response) error {
	r.answer.ID, r.answer.Usage = res.ID, res.Usage.tokens()
	switch {
	case res.Made():
		return res.Failure()
	case res.Status == "failed":
		return model.Errorf(model.ServerError, "the server gave up on the answer")
	case res.Incomplete.Reason == "content_filter":
		r.answer.Stop = model.StopRefusal
	case res.Status == "incomplete":
		r.answer.Stop = model.StopMaxTokens
	default:
		r.answer.Stop = model.StopEnd
	}
	// The response lists every item again. Those that had no event of their own,
	// such as a call that was cut off, are taken from there.
	streamed := slices.DeleteFunc(slices.Clone(r.items), func(it *outputItem) bool { return !it.done })
	for _, raw := range res.Output {
		var it item
		if err := wire.Decode(raw, &it); err != nil {
			return err
		}
		if i := slices.IndexFunc(streamed, func(s *outputItem) bool { return s.kind == it.Type }); i >= 0 {
			streamed = slices.Delete(streamed, i, i+1) // not by id, which some servers change
		} else if err := r.take(raw); err != nil {
			return err
		}
	}
	return nil
}
