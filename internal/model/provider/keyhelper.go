package provider

import (
	"cmp"
	"context"
	"errors"
	"os/exec"
	"strings"
	"sync"
	"time"

	"goppi/internal/base/proc"
	"goppi/internal/base/text"
	"goppi/internal/model"
)

const (
	helperSource  = "apiKeyHelper"
	helperTimeout = time.Minute
)

// A keyHelper is a command of the user's that prints Anthropic's key.
type keyHelper struct {
	command, dir string
	environ      []string
	lifetime     time.Duration

	mu      sync.Mutex
	key     string
	fetched time.Time
}

// UseKeyHelper has command, run in dir, supply the key where no variable does.
// It must be called before any model is resolved.
func (r *Resolver) UseKeyHelper(command, dir string) error {
	r.helper = &keyHelper{command: command, dir: dir, environ: r.env.List(), lifetime: 5 * time.Minute}
	return r.env.Millis("CLAUDE_CODE_API_KEY_HELPER_TTL_MS", &r.helper.lifetime)
}

// get returns the key, which is a fresh one if it is old or was refused.
func (h *keyHelper) get(ctx context.Context, refused string) (string, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.key != refused && time.Since(h.fetched) < h.lifetime {
		return h.key, nil
	}
	ctx, cancel := context.WithTimeout(ctx, helperTimeout)
	defer cancel()
	cmd := proc.Command(ctx, "/bin/sh", "-c", h.command)
	cmd.Dir, cmd.Env = h.dir, h.environ
	out, err := cmd.Output()
	key := strings.TrimSpace(string(out))
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return "", model.Errorf(model.Unauthorized, "the key's command failed: %s", cmp.Or(text.Line(string(exit.Stderr), 300), exit.String()))
	}
	if key == "" || strings.ContainsAny(key, " \t\r\n") {
		return "", model.Errorf(model.Unauthorized, "the key's command must print the key and nothing else")
	}
	h.key, h.fetched = key, time.Now()
	return key, nil
}

// authorize returns send with the key filled in, and renewed once if the server refuses it.
func (h *keyHelper) authorize(t *model.Target, send model.Send) model.Send {
	return func(ctx context.Context, req *model.Request, l model.Listener) (answer *model.Message, err error) {
		for refused, tries := "", 0; tries < 2; tries++ {
			key, keyErr := h.get(ctx, refused)
			if keyErr != nil || key == refused {
				return nil, cmp.Or(keyErr, err)
			}
			t.Header.Set("X-Api-Key", key)
			t.Header.Set("Authorization", "Bearer "+key)
			if answer, err = send(ctx, req, l); model.FaultOf(err) != model.Unauthorized {
				break
			}
			refused = key
		}
		return answer, err
	}
}
