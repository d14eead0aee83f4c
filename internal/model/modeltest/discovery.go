package modeltest

import (
	"cmp"
	"net/http"
	"slices"
)

// defaultOllamaMaximum is the training size that Ollama reports without Window.
const defaultOllamaMaximum = 131_072

func (s *Server) listed() []string {
	if s.models == nil {
		return []string{"scripted"}
	}
	return s.models
}

// modelList is llama.cpp's list if a window was set, and else one that clients
// of both Anthropic and OpenAI can read.
func (s *Server) modelList() object {
	var list []object
	for _, id := range s.listed() {
		entry := object{"id": id, "object": "model", "created": 0, "owned_by": "modeltest"}
		if s.window > 0 {
			entry["owned_by"] = "llamacpp"
			entry["meta"] = object{"n_ctx": s.window, "n_ctx_train": 4 * s.window}
		} else if model := findClaude(id); model.known() {
			entry["type"] = "model"
			entry["max_input_tokens"], entry["max_tokens"] = model.limits().window, model.limits().output
		}
		list = append(list, entry)
	}
	return object{"object": "list", "data": list, "has_more": false}
}

func (s *Server) ollamaTags() object {
	var list []object
	for _, id := range s.listed() {
		list = append(list, object{"name": id, "model": id, "details": ollamaDetails()})
	}
	return object{"models": list}
}

func ollamaDetails() object { return object{"format": "gguf", "family": "llama"} }

func (s *Server) showModel(w http.ResponseWriter, x *exchange) *Error {
	if failure := cmp.Or(x.read(), s.checkPulled(x.Model)); failure != nil {
		return failure
	}
	sendJSON(w, http.StatusOK, object{
		"capabilities": []string{"completion", "tools", "thinking", "vision"},
		"details":      ollamaDetails(),
		"model_info": object{
			"general.architecture": "llama",
			"llama.context_length": cmp.Or(s.window, defaultOllamaMaximum),
		},
	})
	return nil
}

func (s *Server) checkPulled(id string) *Error {
	if s.models == nil || slices.Contains(s.models, id) || slices.Contains(s.models, id+":latest") {
		return nil
	}
	return &Error{Status: http.StatusNotFound, Message: "model '" + id + "' not found"}
}

func countTokens(w http.ResponseWriter, x *exchange) *Error {
	if failure := x.read(); failure != nil {
		return failure
	}
	x.measure()
	sendJSON(w, http.StatusOK, object{"input_tokens": x.tokens})
	return nil
}
