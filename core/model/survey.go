package model

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"time"

	"noob/core/config"
)

// The kinds of server that can tell more than their models' names.
const (
	KindLlamaCpp = "llama.cpp"
	KindOllama   = "Ollama"
	KindLMStudio = "LM Studio"
	KindVLLM     = "vLLM"
	KindSGLang   = "SGLang"
)

// LocalServers are the usual addresses of llama.cpp (three), Ollama, LM Studio,
// vLLM and SGLang, in order of preference.
var LocalServers = []string{
	"http://localhost:8080/v1",
	"http://localhost:8090/v1",
	"http://localhost:9931/v1",
	"http://localhost:11434/v1",
	"http://localhost:1234/v1",
	"http://localhost:8000/v1",
	"http://localhost:30000/v1",
}

func onUsualPort(baseURL string) bool {
	return slices.ContainsFunc(LocalServers, func(usual string) bool {
		return strings.Contains(baseURL+"/", strings.TrimSuffix(usual[strings.LastIndexByte(usual, ':'):], "v1"))
	})
}

// A Server is what an endpoint says about itself.
type Server struct {
	BaseURL string
	Kind    string // empty when it is none that we know
	Loading bool   // it cannot say more yet
	Asleep  bool   // it has unloaded its model until the next request
	Models  []Info // the best choice first
}

// Info describes a model. A zero or nil value is unknown.
type Info struct {
	ID      string
	Window  int // as it is being served
	Trained int // the most that it could be
	Slots   int
	Vision  *bool
	Tools   *bool
	Loaded  bool
	Price   *config.Price

	keepsThinking bool // its template can keep the reasoning of earlier turns
	listsTools    bool // its template shows the tools, if perhaps not the calls
	sampling      sampling
}

type sampling struct {
	Temperature *float64 `json:"temperature,omitempty"`
	TopP        *float64 `json:"top_p,omitempty"`
}

// Find returns the model that a request with this name would reach, if that is known.
func (s Server) Find(name string) Info {
	at := slices.IndexFunc(s.Models, func(m Info) bool { return m.ID == name || m.ID == name+":latest" })
	ignoresName := s.Kind == KindLlamaCpp && len(s.Models) == 1
	if at < 0 && (ignoresName || (name == "" && s.Kind != "" && s.Models != nil && !isCloud(s.Models[0].ID))) {
		at = 0
	}
	if at < 0 {
		return Info{}
	}
	return s.Models[at]
}

const (
	detectPatience = time.Second
	surveyPatience = 5 * time.Second
)

// Detect asks all candidates at once, and returns the model servers among them, in order. No key is sent.
func (c *Client) Detect(ctx context.Context, candidates []string) []Server {
	ctx, cancel := context.WithTimeout(ctx, detectPatience)
	defer cancel()
	found := make([]Server, len(candidates))
	var probes sync.WaitGroup
	for i, baseURL := range candidates {
		probes.Go(func() { found[i], _ = c.survey(ctx, Endpoint{BaseURL: baseURL}, baseURL) })
	}
	probes.Wait()
	return slices.DeleteFunc(found, func(s Server) bool { return s.BaseURL == "" })
}

// Survey asks an endpoint about itself, and uses the answers in later requests. The error is an *Error.
func (c *Client) Survey(ctx context.Context, to Endpoint) (Server, error) {
	limited, cancel := context.WithTimeout(ctx, surveyPatience)
	defer cancel()
	places := bases(to.BaseURL)
	server, failure := c.survey(limited, to, places[0])
	if failure != nil && failure.noRoute {
		if other, otherFailure := c.survey(limited, to, places[1]); otherFailure == nil {
			server, failure = other, nil
		}
	}
	c.update(to, func(l *lessons) {
		absent := failure != nil && failure.lost && !l.answered && limited.Err() == nil
		if l.studied = ctx.Err() == nil && !server.Loading && !absent; failure == nil {
			if l.server, l.limit = server, 0; !l.answered {
				l.base, l.triedBoth = server.BaseURL, false
			}
		}
	})
	if failure != nil {
		return server, failure
	}
	return server, nil
}

type listedModel struct {
	ID            string
	Owner         string `json:"owned_by"`
	MaxModelLen   int    `json:"max_model_len"`
	ContextLength int    `json:"context_length"`
	Status        struct{ Value string }
	Pricing       listing
	Meta          struct {
		Window int `json:"n_ctx"`
	}
	Architecture struct {
		Inputs []string `json:"input_modalities"`
	}
}

var kindByOwner = map[string]string{"llamacpp": KindLlamaCpp, "vllm": KindVLLM, "sglang": KindSGLang}

func (c *Client) survey(ctx context.Context, to Endpoint, base string) (Server, *Error) {
	var body json.RawMessage
	to.BaseURL = base
	if failure := c.query(ctx, to, join(base, "models"), nil, &body); failure != nil {
		if failure.loading {
			return Server{BaseURL: base, Kind: KindLlamaCpp, Loading: true}, nil
		}
		return Server{}, failure
	}
	// Judged by its body: other programs listen on these ports too, and LM Studio answers 200 to anything.
	var list struct {
		Object string
		Data   []listedModel
	}
	if _ = decode(body, &list); list.Data == nil && list.Object != "list" {
		return Server{}, notAStream(body)
	}
	s := surveyor{c, ctx, to, Server{BaseURL: base}}
	for _, m := range list.Data {
		info := Info{ID: m.ID, Window: cmp.Or(m.MaxModelLen, m.ContextLength, m.Meta.Window), Loaded: m.Status.Value == "loaded", Price: m.Pricing.price()}
		if inputs := m.Architecture.Inputs; inputs != nil {
			info.Vision = new(slices.Contains(inputs, "image"))
		}
		s.Models, s.Kind = append(s.Models, info), cmp.Or(s.Kind, kindByOwner[m.Owner])
	}
	maybeOllama := len(list.Data) > 0 && list.Data[0].Owner == "library"
	switch {
	case s.Kind == KindLlamaCpp:
		s.llamaCpp(list.Data[0].Status.Value != "")
	case s.Kind == KindSGLang:
		s.sgLang()
	case s.Kind == "" && (maybeOllama || to.Style == Ollama || strings.HasPrefix(base, "http:")):
		if !s.ollama() {
			s.lmStudio()
		}
	}
	s.rank()
	return s.Server, nil
}

// Loading reports whether llama.cpp says that it is still loading its model.
func (c *Client) Loading(ctx context.Context, to Endpoint) bool {
	ctx, cancel := context.WithTimeout(ctx, surveyPatience)
	defer cancel()
	failure := c.query(ctx, to, join(root(to.BaseURL), "health"), nil, &struct{}{})
	return failure != nil && failure.loading
}

// CountTokens counts text with the server's own tokenizer.
func (c *Client) CountTokens(ctx context.Context, to Endpoint, text string) (int, error) {
	p := c.Profile(to)
	question := object{"content": text, "model": p.Model}
	if p.Kind == KindVLLM || p.Kind == KindSGLang {
		question = object{"prompt": text, "model": p.Model, "add_special_tokens": false}
	}
	var body json.RawMessage
	failure := c.query(ctx, to, join(root(p.BaseURL), "tokenize"), question, &body)
	if failure != nil && !failure.noRoute {
		return 0, failure
	}
	var answer struct{ Tokens []json.RawMessage }
	if json.Unmarshal(body, &answer.Tokens) != nil {
		_ = json.Unmarshal(body, &answer) // or else there is no list, which is reported
	}
	if answer.Tokens == nil {
		return 0, &Error{Cause: cmp.Or(p.Kind, "this server") + " has no /tokenize route", Remedy: "count with llama.cpp, vLLM or SGLang"}
	}
	return len(answer.Tokens), nil
}
