package modeltest

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
)

const (
	hi      = `{"role":"user","content":"hi"}`
	hello   = `{"role":"assistant","content":"hello"}`
	note    = `{"role":"system","content":"note"}`
	use     = `{"type":"tool_use","id":"a","name":"read","input":{}}`
	result  = `{"type":"tool_result","tool_use_id":"a","content":"x"}`
	marked  = `"cache_control":{"type":"ephemeral"}`
	readDef = `{"name":"read","input_schema":{"type":"object"}}`
	lateDef = `{"name":"late","input_schema":{"type":"object"},"defer_loading":true}`
	lateRef = `{"type":"tool_reference","tool_name":"late"}`
)

// with adds members to a JSON object.
func with(object, members string) string { return object[:len(object)-1] + "," + members + "}" }

func tools(definitions ...string) string { return `"tools":` + list(definitions...) }

func resultOf(blocks ...string) string {
	return `{"type":"tool_result","tool_use_id":"a","content":` + list(blocks...) + `}`
}

func answeredWith(blocks ...string) string {
	return history(hi, from(assistant, use), from(user, blocks...))
}

func TestMessagesParameters(t *testing.T) {
	const old, haiku = `"anthropic-version":"2023-06-01",`, `"model":"claude-haiku-4-5-20251001",`
	judge(t, Messages, []verdict{
		{"no version", `"anthropic-version":""`, "header is required"},
		{"unknown version", `"anthropic-version":"2020-01-01"`, "not a valid version"},
		{"unknown field", `"colour":1`, "colour: Extra inputs are not permitted"},
		{"no max_tokens", `"max_tokens":null`, "max_tokens: Field required"},
		{"max_tokens at the limit", `"max_tokens":128000`, accepted},
		{"max_tokens over the limit", haiku + `"max_tokens":64001`, "64001 > 64000"},
		{"sampling in the current version", `"temperature":1`, "temperature: Extra inputs"},
		{"default sampling in the old version", old + `"temperature":1`, accepted},
		{"sampling on a new model", old + `"temperature":0.5`, "deprecated for this model"},
		{"sampling on an old model", old + haiku + `"top_k":5`, accepted},
		{"edits without their beta", `"context_management":{}`, "context_management: Extra inputs"},
		{"edits", `"anthropic-beta":"x, context-management-2025-06-27","context_management":{}`, accepted},
		{"edits with compaction", `"anthropic-beta":"compact-2026-09-04,compact-2026-01-12","context_management":{},"compaction":{}`, "together"},
		{"clearing thinking second", `"anthropic-beta":"compact-2026-01-12","context_management":{"edits":[{},{"type":"clear_thinking_20251015"}]}`, "first edit"},
		{"top effort", `"output_config":{"effort":"max"}`, accepted},
		{"xhigh on 4.6", `"model":"claude-opus-4-6","output_config":{"effort":"xhigh"}`, "effort level 'xhigh'"},
		{"effort on Haiku 4.5", haiku + `"output_config":{"effort":"low"}`, "does not support the effort"},
		{"thinking off on 5.6", `"thinking":{"type":"disabled"}`, "not supported for this model"},
		{"adaptive on 4.5", haiku + `"thinking":{"type":"adaptive"}`, "not supported for this model"},
		{"thinking off on Opus 5", `"model":"claude-opus-5","thinking":{"type":"disabled"}`, accepted},
		{"thinking off at max", `"model":"claude-opus-5","thinking":{"type":"disabled"},"output_config":{"effort":"max"}`, "at effort 'max'"},
		{"between tools", `"model":"claude-sonnet-5-5","thinking":{"type":"between_tools"}`, accepted},
		{"budget", haiku + `"thinking":{"type":"enabled","budget_tokens":1024}`, accepted},
		{"small budget", haiku + `"thinking":{"type":"enabled","budget_tokens":1023}`, "1024"},
		{"budget of all the output", haiku + `"thinking":{"type":"enabled","budget_tokens":2000}`, "must be greater"},
		{"binding without its beta", `"thinking":{"type":"adaptive","block_binding":{}}`, "block_binding: Extra inputs"},
		{"another maker's model", `"model":"local","max_tokens":999999,"thinking":{"type":"disabled"},` + history(hi, hello), accepted},
	})
}

func TestMessagesHistory(t *testing.T) {
	const effort = `{"role":"system","content":[],"output_config":{"effort":"low"}}`
	addition := from(system, `{"type":"tool_addition","tool":{"type":"tool_reference","name":"late"}}`)
	judge(t, Messages, []verdict{
		{"no messages", history(), "at least one message"},
		{"too many messages", history(numbered(maxMessages/2, hi+","+hello), hi), "at most 100000"},
		{"neighbours of one role", history(hi, hi, hello, from(assistant, use), from(user, result), hi), accepted},
		{"results before text", answeredWith(result, text("go on")), accepted},
		{"text before results", answeredWith(text("go on"), result), "without `tool_result` blocks immediately after: a"},
		{"unanswered call", answeredWith(text("go on")), "messages.1: `tool_use` ids were found without"},
		{"orphan result", history(from(user, result)), "unexpected `tool_use_id`"},
		{"two results", answeredWith(result, result), "single result"},
		{"repeated id", history(hi, from(assistant, use), from(user, result), from(assistant, use), from(user, result)), "must be unique"},
		{"foreign id", history(hi, from(assistant, strings.Replace(use, `"a"`, `"a|b"`, 1))), "should match pattern"},
		{"input as text", history(hi, from(assistant, strings.Replace(use, `{}`, `"{}"`, 1))), "valid dictionary"},
		{"call from the user", history(from(user, use)), "Input tag 'tool_use'"},
		{"image in an error", answeredWith(with(resultOf(imageBlock("image/png", pngData(t, 1))), `"is_error":true`)), "must be type `text`"},
		{"empty result", answeredWith(`{"type":"tool_result","tool_use_id":"a","content":""}`), accepted},
		{"empty text in a result", answeredWith(resultOf(text(""))), "must be non-empty"},
		{"empty text", history(from(user, text(""))), "must be non-empty"},
		{"blank text", history(from(user, text(" \n"))), "non-whitespace"},
		{"empty message", history(hi, from(assistant), hi), "non-empty content"},
		{"unknown field in a message", history(with(hi, `"id":1`)), "messages.0.id: Extra inputs"},
		{"unknown field in a block", history(from(user, with(text("x"), `"id":1`))), "messages.0.content.0.id: Extra inputs"},
		{"citations on user text", history(from(user, with(text("x"), `"citations":[]`))), "citations: Extra inputs"},
		{"document from the assistant", history(hi, from(assistant, pdfBlock("%PDF-")), hi), "within assistant turns"},
		{"prefill", history(hi, hello), "prefill"},
		{"prefill on 4.5", `"model":"claude-opus-4-5",` + history(hi, hello), accepted},
		{"paused turn", history(hi, from(assistant, `{"type":"server_tool_use"}`)), accepted},
		{"system message", history(hi, note, hello, hi, note), accepted},
		{"system message first", history(note, hi), "must follow"},
		{"system message before the user", history(hi, note, hi), "must precede"},
		{"system message on Sonnet 5", `"model":"claude-sonnet-5",` + history(hi, note), "not supported on this model"},
		{"effort message anywhere", `"anthropic-beta":"mid-conversation-output-config-2026-07-01",` + history(effort, hi), accepted},
		{"effort message without its beta", history(effort, hi), "output_config: Extra inputs"},
		{"added tool", `"anthropic-beta":"inline-tools-2026-09-15",` + tools(readDef, lateDef) + "," + history(hi, addition), accepted},
		{"added unknown tool", `"anthropic-beta":"inline-tools-2026-09-15",` + history(hi, addition), "'late' not found"},
	})
}

func TestMessagesTools(t *testing.T) {
	named := func(name string) string { return strings.Replace(readDef, "read", name, 1) }
	strict := func(properties string) string {
		return `{"name":"t#","strict":true,"input_schema":{"type":"object","additionalProperties":false,"properties":{` + properties + `}}}`
	}
	oneStrict := func(properties string) string { return tools(strings.Replace(strict(properties), "t#", "t", 1)) }
	judge(t, Messages, []verdict{
		{"longest name", tools(named(strings.Repeat("n", 128))), accepted},
		{"long name", tools(named(strings.Repeat("n", 129))), "should match pattern"},
		{"dotted name", tools(named("a.b")), "should match pattern"},
		{"repeated name", tools(readDef, readDef), "must be unique"},
		{"unknown field", tools(with(readDef, `"parameters":{}`)), "tools.0.parameters: Extra inputs"},
		{"root anyOf", tools(`{"name":"t","input_schema":{"type":"object","anyOf":[]}}`), "at the top level"},
		{"both domain lists", tools(`{"type":"web_search_20250305","name":"web_search","allowed_domains":[],"blocked_domains":[]}`), "both"},
		{"forced tool", tools(readDef) + `,"tool_choice":{"type":"any"}`, "not supported for this model"},
		{"forced tool on Haiku", tools(readDef) + `,"tool_choice":{"type":"tool","name":"read"},"model":"claude-haiku-5-5"`, accepted},
		{"all deferred", tools(lateDef), "All tools cannot be deferred"},
		{"too many deferred", tools(readDef, numbered(maxDeferredTools+1, strings.Replace(lateDef, "late", "t#", 1))), "at most 10000"},
		{"reference", tools(readDef, lateDef) + "," + answeredWith(resultOf(lateRef), text("loaded")), accepted},
		{"unknown reference", tools(readDef) + "," + answeredWith(resultOf(lateRef)), "'late' not found in available tools"},
		{"reference beside text", tools(readDef, lateDef) + "," + answeredWith(resultOf(lateRef, text("x"))), "cannot be mixed"},
		{"20 strict tools", tools(numbered(20, strict(`"a":{"type":"string"}`))), accepted},
		{"21 strict tools", tools(numbered(21, strict(""))), "Too many strict tools"},
		{"25 optional parameters", oneStrict(numbered(25, `"p#":{"type":"string"}`)), "too many optional"},
		{"17 unions", oneStrict(numbered(17, `"p#":{"type":["string","null"]}`)), "union types"},
		{"recursion", oneStrict(`"a":{"$ref":"#"}`), "recursive"},
		{"bound", oneStrict(`"a":{"type":"integer","minimum":1}`), "'minimum' is not supported"},
		{"minItems", oneStrict(`"a":{"type":"array","minItems":2}`), "minItems"},
		{"open object", oneStrict(`"a":{"type":"array","items":{"type":"object"}}`), "additionalProperties"},
		{"nullable on 5.6", oneStrict(`"a":{"type":"string","nullable":true}`), "'nullable' is not supported"},
		{"nullable on 5.5", oneStrict(`"a":{"type":"string","nullable":true}`) + `,"model":"claude-opus-5-5"`, accepted},
		{"open output format", `"output_config":{"format":{"type":"json_schema","schema":{"type":"object"}}}`, "additionalProperties"},
	})
}

func TestMessagesMarks(t *testing.T) {
	short, long := with(text("x"), marked), with(text("x"), `"cache_control":{"type":"ephemeral","ttl":"1h"}`)
	judge(t, Messages, []verdict{
		{"four", history(from(user, long, short, short, short)), accepted},
		{"five", marked + "," + history(from(user, numbered(4, short))), "Found 5"},
		{"an hour after five minutes", history(from(user, short, long)), "must not come after"},
		{"unknown ttl", `"cache_control":{"type":"ephemeral","ttl":"2h"}`, "'5m' or '1h'"},
		{"on thinking", history(hi, from(assistant, `{"type":"thinking","thinking":"","signature":"x",`+marked+`}`), hi), "cache_control: Extra inputs"},
		{"on a deferred tool", tools(readDef, with(lateDef, marked)), "cannot have both"},
	})
}

func sourced(kind, mediaType, data string) string {
	return fmt.Sprintf(`{"type":%q,"source":{"type":"base64","media_type":%q,"data":%q}}`, kind, mediaType, data)
}

func imageBlock(mediaType, data string) string { return sourced("image", mediaType, data) }

func pdfBlock(content string) string {
	return sourced("document", pdfType, base64.StdEncoding.EncodeToString([]byte(content)))
}

func TestMessagesMedia(t *testing.T) {
	const small = `"model":"claude-haiku-4-5",`
	pictures := func(n, width int) string {
		return history(from(user, numbered(n, imageBlock("image/png", pngData(t, width)))))
	}
	pdf := func(pages int) string {
		return history(from(user, pdfBlock("%PDF-/Type /Pages "+numbered(pages, "/Type /Page "))))
	}
	judge(t, Messages, []verdict{
		{"20 large images", pictures(20, 8000), accepted},
		{"huge image", pictures(1, 8001), `"error_code":"image_dimensions_too_large","max_side_length_pixels":8000,"paths":["messages.0.content.0"]`},
		{"21 images", pictures(21, 2000), accepted},
		{"21 large images", pictures(21, 2001), `"max_side_length_pixels":2000`},
		{"601 images", pictures(601, 1), "too many images"},
		{"101 images on 4.5", small + pictures(101, 1), "too many images"},
		{"unknown format", history(from(user, imageBlock("image/bmp", "AAAA"))), "Input should be 'image/jpeg'"},
		{"wrong format", history(from(user, imageBlock("image/jpeg", pngData(t, 1)))), "does not match"},
		{"heavy image", history(from(user, imageBlock("image/png", strings.Repeat("A", 10<<20+4)))), "exceeds 10 MB"},
		{"600 pages", pdf(600), accepted},
		{"601 pages", pdf(601), "600 PDF pages"},
		{"101 pages on 4.5", small + pdf(101), "100 PDF pages"},
		{"encrypted PDF", history(from(user, pdfBlock("%PDF- /Encrypt"))), "password protected"},
		{"no PDF", history(from(user, pdfBlock("text"))), "not valid"},
	})
}
