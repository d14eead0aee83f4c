package e2e

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	mt "goppi/internal/model/modeltest"
)

// only leaves the named variables of all those that point at a model.
func (w *world) only(names ...string) {
	absent := httptest.NewServer(http.NotFoundHandler())
	w.t.Cleanup(absent.Close)
	kept := maps.Clone(w.env)
	maps.DeleteFunc(w.env, func(name, _ string) bool { return strings.HasSuffix(name, "_URL") || strings.HasSuffix(name, "_KEY") })
	w.env["OLLAMA_HOST"], w.env["LLAMACPP_BASE_URL"] = absent.URL, absent.URL // never this machine's own servers
	for _, name := range names {
		w.env[name] = kept[name]
	}
}

func TestChoosingAModel(t *testing.T) {
	for name, c := range map[string]struct {
		flag     string
		only     []string
		env      map[string]string
		id       string
		protocol mt.Protocol
	}{
		"default":            {id: "claude-opus-5-6", protocol: mt.Messages},
		"alias":              {flag: "sonnet[1m]", id: "claude-sonnet-5-6", protocol: mt.Messages},
		"pinned alias":       {flag: "haiku", env: map[string]string{"ANTHROPIC_DEFAULT_HAIKU_MODEL": "glm-5"}, id: "glm-5", protocol: mt.Messages},
		"variable":           {env: map[string]string{"ANTHROPIC_MODEL": "claude-haiku-4-5-20251001"}, id: "claude-haiku-4-5-20251001", protocol: mt.Messages},
		"OpenAI's own":       {flag: "gpt-6-luna", id: "gpt-6-luna", protocol: mt.Responses},
		"compatible server":  {flag: "Qwen/Qwen3", only: []string{"OPENAI_BASE_URL"}, id: "Qwen/Qwen3", protocol: mt.Chat},
		"its first model":    {only: []string{"OPENAI_BASE_URL"}, id: "local", protocol: mt.Chat},
		"forced protocol":    {flag: "openai-responses/local", id: "local", protocol: mt.Responses},
		"nested name":        {flag: "openrouter/anthropic/claude-x", id: "anthropic/claude-x", protocol: mt.Chat},
		"running Ollama":     {only: []string{"OLLAMA_HOST"}, id: "local", protocol: mt.Ollama},
		"running llama.cpp":  {only: []string{"LLAMACPP_BASE_URL"}, id: "local", protocol: mt.Chat},
		"named, with no key": {flag: "local", only: []string{"OLLAMA_HOST"}, id: "local", protocol: mt.Ollama},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, always(done), mt.Models("local"))
			if c.only != nil {
				w.only(c.only...)
			}
			maps.Copy(w.env, c.env)
			w.ok("-p", "go", "--model", c.flag)
			equal(t, w.lastRequest().Model, c.id)
			equal(t, w.lastRequest().Protocol, c.protocol)
		})
	}
}

func TestWithNoModelItSaysHowToStart(t *testing.T) {
	w := replying(t)
	w.only()
	help := w.run("-p", "go").wantCode(1).stderr
	want(t, help, "ANTHROPIC_API_KEY", "ollama")
	equal(t, strings.Count(help, "\n"), 3)
	want(t, w.run("-p", "go", "--model", "sonnet").wantCode(1).stderr, "needs a key", "ANTHROPIC_API_KEY")
	equal(t, w.exists("~/.local"), false)
}

func TestCredentials(t *testing.T) {
	w := newWorld(t, always(done), mt.Key("right"))
	w.refusalsExpected = true
	w.write(".env", "ANTHROPIC_API_KEY=right\n")
	want(t, w.run("-p", "go").wantCode(1).stdout, "401", "the key came from ANTHROPIC_API_KEY")
	equal(t, len(w.server.Refusals()), 1)

	w.env["ANTHROPIC_AUTH_TOKEN"], w.env["ANTHROPIC_CUSTOM_HEADERS"] = "right\n", "X-Team: a\r\nX-Other: b:c"
	w.ok("-p", "go")
	h := w.lastRequest().Header
	equal(t, []string{h.Get("Authorization"), h.Get("X-Api-Key"), h.Get("X-Team"), h.Get("X-Other")}, []string{"Bearer right", "", "a", "b:c"})

	w.env["MINE"] = "right"
	w.ok("-p", "go", "--model", "mine/m", "--settings", `{"goppi":{"providers":{"mine":{"protocol":"chat","baseUrl":"`+w.server.URL+`","keyEnv":["MINE"]}}}}`)
	equal(t, w.lastRequest().Header.Get("X-Team"), "")
}

func TestTheKeyDoesNotFollowARedirect(t *testing.T) {
	w := newWorld(t, always(done))
	redirect := httptest.NewServer(http.RedirectHandler(w.server.URL+"/v1/messages", http.StatusTemporaryRedirect))
	defer redirect.Close()
	w.env["ANTHROPIC_BASE_URL"] = redirect.URL
	want(t, w.run("-p", "go").wantCode(1).stdout, "redirected to "+w.server.URL)
	equal(t, len(w.server.Requests()), 0)
}

func TestAServerWithOnlyTheOtherOpenAIProtocol(t *testing.T) {
	w := replying(t, calls(bash("true")), done)
	backend, err := url.Parse(w.server.URL)
	must(t, err)
	routes := http.NewServeMux()
	routes.Handle("/v1/chat/completions", httputil.NewSingleHostReverseProxy(backend))
	gateway := httptest.NewServer(routes)
	defer gateway.Close()
	w.env["OPENAI_BASE_URL"] = gateway.URL + "/v1/"
	w.work("--model", "gpt-4.1")
	equal(t, w.lastRequest().Protocol, mt.Chat)
}

func TestEveryModelInTheCatalogueTakesEveryEffort(t *testing.T) {
	for _, model := range strings.Fields(`opus sonnet haiku fable claude-sonnet-5-5 claude-opus-5 claude-sonnet-5 claude-opus-4-8
		claude-sonnet-4-6 claude-opus-4-5 claude-haiku-4-5 gpt-6.2-astra gpt-6-luna gemini/gemini-x ollama/qwen openrouter/a/b`) {
		t.Run(model, func(t *testing.T) {
			w := newWorld(t, always(done))
			for _, w.env["MAX_THINKING_TOKENS"] = range []string{"0", "50000", ""} {
				for _, effort := range []string{"xhigh", "max", "low"} {
					w.ok("-p", "go", "--model", model, "--effort", effort)
				}
			}
			if model != "claude-haiku-4-5" {
				equal(t, w.lastRequest().Effort, "low")
			}
		})
	}
}

func TestASessionMovesBetweenProviders(t *testing.T) {
	w := newWorld(t, func(r *mt.Request) mt.Reply {
		if r.Step()%2 == 0 {
			return calls(bash("echo "+r.Model), read("a"))
		}
		return mt.Reply{Thinking: "So.", Text: "done"}
	})
	w.write("a", "alpha")
	models := []string{"sonnet", "gpt-6.2-sol", "gemini/gemini-x", "deepseek-flash", "ollama/qwen", "gpt-6-luna", "opus", "gemini/gemini-x", "gpt-6.2-sol"}
	for _, model := range models {
		w.work("--continue", "--model", model)
	}
	w.work("--continue")
	equal(t, w.lastRequest().Model, "gpt-6.2-sol")
	equal(t, len(w.results()), 2*len(models)+2)
}

func picture(t *testing.T, width int) string {
	var data bytes.Buffer
	must(t, png.Encode(&data, image.NewGray(image.Rect(0, 0, width, 10))))
	return data.String()
}

func TestImagesReachModelsThatSeeThem(t *testing.T) {
	for model, images := range map[string]int{"sonnet": 1, "gpt-6.2-sol": 1, "gemini/gemini-x": 1, "ollama/qwen": 1, "deepseek-flash": 0} {
		t.Run(model, func(t *testing.T) {
			w := replying(t, calls(read("wide.png"), bash("true")), done)
			w.write("wide.png", picture(t, 9000))
			w.work("--model", model)
			equal(t, w.lastRequest().Last().Images, images)
		})
	}
}

func TestAPDFReachesEveryModel(t *testing.T) {
	const content = "BT /F 10 Tf (Hello from a page) Tj ET"
	pdf, xref := "%PDF-1.4\n", "xref\n0 5\n0000000000 65535 f \n"
	for i, object := range []string{
		"<</Type/Catalog/Pages 2 0 R>>", "<</Type/Pages/Count 1/Kids[3 0 R]>>", "<</Type/Page/Parent 2 0 R/Contents 4 0 R>>",
		fmt.Sprintf("<</Length %d>>\nstream\n%s\nendstream", len(content), content),
	} {
		xref += fmt.Sprintf("%010d 00000 n \n", len(pdf))
		pdf += fmt.Sprintf("%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	pdf += fmt.Sprintf("%strailer\n<</Size 5/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n", xref, len(pdf))
	eachProtocol(t, func(t *testing.T, protocol mt.Protocol, model string) {
		w := replying(t, calls(read("a.pdf")), done)
		w.write("a.pdf", pdf)
		w.work("--model", model)
		if protocol == mt.Messages || protocol == mt.Responses {
			equal(t, w.lastRequest().Last().Documents, 1)
		} else {
			want(t, w.results()[0].Text, "Hello from a page")
		}
	})
}

func TestRefusedImagesAreReplacedOldestFirst(t *testing.T) {
	tooMany := failure(400, "image dimensions exceed max allowed size for many-image requests")
	w := replying(t, calls(read("a.png")), calls(read("a.png")), tooMany, tooMany, done, done)
	w.write("a.png", picture(t, 10))
	want(t, w.work().stderr, "refused an image")
	w.work("--continue")
	var images []int
	for _, r := range w.server.Requests() {
		count := 0
		for _, turn := range r.Turns {
			count += turn.Images
		}
		images = append(images, count)
	}
	equal(t, images, []int{0, 1, 2, 1, 0, 0})
}

func TestCost(t *testing.T) {
	usage := &mt.Usage{Input: 1000, CacheWrite: 2000, CacheRead: 10000, Output: 500}
	w := newWorld(t, always(mt.Reply{Text: "done", Usage: usage}))
	cost := func(args ...string) *float64 { return w.work(append(args, "--output-format", "json")...).result().Cost }
	equal(t, cost("--model", "sonnet"), new((1000*2+2000*2.5+10000*0.1+500*10)/1e6))
	equal(t, cost("--model", "anthropic/unheard-of"), nil)
	equal(t, cost("--model", "anthropic/x", "--settings", `{"goppi":{"models":{"anthropic/x":{"price":{"input":1,"output":2}}}}}`), new(0.014))
	want(t, w.run("-p", "go", "--model", "anthropic/x", "--max-budget-usd", "1").wantCode(1).stderr, "price of anthropic/x is unknown")
}

func TestTheServedWindowIsLearnedAndOverflowIsNamed(t *testing.T) {
	for _, model := range []string{"llamacpp/local", "anthropic/local", "openai-responses/local"} {
		t.Run(model, func(t *testing.T) {
			w := newWorld(t, always(done), mt.Window(8192), mt.Models("local"))
			w.refusalsExpected = true
			equal(t, w.work("--model", model, "--output-format", "json").result().ModelUsage[model]["contextWindow"], any(8192.0))
			want(t, w.run("-p", "go", "--system-prompt", strings.Repeat("word ", 9000), "--model", model).wantCode(1).stdout, "larger window")
			equal(t, len(w.server.Refusals()), 1)
		})
	}
}

func TestOllamaGetsAWindowAndNeverACutPrompt(t *testing.T) {
	w := newWorld(t, always(done))
	w.refusalsExpected = true
	long := strings.Repeat("word ", 9000)
	w.ok("-p", long, "--model", "ollama/qwen", "--settings", `{"goppi":{"models":{"ollama/*":{"body":{"options":{"temperature":0.6}}}}}}`)
	want(t, string(w.lastRequest().Body), `"num_ctx":32768`, `"temperature":0.6`)
	want(t, userText(w.lastRequest()), long)
	w.env["OLLAMA_CONTEXT_LENGTH"] = "4096"
	want(t, w.run("-p", "go", "--system-prompt", long, "--model", "ollama/qwen").wantCode(1).stdout, "larger window")
}

func TestAPromptCutInSilenceIsNoticed(t *testing.T) {
	source := strings.Repeat("\tif err := run(ctx, name); err != nil {\n", 750)
	for counted, noticed := range map[int]bool{3900: true, 4096: true, 7000: false} {
		t.Run(fmt.Sprint(counted), func(t *testing.T) {
			reply := calls(bash("touch ran"))
			reply.Usage = &mt.Usage{Input: counted, Output: 5}
			w := replying(t, reply, done)
			out := w.run("-p", source, "--model", "openai/unlisted", "--dangerously-skip-permissions")
			equal(t, []bool{strings.Contains(out.stderr, "has cut the prompt"), w.exists("ran")}, []bool{noticed, !noticed})
		})
	}
}

func TestAModelInClaudesSettingsYieldsWhenThereIsNoKeyForIt(t *testing.T) {
	w := newWorld(t, always(done), mt.Models("local"))
	w.only("OLLAMA_HOST")
	w.write("~/.claude/settings.json", `{"model": "opus"}`)
	want(t, w.ok("-p", "go").stderr, "opus needs a key", "ollama/local")
}
