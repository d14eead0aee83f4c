// Package proxy is the sandbox's only way to the network: an HTTP proxy that
// lets the allowed hosts through.
package proxy

import (
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"slices"
	"sync"

	"goppi/internal/base/env"
)

// Config is what a Proxy decides by.
type Config struct {
	// Lists returns the current rules: a host, "*.example.com" or "*", with or without ":port".
	Lists func() (allowed, denied []string)
	// Env may name the user's own proxy, which all traffic then goes through.
	Env env.Vars
	// Local answers requests that are addressed to the proxy itself.
	Local http.HandlerFunc
	// Resolve looks up a name. Nil means the system's resolver.
	Resolve func(ctx context.Context, host string) ([]netip.Addr, error)
}

// A Proxy serves any number of listeners. It is safe for concurrent use.
type Proxy struct {
	config Config
	server *http.Server
	stop   context.CancelFunc

	mu       sync.Mutex
	refusals []string
}

// New returns a proxy that does not listen yet.
func New(c Config) *Proxy {
	ctx, stop := context.WithCancel(context.Background())
	p := &Proxy{config: c, stop: stop}
	p.server = &http.Server{
		Handler:     http.HandlerFunc(p.handle),
		BaseContext: func(net.Listener) context.Context { return ctx },
		ErrorLog:    log.New(io.Discard, "", 0), // the terminal is not ours
	}
	return p
}

// Serve accepts connections in the background, until l or the proxy is closed.
func (p *Proxy) Serve(l net.Listener) {
	go func() { _ = p.server.Serve(l) }()
}

// Close ends every connection.
func (p *Proxy) Close() {
	p.stop()
	_ = p.server.Close() // a listener may be closed already
}

// TakeRefusals returns the hosts that were refused since the last call, each with its reason.
func (p *Proxy) TakeRefusals() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	refusals := p.refusals
	p.refusals = nil
	return refusals
}

func (p *Proxy) handle(w http.ResponseWriter, r *http.Request) {
	isTunnel := r.Method == http.MethodConnect
	if !isTunnel && r.URL.Host == "" && p.config.Local != nil {
		p.config.Local(w, r)
		return
	}
	to, err := destinationOf(r)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	via, err := upstream(p.config.Env, to, isTunnel)
	var addresses []netip.Addr
	if err == nil {
		addresses, err = p.admit(r.Context(), to, via != nil)
	}
	switch {
	case err != nil:
		p.fail(w, err)
	case isTunnel:
		p.tunnel(w, r, route{to, addresses, via})
	default:
		p.forward(w, r, route{to, addresses, via})
	}
}

func (p *Proxy) fail(w http.ResponseWriter, err error) {
	refused, ok := errors.AsType[refusal](err)
	if !ok {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	const most = 5
	p.mu.Lock()
	if len(p.refusals) < most && !slices.Contains(p.refusals, refused.Error()) {
		p.refusals = append(p.refusals, refused.Error())
	}
	p.mu.Unlock()
	http.Error(w, "goppi's sandbox refused "+refused.Error(), http.StatusForbidden)
}

// forward passes on a plain request. Its Host header is that of the URL that
// was judged, whatever the client sent.
func (p *Proxy) forward(w http.ResponseWriter, r *http.Request, route route) {
	transport := &http.Transport{DisableKeepAlives: true, DisableCompression: true, Proxy: http.ProxyURL(route.via)}
	if route.via == nil {
		transport.DialContext = func(ctx context.Context, _, _ string) (net.Conn, error) { return route.dial(ctx) }
	}
	forwarder := httputil.ReverseProxy{
		Rewrite:       func(pr *httputil.ProxyRequest) { pr.Out.URL = new(*r.URL) }, // with its query as it was
		Transport:     transport,
		FlushInterval: -1,
		ErrorLog:      p.server.ErrorLog,
		ErrorHandler:  func(w http.ResponseWriter, _ *http.Request, err error) { p.fail(w, err) },
	}
	forwarder.ServeHTTP(w, r)
}

func (p *Proxy) tunnel(w http.ResponseWriter, r *http.Request, route route) {
	remote, err := route.dial(r.Context())
	if err != nil {
		p.fail(w, err)
		return
	}
	defer func() { _ = remote.Close() }()
	client, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer func() { _ = client.Close() }()
	// The request's own context would end when the client has merely stopped sending.
	defer context.AfterFunc(p.server.BaseContext(nil), func() { _, _ = client.Close(), remote.Close() })()
	_, _ = io.WriteString(client, "HTTP/1.1 200 Connection established\r\n\r\n")
	var sending sync.WaitGroup
	sending.Go(func() { pour(remote, buffered) })
	pour(client, remote)
	sending.Wait()
}

// pour copies until from ends, and passes that end on.
func pour(to net.Conn, from io.Reader) {
	_, err := io.Copy(to, from)
	if half, ok := to.(interface{ CloseWrite() error }); ok && err == nil {
		_ = half.CloseWrite()
		return
	}
	_ = to.Close()
}
