package web

import (
	"context"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"noob/core/network"
	"noob/proto"
)

// Beyond what netip knows to be private.
var reserved = [...]string{
	"0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "198.18.0.0/15", "240.0.0.0/4",
	"168.63.129.16/32",                            // Azure's agent
	"::/8", "2001::/32", "2002::/16", "fec0::/10", // these wrap an IPv4 address, or are site-local
}

func isPublic(addr netip.Addr) bool {
	addr = addr.Unmap().WithZone("")
	if netip.MustParsePrefix("64:ff9b::/96").Contains(addr) { // how a network with IPv6 alone reaches IPv4
		addr, _ = netip.AddrFromSlice(addr.AsSlice()[12:])
	}
	within := func(prefix string) bool { return netip.MustParsePrefix(prefix).Contains(addr) }
	return addr.IsGlobalUnicast() && !addr.IsPrivate() && !slices.ContainsFunc(reserved[:], within) && !isOwn(addr)
}

// isOwn reports whether an address is this machine's or, as IPv6 has no private ones in common use, on its link.
func isOwn(addr netip.Addr) bool {
	own, _ := net.InterfaceAddrs()
	return slices.ContainsFunc(own, func(a net.Addr) bool {
		prefix, _ := netip.ParsePrefix(a.String())
		return prefix.Addr() == addr || (addr.Is6() && prefix.Contains(addr))
	})
}

func refusePrivate(host string) error {
	return proto.Fail(proto.KindDenied, host+" is on this machine or a private network, which websearch does not read", "if the task needs it, use curl in bash")
}

// checkHost refuses what is private on the face of it.
func checkHost(host string) error {
	if addr, err := netip.ParseAddr(host); err == nil {
		if isPublic(addr) {
			return nil
		}
		return refusePrivate(host)
	}
	labels := strings.Split(strings.TrimSuffix(host, "."), ".")
	last := labels[len(labels)-1]
	// A last label that starts with a digit makes an address in disguise, such as 0x7f.1.
	if len(labels) == 1 || last == "" || last[0] <= '9' || slices.Contains([]string{"localhost", "local", "localdomain", "internal", "lan", "arpa"}, last) {
		return refusePrivate(host)
	}
	return nil
}

// lookUp returns a host's addresses if all of them are public.
func (c *Client) lookUp(ctx context.Context, host string) ([]netip.Addr, error) {
	resolve := net.DefaultResolver.LookupNetIP
	if c.resolve != nil {
		resolve = c.resolve
	}
	addrs, err := resolve(ctx, "ip", host)
	if slices.ContainsFunc(addrs, func(a netip.Addr) bool { return !isPublic(a) }) {
		return nil, refusePrivate(host)
	}
	return addrs, err
}

// guardedTransport connects to the very addresses that it has checked, or to the user's proxy.
func (c *Client) guardedTransport(getenv func(string) string) *http.Transport {
	dial := new(net.Dialer).DialContext
	if c.dial != nil {
		dial = c.dial
	}
	var proxies sync.Map
	return &http.Transport{
		ForceAttemptHTTP2: true,
		Proxy: func(req *http.Request) (*url.URL, error) {
			proxy, err := network.UserProxy(getenv)(req.URL)
			if proxy == nil {
				return nil, err
			}
			// A name that is unknown here is the proxy's to look up. With socks5h every name is.
			if proxy.Scheme != "socks5h" {
				if _, err := c.lookUp(req.Context(), req.URL.Hostname()); isFailure(err) {
					return nil, err
				}
			}
			proxies.Store(proxy.Hostname(), true)
			return proxy, nil
		},
		DialContext: func(ctx context.Context, network, address string) (conn net.Conn, err error) {
			host, port, _ := net.SplitHostPort(address)
			if _, isProxy := proxies.LoadAndDelete(host); isProxy {
				return dial(ctx, network, address)
			}
			addrs, err := c.lookUp(ctx, host)
			for _, addr := range addrs { // the resolver has put first those that there is a route to
				attempt, cancel := context.WithTimeout(ctx, max(20*time.Second/time.Duration(len(addrs)), 3*time.Second))
				conn, err = dial(attempt, network, net.JoinHostPort(addr.Unmap().String(), port))
				if cancel(); err == nil {
					break
				}
			}
			return conn, err
		},
		DisableKeepAlives: true, // so each request has one dial, right after its choice of proxy
	}
}

func isFailure(err error) bool {
	_, ok := err.(*proto.Failure) //nolint:errorlint // lookUp does not wrap
	return ok
}
