// Package web searches the web and reads pages for the model: through the
// websearch program where that is installed, and otherwise by itself.
package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"noob/core/config"
	"noob/core/network"
	"noob/core/policy"
	"noob/proto"
)

// A Client serves one session and its sub-agents. The zero value is ready, and safe for concurrent use.
type Client struct {
	given sync.Map // addresses from the user or a search, in normal form

	mu     sync.Mutex
	recent []*document

	// Tests set these.
	resolve func(ctx context.Context, network, host string) ([]netip.Addr, error)
	dial    func(ctx context.Context, network, address string) (net.Conn, error)
}

// A Setup is what is in force for one request.
type Setup struct {
	Policy    *policy.Policy
	ConfigDir string
	Program   string // from FindProgram
	SearXNG   string
	Network   string // a network mode of package config
	// AllowHost decides under ask and strict, and may ask the user.
	AllowHost func(ctx context.Context, host string) bool
	PageSize  int // in bytes
	// Hide masks secrets, before a cut can split one.
	Hide func(string) string
}

// PageSize is the usual size of a page.
const PageSize = 16 << 10

// A Request is a call of the websearch tool.
type Request struct {
	Action                           string // when empty, it follows from the rest
	Query, Site, Freshness, Language string
	URL, Handle                      string
	State                            string
	MaxResults, Page, Seconds        int
	Onion                            bool
}

// An Answer is the outcome of a Request, and may come with an error too.
type Answer struct {
	Source string // where Text is from
	Text   string // not to be trusted
	Note   string // our own
}

// Do carries out a request. Its errors are a *proto.Failure or context.Canceled.
func (c *Client) Do(ctx context.Context, s Setup, r Request) (Answer, error) {
	if err := r.settle(); err != nil {
		return Answer{}, err
	}
	if s.Network == config.NetworkOff {
		return Answer{}, proto.Fail(proto.KindDenied, "the user has switched the network off", "do without it, or say why you need it")
	}
	// Nothing could hold the program to a list of hosts.
	builtIn := s.Program == "" || s.Network == config.NetworkStrict
	switch {
	case r.Action == "fetch", r.Action == "open" && builtIn && strings.Contains(r.Handle, "://"):
		address, err := parseAddress(cmp.Or(r.URL, r.Handle))
		if err != nil {
			return Answer{}, err
		}
		if s.Network == config.NetworkOpen || (s.Network == config.Ask && c.wasGiven(address)) {
			s.AllowHost = func(context.Context, string) bool { return true }
		}
		if err := s.admit(ctx, address); err != nil {
			return Answer{}, err
		}
		if r.URL = address.String(); builtIn {
			return c.read(ctx, s, r, address)
		}
	case !builtIn:
	case r.Action == "search" && !r.Onion:
		return c.search(ctx, s, r)
	case s.Program == "":
		return Answer{}, proto.Fail(proto.KindNotFound, "that needs the websearch program, which is not installed", "give just a query or a url")
	default:
		return Answer{}, proto.Fail(proto.KindDenied, "the websearch program does not run while the network is strict", "fetch a url on an allowed host")
	}
	return c.runProgram(ctx, s, r)
}

// settle fills in the action, and checks what both ways of searching need.
func (r *Request) settle() error {
	for _, field := range []*string{&r.Action, &r.Query, &r.Site, &r.Freshness, &r.Language, &r.URL, &r.Handle, &r.State} {
		*field = strings.TrimSpace(*field)
	}
	r.Action, r.Freshness, r.State = strings.ToLower(r.Action), strings.ToLower(r.Freshness), strings.ToLower(r.State)
	switch {
	case r.Action != "":
	case r.URL != "":
		r.Action = "fetch"
	case r.Handle != "":
		r.Action = "open"
	default:
		r.Action = "search"
	}
	if r.Action == "open" {
		r.Handle = cmp.Or(r.Handle, r.URL)
	}
	r.MaxResults, r.Page, r.Seconds = min(max(r.MaxResults, 0), 50), min(max(r.Page, 0), 10000), min(max(r.Seconds, 0), 600)
	switch {
	case !slices.Contains([]string{"search", "fetch", "open", "arxiv", "github", "init", "doctor", "tor"}, r.Action):
		return invalid(fmt.Sprintf("there is no action %.40q", r.Action), "give a query to search, or a url to read")
	case r.isSearch() && r.Query == "", r.Action == "fetch" && r.URL == "", r.Action == "open" && r.Handle == "":
		return invalid("there is nothing to "+r.Action, "give a query to search, or a url to read")
	case len(r.Query)+len(r.Site)+len(r.Language)+len(r.URL)+len(r.Handle) > 8<<10:
		return invalid("the arguments are longer than 8 KiB", "shorten them")
	case !slices.Contains([]string{"", "any", "day", "week", "month", "year"}, r.Freshness):
		return invalid("freshness is not one that is known", "use any, day, week, month or year")
	case !slices.Contains([]string{"", "up", "status", "down"}, r.State):
		return invalid("state is not one that is known", "use up, status or down")
	}
	return nil
}

func (r *Request) isSearch() bool {
	return r.Action == "search" || r.Action == "arxiv" || r.Action == "github"
}

// limit bounds the request's time, by its own figure or else the usual one.
func (r *Request) limit(ctx context.Context, usual int) (context.Context, context.CancelFunc) {
	seconds := cmp.Or(r.Seconds, usual)
	late := proto.Fail(proto.KindTimeout, fmt.Sprintf("%s timed out after %d s", r.Action, seconds), "try once more, or another way")
	return context.WithTimeoutCause(ctx, time.Duration(seconds)*time.Second, late)
}

// admit decides about an address before anything is sent, since even looking up a name tells its owner something.
func (s Setup) admit(ctx context.Context, address *url.URL) error {
	if err := checkHost(address.Hostname()); err != nil {
		return err
	}
	if !s.AllowHost(network.ForPage(ctx, address.String()), address.Hostname()) {
		return cmp.Or[error](ctx.Err(), proto.Fail(proto.KindDenied, "the user has not allowed "+address.Hostname(), "do without it, or ask them"))
	}
	return nil
}

// explain words the error of a request to a host.
func explain(ctx context.Context, host string, err error) error {
	if failure, ok := errors.AsType[*proto.Failure](cmp.Or(context.Cause(ctx), err)); ok {
		return failure
	}
	if ctx.Err() != nil {
		return context.Canceled
	}
	if inner, ok := errors.AsType[*url.Error](err); ok {
		err = inner.Err
	}
	return proto.Fail(proto.KindError, fmt.Sprintf("cannot read from %s: %.300s", host, err), "check the address, or try another source")
}

func invalid(message, remedy string) error {
	return proto.Fail(proto.KindInvalidArgument, message, remedy)
}
