package mcp

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// farewellPatience is how long a server has to take note that its session is over.
const farewellPatience = 500 * time.Millisecond

// reach prepares the link to a server at an address, and sets how it is cut.
func (l *link) reach(s Server) (sdk.Transport, error) {
	if !isAddress(s.URL) {
		return nil, errors.New("its url is no http:// or https:// address")
	}
	address, _ := url.Parse(s.URL)
	life, abort := context.WithCancel(context.Background())
	carrier := &carrier{address, s.Headers, http.DefaultTransport.(*http.Transport).Clone(), life}
	l.cut = func() {
		if session := l.session.Load(); session != nil {
			ctx, cancel := context.WithTimeout(life, farewellPatience)
			defer cancel()
			_, _ = await(ctx, func() (any, error) { return nil, session.Close() })
		}
		abort()
		carrier.next.CloseIdleConnections()
	}
	client := &http.Client{Transport: carrier}
	if s.LegacySSE || strings.HasSuffix(address.Path, "/sse") {
		return lasting{&sdk.SSEClientTransport{Endpoint: s.URL, HTTPClient: client}}, nil
	}
	// Without a standing stream nothing tells us of new tools, so the list is read again when it matters.
	return &sdk.StreamableClientTransport{
		Endpoint: s.URL, HTTPClient: client, DisableStandaloneSSE: true, MaxRetries: 1,
		MaxEventSize: sdk.DefaultMaxEventSize, // which the SDK does not apply by itself
	}, nil
}

// lasting keeps a stream open beyond the call that connected it.
type lasting struct{ sdk.Transport }

func (t lasting) Connect(ctx context.Context) (sdk.Connection, error) {
	return t.Transport.Connect(context.WithoutCancel(ctx))
}

// A carrier adds the entry's headers, notes statuses, and ends every request with the link.
type carrier struct {
	address *url.URL
	headers map[string]string
	next    *http.Transport
	life    context.Context
}

// A refusal receives the failing HTTP status of the message sent under its context, which the SDK only puts in words.
type refusal struct{ status atomic.Int32 }

type refusalKey struct{}

func watchRefusal(ctx context.Context) (context.Context, *refusal) {
	r := new(refusal)
	return context.WithValue(ctx, refusalKey{}, r), r
}

func (r *refusal) is(statuses ...int32) bool { return slices.Contains(statuses, r.status.Load()) }

func (c *carrier) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.URL.Scheme != c.address.Scheme || req.URL.Host != c.address.Host {
		return nil, errors.New("it sends us on to another host; put that address in its entry if you trust it")
	}
	ctx, cancel := context.WithCancel(req.Context())
	stop := context.AfterFunc(c.life, cancel)
	context.AfterFunc(ctx, func() { stop() })
	req = req.Clone(ctx)
	for name, value := range c.headers {
		req.Header.Set(name, strings.TrimSpace(value))
	}
	resp, err := c.next.RoundTrip(req)
	if r, ok := ctx.Value(refusalKey{}).(*refusal); ok && err == nil && req.Method != http.MethodDelete && resp.StatusCode >= 400 {
		r.status.Store(int32(resp.StatusCode))
	}
	if err == nil && !strings.HasPrefix(resp.Header.Get("Content-Type"), "text/event-stream") { // the SDK limits each event, but no other body
		resp.Body = &limitedBody{ReadCloser: resp.Body}
	}
	return resp, err
}

type limitedBody struct {
	io.ReadCloser
	size int
}

func (b *limitedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if b.size += n; b.size > sdk.DefaultMaxLineLength {
		return n, errTooLong
	}
	return n, err
}
