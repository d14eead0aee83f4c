package proxy

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"

	"goppi/internal/base/env"
)

func lists(allowed, denied string) func() ([]string, []string) {
	return func() ([]string, []string) { return strings.Fields(allowed), strings.Fields(denied) }
}

func resolveTo(addresses string) func(context.Context, string) ([]netip.Addr, error) {
	return func(context.Context, string) (list []netip.Addr, err error) {
		for address := range strings.FieldsSeq(addresses) {
			list = append(list, netip.MustParseAddr(address))
		}
		if list == nil {
			err = errors.New("no such host")
		}
		return list, err
	}
}

// These only judge: nothing is dialled.
func TestWhatIsAdmitted(t *testing.T) {
	const public = "203.0.113.7"
	for _, c := range []struct {
		host, allowed, denied, addresses string
		want                             bool
	}{
		{"a.test", "a.test", "", public, true},
		{"A.Test.", "a.TEST", "", public, true},
		{"a.test", "", "", public, false},
		{"b.a.test", "a.test", "", public, false},
		{"c.b.a.test", "*.a.test", "", public, true},
		{"a.test", "*.a.test", "", public, false},
		{"ba.test", "*.a.test", "", public, false},
		{"a.test", "a.test:443", "", public, true},
		{"a.test", "a.test:80", "", public, false},
		{"A.test.", "*", "a.test.", public, false},
		{"b.a.test", "b.a.test", "*.a.test", public, false},
		{"a.test", "a.test", public, public, false},
		{public, "*.113.7", "", "", false},
		{"a.test", "*", "", "127.0.0.1", false},
		{"a.test", "a.test", "", public + " 10.0.0.1", false},
		{"a.test", "a.test", "", "::ffff:192.168.0.1", false},
		{"a.test", "a.test", "", "64:ff9b::a00:1", false},
		{"a.test", "a.test", "", "fe80::1%eth0", false},
		{"a.test", "a.test", "", "0.0.0.0", false},
		{"a.test", "a.test localhost", "", "169.254.1.1", false},
		{"a.test", "a.test localhost", "", "::1 127.0.0.1", true},
		{"a.test", "a.test localhost:80", "", "127.0.0.1", false},
		{"a.test", "a.test 10.0.0.1", "", "10.0.0.1", true},
		{"127.0.0.1", "*", "", "", false},
		{"::ffff:127.0.0.1", "127.0.0.1", "localhost", "", false},
		{"::1", "[::1]:443", "", "", true},
	} {
		p := New(Config{Lists: lists(c.allowed, c.denied), Resolve: resolveTo(c.addresses)})
		_, err := p.admit(t.Context(), destination{canonical(c.host), 443}, false)
		if _, refused := errors.AsType[refusal](err); refused == c.want || c.want && err != nil {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestARefusedHostIsNotLookedUp(t *testing.T) {
	p := New(Config{Lists: lists("", "denied.test"), Resolve: func(_ context.Context, host string) ([]netip.Addr, error) {
		t.Errorf("%s was looked up", host)
		return nil, nil
	}})
	for _, host := range []string{"unlisted.test", "denied.test"} {
		if _, err := p.admit(t.Context(), destination{host, 443}, false); err == nil {
			t.Errorf("%s was admitted", host)
		}
	}
}

func serve(t *testing.T, c Config) (*Proxy, string) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	p := New(c)
	p.Serve(l)
	t.Cleanup(p.Close)
	return p, l.Addr().String()
}

// exchange sends raw requests, and returns the last status and body.
func exchange(t *testing.T, address, requests string) string {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close() }()
	_, _ = io.WriteString(conn, requests)
	replies := bufio.NewReader(conn)
	response, err := http.ReadResponse(replies, nil)
	if err == nil && response.StatusCode == http.StatusOK && strings.HasPrefix(requests, "CONNECT") {
		response, err = http.ReadResponse(replies, nil)
	}
	if err != nil {
		t.Fatal(err)
	}
	body, _ := io.ReadAll(response.Body)
	return fmt.Sprint(response.StatusCode, " ", string(body))
}

func echo(t *testing.T) (port string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		host, _, _ := strings.Cut(r.Host, ":")
		_, _ = fmt.Fprint(w, host, " ", r.RequestURI, r.Header.Get("Proxy-Authorization"))
	}))
	t.Cleanup(server.Close)
	return server.URL[strings.LastIndexByte(server.URL, ':')+1:]
}

const inner = "GET /inner HTTP/1.1\r\nHost: tunnelled\r\n\r\n"

func TestRequests(t *testing.T) {
	port := echo(t)
	p, address := serve(t, Config{Lists: lists("*.ok.test localhost", ""), Resolve: resolveTo("::1 127.0.0.1")})
	for target, want := range map[string]string{
		"GET http://a.ok.test:PORT/x?a;b":     "200 a.ok.test /x?a;b",
		"CONNECT A.ok.test.:PORT":             "200 tunnelled /inner",
		"GET http://bad.test:PORT/":           "403",
		"CONNECT bad.test:PORT":               "403",
		"GET /":                               "400",
		"GET https://a.ok.test:PORT/":         "400",
		"GET http://a.ok.test@bad.test:PORT/": "400",
		"CONNECT bad.test@a.ok.test:PORT":     "400",
		"CONNECT bad.test%00.ok.test:PORT":    "400",
		"CONNECT bad.test\x00.ok.test:PORT":   "400",
		"CONNECT a.o\u212a.test:PORT":         "400",
		"CONNECT a..ok.test:PORT":             "400",
		"CONNECT [::1%25a.ok.test]:PORT":      "400",
		"CONNECT 2130706433:PORT":             "400",
		"CONNECT 0x7f.1:PORT":                 "400",
		"CONNECT a.ok.test":                   "400",
		"CONNECT a.ok.test:99999999999999999": "400",
	} {
		request := strings.ReplaceAll(target, "PORT", port) + " HTTP/1.1\r\nHost: b.ok.test\r\nProxy-Authorization: x\r\n\r\n" + inner
		if got := exchange(t, address, request); got != want && !strings.HasPrefix(got, want+" ") {
			t.Errorf("%q: got %q, want %q", target, got, want)
		}
	}
	if got, want := strings.Join(p.TakeRefusals(), ";"), "bad.test:"+port+" (not an allowed domain)"; got != want || p.TakeRefusals() != nil {
		t.Errorf("got the refusals %q, want %q, once", got, want)
	}
}

func TestTheUsersOwnProxyIsUsed(t *testing.T) {
	port := echo(t)
	own := New(Config{Lists: lists("* localhost", ""), Resolve: resolveTo("127.0.0.1")})
	defer own.Close()
	var passed atomic.Int32
	corporate := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Proxy-Authorization") == "Basic bWU6cHc=" { // me:pw
			passed.Add(1)
		}
		own.handle(w, r)
	}))
	defer corporate.Close()
	url := strings.Replace(corporate.URL, "//", "//me:pw@", 1)
	_, address := serve(t, Config{
		Lists: lists("*.ok.test", ""), Resolve: resolveTo(""),
		Env: env.Vars{"HTTPS_PROXY": url, "http_proxy": url, "NO_PROXY": "other.test, .direct.ok.test"},
	})
	for target, want := range map[string]string{
		"CONNECT a.ok.test:PORT":        "200 tunnelled /inner",
		"GET http://a.ok.test:PORT/":    "200 a.ok.test /",
		"CONNECT bad.test:PORT":         "403",
		"CONNECT a.direct.ok.test:PORT": "502 no such host",
	} {
		if got := exchange(t, address, strings.ReplaceAll(target, "PORT", port)+" HTTP/1.1\r\nHost: x\r\n\r\n"+inner); !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %q, want %q", target, got, want)
		}
	}
	if passed.Load() != 2 {
		t.Errorf("%d requests reached the user's proxy with its password, want 2", passed.Load())
	}
}
