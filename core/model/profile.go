package model

import (
	"cmp"
	"context"
	"encoding/json"
	"regexp"

	"noob/core/config"
	"noob/proto"
)

// The windows that are assumed when neither the user nor the server names one.
// Ollama allocates what it is asked for, so it is asked for less.
const (
	DefaultWindow = 131072
	ollamaWindow  = 32768
	ollamaLeast   = 4096 // what its /v1 gives on a small GPU
)

// lessons are what a client has found out about one model at one endpoint.
type lessons struct {
	studying chan struct{} // held during a survey
	studied  bool
	server   Server

	base            string // where the API is, if not where it first seemed
	triedBoth       bool
	answered        bool
	model           string // picked after the server refused to pick
	limit           int    // the window, by an overflow
	bare            bool   // it refuses optional fields
	noEffort        bool   // it refuses the effort "none"
	noSchema        bool   // it refuses an answer's schema
	newerLimit      bool   // it wants max_completion_tokens
	refusedLimit    int    // the lowest limit on a reply that it has refused
	ollama          bool   // it has answered as Ollama does, whatever a survey makes of it
	toldOfTextCalls bool
	dialect
}

func (l *lessons) noteAnswer(native bool) {
	if !l.answered && (l.server.Kind == KindLMStudio || (l.server.Kind == KindOllama && !native)) {
		l.studied = false // a model has a window only once it is loaded
	}
	l.answered = true
}

func (c *Client) update(to Endpoint, change func(*lessons)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	key := [2]string{to.BaseURL, to.Model}
	if c.lessons[key] == nil {
		c.lessons[key] = &lessons{studying: make(chan struct{}, 1)}
	}
	change(c.lessons[key])
}

// A Profile is how requests to an endpoint are made, by all that is known so far.
type Profile struct {
	BaseURL string
	Model   string
	Served  string // the model that the server says will answer, whatever it is asked for
	Style   string
	Kind    string // of server, where it is one that we know
	Slots   int    // 0 when unknown
	Window  int
	Assumed bool          // Window is a guess
	Blind   bool          // the model is known not to see images
	Reached bool          // it has been surveyed, or has answered
	Price   *config.Price // as the endpoint lists it

	reasoning     *bool
	textOnly      bool
	schema        json.RawMessage
	outputLimit   int
	refusedLimit  int
	newerLimit    bool
	warming       bool
	bare          bool
	noEffort      bool
	maybeOllama   bool // unrecognised, and about to be asked through /v1
	keepsThinking bool
	sampling      sampling
	dialect       dialect
}

// Profile makes no request.
func (c *Client) Profile(to Endpoint) Profile {
	var l lessons
	c.update(to, func(known *lessons) { l = *known })
	info := l.server.Find(cmp.Or(to.Model, l.model))
	p := Profile{
		BaseURL: cmp.Or(l.base, bases(to.BaseURL)[0]), Model: cmp.Or(to.Model, l.model, info.ID, Unnamed),
		Style: to.Style, Kind: l.server.Kind, Slots: info.Slots, Blind: l.blind || (info.Vision != nil && !*info.Vision),
		reasoning: to.Reasoning, textOnly: to.TextOnly || to.Schema != nil, bare: l.bare, keepsThinking: info.keepsThinking, sampling: info.sampling, dialect: l.dialect,
		Served: info.ID, Price: info.Price, refusedLimit: l.refusedLimit, newerLimit: l.newerLimit,
		noEffort: l.noEffort, Reached: l.studied || l.answered, maybeOllama: to.Style == "" && l.server.Kind == "" && !l.ollama,
	}
	if !l.noSchema {
		p.schema = to.Schema
	}
	switch {
	case p.Style != "":
	case p.Kind == KindOllama:
		p.Style = Ollama
	case hostOf(to.BaseURL) == "api.openai.com":
		p.Style = Responses
	default:
		p.Style = Chat
	}
	switch {
	case p.Style == Ollama:
		p.Window = Smallest(cmp.Or(to.Window, max(info.Window, ollamaWindow)), info.Trained)
	case p.Kind == KindOllama && !isCloud(p.Model):
		p.Window = Smallest(to.Window, cmp.Or(info.Window, ollamaLeast))
	default:
		p.Window = Smallest(to.Window, cmp.Or(l.limit, info.Window))
	}
	p.Assumed, p.Window = p.Window == 0, cmp.Or(p.Window, DefaultWindow)
	p.dialect.style, p.dialect.model, p.dialect.blind = p.Style, cmp.Or(to.Model, l.model, Unnamed), p.Blind
	// LM Studio has a form of its own for such models.
	lacksCalls := info.Tools != nil && !*info.Tools && p.Kind != KindLMStudio
	p.dialect.textCalls = (l.textCalls || lacksCalls) && !to.Verbatim
	p.dialect.textTools = p.dialect.textCalls && (l.textCalls || !info.listsTools)
	return p
}

// CanForbidCalls reports whether TextOnly has an effect. Where it has none, only leaving out the tools does.
func (p Profile) CanForbidCalls() bool { return p.Style != Ollama && !p.dialect.textCalls }

// Smallest returns the smaller of two sizes, where 0 is unknown.
func Smallest(a, b int) int { return min(cmp.Or(a, b), cmp.Or(b, a)) }

// Study surveys an endpoint, unless that has been done. A server that will not tell is left at that.
func (c *Client) Study(ctx context.Context, to Endpoint) {
	var turn chan struct{}
	c.update(to, func(l *lessons) { turn = l.studying })
	select {
	case turn <- struct{}{}:
		defer func() { <-turn }()
	case <-ctx.Done():
		return
	}
	var studied bool
	if c.update(to, func(l *lessons) { studied = l.studied }); !studied {
		_, _ = c.Survey(ctx, to)
	}
}

// An adaptation answers a complaint by wording requests differently from then on.
type adaptation struct {
	complaint *regexp.Regexp
	flag      func(*lessons) *bool
	detail    string
}

func adaptations() []adaptation {
	complaint := func(pattern string) *regexp.Regexp { return regexp.MustCompile("(?i)" + pattern) }
	return []adaptation{
		{complaint(`roles must alternate|unexpected role 'user' after`), func(l *lessons) *bool { return &l.alternate },
			"the model's template wants turns to alternate, so short replies fill the gaps"},
		{complaint(`tool.call.ids? .*(length (of )?9|9 alphanum)`), func(l *lessons) *bool { return &l.shortIDs },
			"the model's template wants call ids of nine characters, so they are mapped"},
		{complaint(`reasoning_content.*(missing|passed back|required)|missing .?reasoning_content`), func(l *lessons) *bool { return &l.alwaysReason },
			"the server wants reasoning with every reply, so an empty one is sent where there was none"},
		{complaint(`(images?|image_url|vision|multimodal).{0,40}(not|only) supported|(not a|not support|n't support|that support).{0,20}(image|vision|multimodal)`),
			func(l *lessons) *bool { return &l.blind }, "the model cannot see images, so they are left out"},
		{complaint(`enable-auto-tool-choice|requires --jinja|does not support tools`), func(l *lessons) *bool { return &l.textCalls },
			"the server refuses tools, so calls are written as text; its own parser does better (vLLM: --enable-auto-tool-choice; llama-server: --jinja)"},
		{complaint(`reasoning.{0,6}effort.*input should be|input should be.*reasoning.{0,6}effort`), func(l *lessons) *bool { return &l.noEffort },
			"the server has no reasoning effort of none, so only the template is told not to think"},
		{complaint(`(unrecognized|unknown|unsupported|extra|not (permitted|supported)).*(stream_options|chat_template_kwargs|reasoning.effort)|` +
			`(stream_options|chat_template_kwargs|reasoning.effort|encrypted content).*(extra|not (permitted|supported))|not support thinking`),
			func(l *lessons) *bool { return &l.bare }, "the server refuses optional fields, so they are left out"},
	}
}

// adapt learns from a failure, and reports whether the next request will differ. Each lesson is learned once.
func (c *Client) adapt(ctx context.Context, to Endpoint, t *Transcript, failure *Error, emit func(proto.Event)) (changed bool) {
	switch {
	case failure.misworded:
		return true
	case failure.fromOllama:
		c.meetOllama(ctx, to, emit)
		return true
	case failure.outputLimit > 0 && (failure.Overflow || mentions(failure.body, `max_(\w+_)?tokens|max(imum)? (output|new|completion) tokens`)):
		c.update(to, func(l *lessons) { l.learnLimit(failure) })
		return true
	case c.Profile(to).schema != nil && mentions(failure.body, `response_format|schema|grammar|\bformat\b`):
		c.update(to, func(l *lessons) { l.noSchema = true })
		emit(&proto.Mend{Kind: proto.MendRequest, Detail: "the server cannot hold the answer to its schema, so that is left out"})
		return true
	case failure.Overflow:
		c.update(to, func(l *lessons) { l.limit = cmp.Or(failure.Limit, l.limit) })
	case failure.noModel && to.Model == "":
		before := c.Profile(to).Model
		// Among a provider's many models, the first could be any price.
		if server, err := c.Survey(ctx, to); err == nil && server.Kind == "" && (len(server.Models) == 1 || (server.Models != nil && isLoopback(to.BaseURL))) {
			c.update(to, func(l *lessons) { l.model = server.Models[0].ID })
		}
		return c.Profile(to).Model != before
	case failure.noRoute:
		c.update(to, func(l *lessons) {
			if changed = l.base == "" && !l.answered; changed {
				l.base, l.triedBoth = bases(to.BaseURL)[1], true
			} else if l.triedBoth && !l.answered {
				l.base, l.triedBoth = "", false
			}
		})
	case failure.body != nil:
		for _, a := range adaptations() {
			if !a.complaint.Match(failure.body) {
				continue
			}
			c.update(to, func(l *lessons) {
				flag := a.flag(l)
				if changed = !*flag && (flag != &l.blind || t.hasImages()) && (flag != &l.textCalls || !to.Verbatim); changed {
					*flag = true
				}
			})
			if changed {
				emit(&proto.Mend{Kind: proto.MendRequest, Detail: a.detail})
				return true
			}
		}
	}
	return changed
}
