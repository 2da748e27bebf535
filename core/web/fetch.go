package web

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"

	"noob/core/textfile"
	"noob/proto"
)

const (
	maxBody      = 10 << 20
	maxRedirects = 10
	userAgent    = "Mozilla/5.0 (compatible; noob)"
)

// fetch follows redirects itself, so that a question on the way does not count against the time.
func (c *Client) fetch(ctx context.Context, s Setup, r Request, address *url.URL) (*document, error) {
	client := &http.Client{Transport: c.guardedTransport(s.Policy.Env.User), CheckRedirect: stay}
	for range maxRedirects {
		resp, body, err := get(ctx, client, r, address, "text/markdown, text/html;q=0.9, text/*;q=0.8, */*;q=0.5")
		if err != nil {
			return nil, err
		}
		next, err := resp.Location()
		switch {
		case resp.StatusCode/100 == 2:
			doc, converted := &document{asked: r.URL, address: address.String()}, make(chan error, 1)
			go func() { // a large page takes seconds, which a cancel does not wait for
				text, err := toText(body, resp.Header.Get("Content-Type"), address)
				doc.text = s.Hide(text)
				converted <- err
			}()
			select {
			case err := <-converted:
				return doc, err
			case <-ctx.Done():
				return nil, context.Canceled
			}
		case resp.StatusCode/100 != 3 || err != nil:
			return nil, proto.Fail(proto.KindError, fmt.Sprintf("%s answered %d %s", address.Host, resp.StatusCode, http.StatusText(resp.StatusCode)), "check the address, or try another source")
		}
		if address, err = parseAddress(next.String()); err != nil {
			return nil, proto.Fail(proto.KindDenied, "the page redirects to something that is not a web address", "try another source")
		}
		if err := s.admit(ctx, address); err != nil {
			return nil, err
		}
	}
	return nil, proto.Fail(proto.KindError, fmt.Sprintf("the page redirects more than %d times", maxRedirects), "try another source")
}

func stay(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

// A head is a response whose body has been read.
type head struct{ *http.Response }

func get(ctx context.Context, client *http.Client, r Request, address *url.URL, accept string) (head, []byte, error) {
	ctx, cancel := r.limit(ctx, 30)
	defer cancel()
	req := &http.Request{Method: http.MethodGet, URL: address, Header: http.Header{"User-Agent": {userAgent}, "Accept": {accept}}}
	resp, err := client.Do(req.WithContext(ctx))
	if err != nil {
		return head{}, nil, explain(ctx, address.Host, err)
	}
	defer resp.Body.Close()
	var body []byte
	if resp.StatusCode/100 == 2 && resp.ContentLength <= maxBody {
		body, err = io.ReadAll(io.LimitReader(resp.Body, maxBody+1))
	}
	if err != nil {
		return head{}, nil, explain(ctx, address.Host, err)
	}
	if max(resp.ContentLength, int64(len(body))) > maxBody {
		return head{}, nil, invalid(fmt.Sprintf("the page is larger than %d MiB", maxBody>>20), "if the task needs it, download it with curl in bash")
	}
	return head{resp}, body, nil
}

func toText(body []byte, contentType string, address *url.URL) (string, error) {
	sniffed, _, _ := mime.ParseMediaType(http.DetectContentType(bytes.TrimPrefix(body, []byte("\ufeff"))))
	kind, _, err := mime.ParseMediaType(contentType)
	if (err != nil && !errors.Is(err, mime.ErrInvalidMediaParameter)) || kind == "application/octet-stream" {
		kind = sniffed
	}
	isHTML := kind == "text/html" || kind == "application/xhtml+xml"
	if !isHTML && !strings.HasPrefix(kind, "text/") && !strings.HasPrefix(sniffed, "text/") {
		return "", invalid(fmt.Sprintf("that address holds %.60s, which is not text", kind), "look for an HTML version, or download it with curl in bash")
	}
	// Valid UTF-8 is that, whatever a careless server declares; 7-bit encodings have escapes or zeros.
	text := string(body)
	if !utf8.ValidString(text) || strings.ContainsAny(text, "\x00\x1b") {
		if encoding, _, certain := charset.DetermineEncoding(body, contentType); certain || !utf8.ValidString(text) {
			text, _ = encoding.NewDecoder().String(text)
		}
	}
	if text = textfile.LF(strings.TrimPrefix(text, "\ufeff")); isHTML {
		return toMarkdown(text, address)
	}
	return text, nil
}
