package web

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"noob/core/network"
	"noob/core/textfile"
	"noob/proto"
)

const usualResults = 8

// search asks the user's SearXNG, which may well be on a private address.
func (c *Client) search(ctx context.Context, s Setup, r Request) (Answer, error) {
	address, err := url.Parse(s.SearXNG)
	if s.SearXNG == "" || err != nil {
		return Answer{}, proto.Fail(proto.KindNotFound, "no search engine is set up", "give a url that you know, or ask the user to set NOOB_SEARXNG_URL or install websearch-skill")
	}
	address.Path = strings.TrimSuffix(strings.TrimRight(address.Path, "/"), "/search") + "/search"
	query := address.Query()
	query.Set("format", "json")
	if query.Set("q", r.Query); r.Site != "" {
		query.Set("q", r.Query+" site:"+r.Site)
	}
	if r.Freshness != "" && r.Freshness != "any" {
		query.Set("time_range", r.Freshness)
	}
	query.Set("pageno", fmt.Sprint(max(r.Page, 1)))
	address.RawQuery = query.Encode()

	proxy := network.UserProxy(s.Policy.Env.User)
	transport := &http.Transport{DisableKeepAlives: true, Proxy: func(req *http.Request) (*url.URL, error) { return proxy(req.URL) }}
	// A redirect is not followed: a query such as "!!g words" asks for one to another site.
	resp, body, err := get(ctx, &http.Client{Transport: transport, CheckRedirect: stay}, r, address, "application/json")
	var reply struct {
		Results      []struct{ Title, URL, Content string }
		Unresponsive []json.RawMessage `json:"unresponsive_engines"`
	}
	switch {
	case err != nil:
		return Answer{}, err
	case resp.StatusCode == http.StatusForbidden:
		return Answer{}, proto.Fail(proto.KindError, "SearXNG refuses to answer in JSON", "ask the user to add json to search.formats in its settings.yml")
	case resp.StatusCode != http.StatusOK || json.Unmarshal(body, &reply) != nil:
		return Answer{}, proto.Fail(proto.KindError, fmt.Sprintf("%s answered %d without search results", address.Host, resp.StatusCode), "ask the user to check NOOB_SEARXNG_URL")
	case len(reply.Results) == 0 && len(reply.Unresponsive) > 0:
		return Answer{Note: "No results, and some of SearXNG's engines did not answer. Try again, or use other words."}, nil
	case len(reply.Results) == 0:
		return Answer{Note: "No results. Try fewer or other words."}, nil
	}
	var text strings.Builder
	for i, result := range reply.Results[:min(len(reply.Results), cmp.Or(r.MaxResults, usualResults))] {
		c.found(result.URL, r.Query)
		fmt.Fprintf(&text, "%d. %s\n%s\n%s\n\n", i+1, textfile.OneLine(result.Title, 150), textfile.OneLine(result.URL, 2000), textfile.OneLine(result.Content, 300))
	}
	return Answer{Source: "a web search", Text: strings.TrimSpace(text.String())}, nil
}
