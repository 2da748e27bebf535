package model

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"noob/proto"
)

// IsLocalEngine reports whether the server is known to be an engine of the
// user's own. Anything else may be a proxy that charges for every token.
func (p Profile) IsLocalEngine() bool {
	if p.Kind == "" || isCloud(p.Model) {
		return false
	}
	host := hostOf(p.BaseURL)
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.IsLoopback() || ip.IsPrivate() || ip.IsUnspecified() || netip.MustParsePrefix("100.64.0.0/10").Contains(ip) // Tailscale's
	}
	return !strings.Contains(host, ".") || slices.ContainsFunc([]string{".local", ".lan", ".internal", ".home.arpa", ".ts.net"}, func(suffix string) bool {
		return strings.HasSuffix(host, suffix)
	})
}

// Wording tells apart the settings under which the server would render one conversation differently.
func (p Profile) Wording() string {
	return fmt.Sprint(p.Style, p.reasoning != nil, p.reasoning != nil && *p.reasoning, p.dialect.textCalls)
}

// A warm-up generates two tokens: with fewer, sending the same prompt again can abort llama-server on a hybrid model.
const warmUpTokens = 2

// WarmUp prepares a request that has the server compute the conversation up to
// where the user's next message starts. Only the preparing reads t. The request
// is tried once, and gives its cost if it succeeds. It is nil where the server is not a local engine.
func (c *Client) WarmUp(to Endpoint, t *Transcript) func(context.Context, func(proto.Event)) *proto.Tokens {
	p := c.Profile(to)
	if !p.IsLocalEngine() || p.Style == Responses {
		return nil
	}
	p.warming, p.schema = true, nil
	f := formats[p.Style]
	// The empty message makes a template render the history as it will for the real one.
	body := [][]byte{f.head(p, t.prefix), t.messages(p.dialect), []byte(`,{"role":"user","content":""}]}`)}
	return func(ctx context.Context, emit func(proto.Event)) *proto.Tokens {
		var read *proto.Tokens
		a := newAssembler(&screen{emit: func(event proto.Event) {
			if progress, ok := event.(*proto.Prefill); ok {
				if emit(progress); !progress.Running() {
					read = &proto.Tokens{Prompt: progress.Total, CachedPrompt: progress.Cached}
				}
			}
		}}, false, c.LoopGrace)
		if c.exchange(ctx, to, p, body, a) != nil {
			return read // the server may have failed only at parsing the two tokens
		}
		return a.reply().Usage
	}
}
