package proxy

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"goppi/internal/base/env"
)

const dialTimeout = 30 * time.Second

// A route is the way to an admitted destination.
type route struct {
	to        destination
	addresses []netip.Addr
	via       *url.URL // the user's own proxy, or nil
}

func (r route) dial(ctx context.Context) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	if r.via != nil {
		return r.dialUpstream(ctx)
	}
	// Each address gets a head start on the next, so that a dead one costs little.
	const headStart = 300 * time.Millisecond
	type attempt struct {
		conn net.Conn
		err  error
	}
	attempts, err := make(chan attempt), errors.New("no address for "+r.to.host)
	for next, open := 0, 0; next < len(r.addresses) || open > 0; {
		if next < len(r.addresses) {
			go func(address netip.AddrPort) {
				conn, err := new(net.Dialer).DialContext(ctx, "tcp", address.String())
				select {
				case attempts <- attempt{conn, err}:
				case <-ctx.Done():
					if err == nil {
						_ = conn.Close()
					}
				}
			}(netip.AddrPortFrom(r.addresses[next], r.to.port))
			next, open = next+1, open+1
		}
		select {
		case a := <-attempts:
			if a.err == nil {
				return a.conn, nil
			}
			err, open = a.err, open-1
		case <-time.After(headStart):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return nil, err
}

func (r route) dialUpstream(ctx context.Context) (net.Conn, error) {
	dial, port := new(net.Dialer).DialContext, "80"
	if r.via.Scheme == "https" {
		dial, port = new(tls.Dialer).DialContext, "443"
	}
	conn, err := dial(ctx, "tcp", net.JoinHostPort(r.via.Hostname(), cmp.Or(r.via.Port(), port)))
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: r.to.String()}, Host: r.to.String(), Header: http.Header{}}
	if user := r.via.User; user != nil {
		password, _ := user.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	_ = request.Write(conn) // reading fails too
	response, err := http.ReadResponse(bufio.NewReader(byteByByte{conn}), request)
	if err == nil && response.StatusCode != http.StatusOK {
		err = errors.New(response.Status)
	}
	if err != nil {
		_ = conn.Close()
		return nil, fmt.Errorf("the proxy %s: %w", r.via.Host, err)
	}
	return conn, nil
}

// byteByByte keeps a buffer from reading past the header, into the tunnel.
type byteByByte struct{ io.Reader }

func (b byteByByte) Read(p []byte) (int, error) { return b.Reader.Read(p[:min(1, len(p))]) }

// upstream returns the user's own proxy for a destination, or nil.
func upstream(vars env.Vars, to destination, isTunnel bool) (*url.URL, error) {
	name, value := vars.First("http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY")
	if isTunnel {
		name, value = vars.First("https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY")
	}
	if _, exceptions := vars.First("no_proxy", "NO_PROXY"); value == "" || bypasses(to, exceptions) {
		return nil, nil
	}
	if !strings.Contains(value, "://") {
		value = "http://" + value
	}
	via, err := url.Parse(value)
	if err != nil || via.Scheme != "http" && via.Scheme != "https" {
		return nil, errors.New(name + " must be an http or https URL") // its value may hold a password
	}
	return via, nil
}

func bypasses(to destination, exceptions string) bool {
	address, _ := netip.ParseAddr(to.host)
	for exception := range strings.FieldsSeq(strings.ReplaceAll(exceptions, ",", " ")) {
		network, _ := netip.ParsePrefix(exception)
		domain := strings.TrimPrefix(exception, ".")
		if network.Contains(address) || to.in([]string{domain, "*." + domain}) {
			return true
		}
	}
	return to.host == "localhost" || address.IsLoopback()
}
