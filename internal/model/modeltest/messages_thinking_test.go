package modeltest

import (
	"strings"
	"testing"
)

const mismatch = "The block is bound to a different conversation"

// think returns the thinking block with which a new server answers a request.
func think(t *testing.T, changes string) string {
	t.Helper()
	answer := parse(t, ask(t, start(t, saying(Reply{Thinking: "Hm."})), Messages, changes))
	return string(encode(answer.get("content").items()[0].value))
}

func TestPreservedThinking(t *testing.T) {
	idleDef := strings.Replace(lateDef, "late", "idle", 1)
	setup := `"system":"Be brief.",` + tools(readDef, lateDef, idleDef) + ","
	// conversation has a round for each thinking block, which may be left out.
	conversation := func(thinking ...string) string {
		messages := []string{hi, from(assistant, use), from(user, resultOf(lateRef))}
		for _, block := range thinking {
			messages = append(messages, from(assistant, strings.TrimPrefix(block+","+text("so"), ",")), hi)
		}
		return setup + history(messages...)
	}
	a := think(t, conversation())
	b := think(t, conversation(a))
	c := think(t, conversation(a, b))
	withoutA := think(t, conversation("", b))
	whole := conversation(a, b, c)
	edit := func(old, replacement string) string { return strings.Replace(whole, old, replacement, 1) }

	judge(t, Messages, []verdict{
		{"unchanged", whole, accepted},
		{"system message appended", strings.TrimSuffix(whole, "]") + "," + note + "]", accepted},
		{"mark added", edit(hi, from(user, with(text("hi"), marked))), accepted},
		{"keys reordered", edit(hi, `{ "content": "hi", "role": "user" }`), accepted},
		{"oldest omitted", conversation("", b, c), accepted},
		{"newest omitted", conversation(a, b, ""), accepted},
		{"all omitted", conversation("", "", ""), accepted},
		{"made after an omission", conversation("", b, withoutA), accepted},
		{"unreferenced deferred tool edited", edit(`"idle"`, `"other"`), accepted},
		{"other parameters", whole + `,"model":"claude-opus-5-6","output_config":{"effort":"low"},"tool_choice":{"type":"none"}`, accepted},

		{"system edited", edit("brief", "bold"), mismatch},
		{"tool edited", edit(readDef, with(readDef, `"description":"new"`)), mismatch},
		{"deferral toggled", edit(idleDef, strings.Replace(idleDef, "true", "false", 1)), mismatch},
		{"referenced deferred tool edited", edit(lateDef, with(lateDef, `"description":"new"`)), mismatch},
		{"message edited", edit(`"so"`, `"thus"`), mismatch},
		{"message inserted", edit(hi, hi+","+hi), mismatch},
		{"mark-like input edited", edit(`"input":{}`, `"input":{`+marked+`}`), mismatch},
		{"cut ahead of thinking", setup + history(hi, from(assistant, c, text("so")), hi), mismatch},
		{"middle omitted", conversation(a, "", c), mismatch},
		{"reordered", conversation(b, a, c), mismatch},
		{"restored", conversation(a, b, withoutA), mismatch},
		{"text altered", edit(`"thinking":""`, `"thinking":"x"`), "cannot be modified"},
		{"signature made up", edit(`"signature":"`, `"signature":"AAAA`), "Invalid `signature`"},
	})

	t.Run("dropped on request", func(t *testing.T) {
		const drop = `,"anthropic-beta":"` + betaBinding + `","thinking":{"type":"adaptive","block_binding":{"prefix_mismatch_behavior":"drop_block"}}`
		answer := parse(t, ask(t, start(t, saying(Reply{Text: "ok"})), Messages, edit(`"so"`, `"thus"`)+drop))
		if dropped := answer.get("input_transformations").items(); len(dropped) != 2 || dropped[0].text("path") != "messages.5.content.0" {
			t.Errorf("answer = %s", encode(answer.value))
		}
	})
}

func TestThinkingTextIsShownOnRequest(t *testing.T) {
	for changes, want := range map[string]string{
		``: "",
		`"thinking":{"type":"adaptive","display":"summarized"}`:    "Hm.",
		`"thinking":{"type":"adaptive"},"model":"claude-opus-4-6"`: "Hm.",
	} {
		if got := parse(t, think(t, changes)).text("thinking"); got != want {
			t.Errorf("with %s, thinking = %q, want %q", changes, got, want)
		}
	}
}
