// Package cache keeps the model's complete answers that called no tool, and gives them again.
package cache

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"
	"sync"
	"time"

	"noob/core/budget"
	"noob/core/config"
	"noob/core/model"
	"noob/core/textfile"
	"noob/proto"
	"noob/proto/view"
)

// A Cache is a Store as one session uses it. It is a model.Cache.
type Cache struct {
	Store
	Settings *config.Settings
	Project  string
	Client   *model.Client
	Account  budget.Account
	ReadOnly bool // for a session that is not saved
}

const (
	// A longer question is matched only exactly: embedding models read no further, and a small change is lost in it.
	longestQuestion = 1000
	embedPatience   = 10 * time.Second
)

// Answer implements model.Cache. No trouble with the cache fails a request.
func (c Cache) Answer(ctx context.Context, q model.Question, emit func(proto.Event), ask func() (model.Reply, error)) (model.Reply, error) {
	note := func(format string, args ...any) { emit(&proto.Note{Line: fmt.Sprintf(format, args...)}) }
	if p := q.Profile; p.Model == model.Unnamed || (p.Kind == model.KindLlamaCpp && p.Served == "") { // one that is loading names none
		if len(q.Items) == 1 && p.Reached && p.Model == model.Unnamed {
			note("the cache is not used, since it cannot tell which model answers; name it with /model or NOOB_MODEL")
		}
		return ask()
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	question, project := c.openingQuestion(q), func() string { return "" }
	if question != "" {
		project = sync.OnceValue(func() string { return fingerprint(ctx, c.Project) })
		go project() // beside the request, which need not wait for it
	}
	key, ttl := c.key(q, question), c.Settings.Spend.Cache.TTL
	if e, found := c.get(key, ttl); found && e.Project == project() {
		if basis, alike, err := c.compare(ctx, q.To, question, e.Question); alike {
			saved := c.Account.Credit(q.Profile, e.Usage)
			note("answered from the cache (%s, %s); that saved %v, and /cache clear forgets it", basis, view.Age(e.At, time.Now()), saved)
			return model.Reply{Item: model.Item{Role: model.Assistant, Text: e.Text, Reasoning: e.Reasoning, ReasoningKey: e.ReasoningKey}, Cached: true}, nil
		} else if failure, ok := errors.AsType[*model.Error](err); ok && ctx.Err() == nil {
			note("the cache could not compare questions, so the model is asked; check NOOB_EMBED_URL and NOOB_EMBED_MODEL (%s)", failure.Cause)
		}
	}
	reply, err := ask()
	it := reply.Item
	if err != nil || c.ReadOnly || it.Calls != nil || reply.CutOff || reply.Filtered || reply.Looped || reply.Garbled || reply.Stalled || strings.TrimSpace(it.Text) == "" {
		return reply, err
	}
	e := entry{Question: question, Project: project(), Text: it.Text, Reasoning: it.Reasoning, ReasoningKey: it.ReasoningKey, Usage: *cmp.Or(reply.Usage, &proto.Tokens{})}
	if question == "" || e.Project != "" {
		if err := c.put(key, e, ttl); err != nil {
			note("the answer could not be cached: %v", err)
		}
	}
	return reply, nil
}

// openingQuestion returns the text of a conversation that the semantic mode applies to, or "".
func (c Cache) openingQuestion(q model.Question) string {
	if c.Settings.Spend.Cache.Mode != config.CacheSemantic || len(q.Items) != 1 {
		return ""
	}
	if it := q.Items[0]; it.Images == nil && it.Typed == "" && len(it.Text) <= longestQuestion {
		return it.Text
	}
	return ""
}

// key leaves out the ids of calls, which are random and say nothing.
func (c Cache) key(q model.Question, question string) string {
	server := q.Profile.BaseURL
	if c.Settings.UsesLocalModel() { // its port changes
		server = fmt.Sprint(c.Settings.Local)
	}
	h := sha256.New()
	put := func(values ...any) { _ = json.NewEncoder(h).Encode(values) } // they are strings and booleans
	put(server, q.Profile.Model, q.Profile.Served, q.Profile.Style, q.To.Reasoning, q.To.Verbatim, q.To.TextOnly, string(q.To.Schema), c.Project, q.Prefix.System, string(q.Prefix.Tools))
	if question != "" {
		put(gist(question))
		return hex.EncodeToString(h.Sum(nil))
	}
	for _, it := range q.Items {
		put(it.Role, it.Text, it.Reasoning, it.Images)
		for _, call := range it.Calls {
			put(call.Name, call.Args)
		}
	}
	return hex.EncodeToString(h.Sum(nil))
}

// compare decides on two questions of one gist, and words the reason.
func (c Cache) compare(ctx context.Context, answering model.Endpoint, question, earlier string) (basis string, alike bool, err error) {
	if question == earlier {
		return "the same request", true, nil
	}
	settings := c.Settings.Spend.Cache
	to := model.Endpoint{BaseURL: answering.BaseURL, Key: answering.Key, Model: settings.EmbedModel}
	if settings.EmbedURL != "" {
		to.BaseURL, to.Key = settings.EmbedURL, c.Settings.EmbedKey()
	}
	ctx, cancel := context.WithTimeout(ctx, embedPatience)
	defer cancel()
	vectors, err := c.Client.Embed(ctx, to, question, earlier)
	if err != nil {
		return "", false, err
	}
	similarity := cosine(vectors[0], vectors[1])
	return fmt.Sprintf("%q, similarity %.3f", textfile.OneLine(earlier, 100), similarity), similarity >= settings.Threshold, nil
}

// cosine is NaN for a vector of zeros, which passes no threshold.
func cosine(a, b []float64) float64 {
	var ab, aa, bb float64
	for i := range a {
		ab, aa, bb = ab+a[i]*b[i], aa+a[i]*a[i], bb+b[i]*b[i]
	}
	return ab / math.Sqrt(aa*bb)
}
