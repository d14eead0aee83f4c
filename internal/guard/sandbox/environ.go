package sandbox

import (
	"cmp"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"goppi/internal/base/env"
)

// environ returns vars as a confined command gets them.
func (c *Cell) environ(vars env.Vars) env.Vars {
	site, proxy := c.layout.site, "http://"+c.proxyAddress
	vars = vars.With(env.Vars{"TMPDIR": site.tmpdir(), "TMPPREFIX": filepath.Join(site.tmpdir(), "zsh")})
	for name, value := range map[string]string{"http_proxy": proxy, "https_proxy": proxy, "all_proxy": proxy, "no_proxy": "localhost,127.0.0.1,::1"} {
		vars[name], vars[strings.ToUpper(name)] = value, value
	}
	// The user's own caches are read-only: a build outside would trust what is in them.
	cache := cmp.Or(site.cache, site.tmpdir())
	vars["GOPROXY"] = proxy + modulesPath + "," + cmp.Or(goSetting(vars, "GOPROXY"), "https://proxy.golang.org,direct")
	for name, dir := range map[string]string{
		"GOCACHE": "go-build", "GOPATH": "go", "GOMODCACHE": "go/pkg/mod", "npm_config_cache": "npm", "YARN_CACHE_FOLDER": "yarn", "XDG_CACHE_HOME": "xdg",
	} {
		delete(vars, strings.ToUpper(name)) // npm reads both
		vars[name] = filepath.Join(cache, dir)
	}
	for _, name := range site.SecretVars {
		delete(vars, name)
	}
	return vars
}

// goSetting returns a variable as the go command would, which "go env -w" may have set.
func goSetting(vars env.Vars, name string) string {
	config := cmp.Or(vars["XDG_CONFIG_HOME"], filepath.Join(vars["HOME"], ".config"))
	if runtime.GOOS == "darwin" {
		config = filepath.Join(vars["HOME"], "Library", "Application Support")
	}
	saved := readSmall(cmp.Or(vars["GOENV"], filepath.Join(config, "go", "env")))
	return cmp.Or(vars[name], env.Parse(strings.Split(saved, "\n"))[name])
}

const modulesPath = "/go-modules"

// serveModule offers the Go modules that the user has already downloaded, so
// that the sandbox's own cache fills with no network. Lists of versions are left
// to the next proxy: the cache's would make an old version look like the latest.
func (s *Sandbox) serveModule(w http.ResponseWriter, r *http.Request) {
	vars := s.config.Env
	gopath, _, _ := strings.Cut(cmp.Or(goSetting(vars, "GOPATH"), filepath.Join(vars["HOME"], "go")), ":")
	downloads := resolve(filepath.Join(cmp.Or(goSetting(vars, "GOMODCACHE"), filepath.Join(gopath, "pkg", "mod")), "cache", "download"))
	name, ok := strings.CutPrefix(path.Clean(r.URL.Path), modulesPath+"/")
	// Only what is read-only is served: this must not get around DenyRead, and
	// in a writable place a command could lay a link to anything.
	s.mu.Lock()
	ok = ok && s.current != nil && slices.Contains([]access{readOnly, private}, s.current.layout.access(filepath.Join(downloads, name)))
	s.mu.Unlock()
	root, err := os.OpenRoot(downloads)
	if err == nil {
		defer func() { _ = root.Close() }()
	}
	if err != nil || !ok || !slices.Contains([]string{".info", ".mod", ".zip"}, path.Ext(name)) {
		http.NotFound(w, r)
		return
	}
	http.ServeFileFS(w, r, root.FS(), name)
}
