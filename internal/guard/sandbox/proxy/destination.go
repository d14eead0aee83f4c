package proxy

import (
	"cmp"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

// A destination is a host in its one spelling, and a port.
type destination struct {
	host string
	port uint16
}

func (d destination) String() string { return net.JoinHostPort(d.host, strconv.Itoa(int(d.port))) }

func destinationOf(r *http.Request) (destination, error) {
	port := r.URL.Port()
	if r.Method != http.MethodConnect {
		if r.URL.Scheme != "http" {
			return destination{}, errors.New("this is a proxy: want CONNECT, or an http URL")
		}
		port = cmp.Or(port, "80")
	}
	host := canonical(r.URL.Hostname())
	number, err := strconv.ParseUint(port, 10, 16)
	if err != nil || r.URL.User != nil || !isPlain(r.URL.Hostname()) || !isHost(host) {
		return destination{}, errors.New("want a plain host name or address, and a port")
	}
	return destination{host, uint16(number)}, nil
}

func canonical(host string) string {
	if address, err := netip.ParseAddr(host); err == nil {
		return address.Unmap().String()
	}
	return strings.ToLower(strings.TrimSuffix(host, "."))
}

func isPlain(host string) bool {
	return strings.Trim(host, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.:") == ""
}

// isHost refuses what a resolver might read as an address in disguise, such as
// 2130706433 or 0x7f.1.
func isHost(host string) bool {
	if _, err := netip.ParseAddr(host); err == nil {
		return true
	}
	const longest = 253
	labels := strings.Split(host, ".")
	last := labels[len(labels)-1]
	numeric := strings.Trim(last, "0123456789") == "" || strings.HasPrefix(last, "0x")
	return len(host) <= longest && !strings.Contains(host, ":") && !slices.Contains(labels, "") && !numeric
}

// in reports whether any of the rules covers d.
func (d destination) in(rules []string) bool {
	return slices.ContainsFunc(rules, func(rule string) bool {
		host, port, err := net.SplitHostPort(rule)
		if err != nil {
			host = strings.Trim(rule, "[]")
		} else if port != "*" && port != strconv.Itoa(int(d.port)) {
			return false
		}
		host = canonical(host)
		_, notAddress := netip.ParseAddr(d.host)
		return host == "*" || host == d.host || strings.HasPrefix(host, "*.") && notAddress != nil && strings.HasSuffix(d.host, host[1:])
	})
}
