package view

import "noob/proto"

// Context is how full the model's window is, in tokens.
type Context struct {
	Used      int
	Window    int
	CompactAt int
	Parts     []proto.Part
}

// A Request is one answered request to the model.
type Request struct {
	proto.Tokens
	At int64
	// Recomputed counts tokens of the previous prompt that the server computed
	// again. More than a few dozen is a cache miss.
	Recomputed int
}

// PrefillRate is in tokens a second, or 0 when unknown.
func (r Request) PrefillRate() float64 { return proto.Rate(r.Prefilled(), r.PrefillMS) }

// DecodeRate is in tokens a second, or 0 when unknown.
func (r Request) DecodeRate() float64 { return proto.Rate(r.Completion, r.DecodeMS) }

// Totals sums the session's requests.
type Totals struct {
	Prefilled int
	Cached    int
	Generated int
	Cost      float64 // US dollars
	Priced    bool    // some request had a known price
}

func (c *Context) apply(e *proto.Metrics) {
	if e.Group != "context" {
		return
	}
	for _, sample := range e.Samples {
		switch sample.Key {
		case "used":
			c.Used, c.Window = int(sample.Value), int(sample.Max)
		case "compact_at":
			c.CompactAt = int(sample.Value)
		}
	}
}

func (s *State) addRequest(e *proto.Usage) {
	s.closeText()
	s.Prefill = nil
	r := Request{Tokens: e.Usage, At: e.TS}
	if n := len(s.Requests); n > 0 && !r.CacheUnknown && !r.Rewritten {
		r.Recomputed = max(min(s.Requests[n-1].Prompt, r.Prompt)-r.CachedPrompt, 0)
	}
	s.Requests = append(s.Requests, r)
	s.Totals.add(r.Tokens)
}

func (t *Totals) add(tokens proto.Tokens) {
	t.Prefilled += tokens.Prefilled() + tokens.Warmed
	t.Cached += tokens.CachedPrompt
	t.Generated += tokens.Completion
	if tokens.Cost != nil {
		t.Cost, t.Priced = t.Cost+float64(*tokens.Cost), true
	}
}
