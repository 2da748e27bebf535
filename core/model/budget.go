package model

import (
	"cmp"
	"context"
	"encoding/json"
	"strconv"
	"strings"

	"noob/core/config"
	"noob/proto"
)

// A Budget is asked before every attempt at a request.
type Budget interface {
	// Admit may wait for other requests to settle. The size of the prompt is an estimate.
	Admit(ctx context.Context, p Profile, prompt int) (Ticket, error)
}

// A Ticket is leave to make one attempt.
type Ticket struct {
	Output int   // the most that it may generate, or 0
	Spent  error // what it means to reach that, if the budget ends there
	// Settle is called once, with nil if nothing was used. It fills in the cost, where it knows a price.
	Settle func(used *proto.Tokens)
}

const (
	tokensPerImage   = 1600
	tokensPerMessage = 8
	// For a reply whose tokens the server has not counted.
	bytesPerToken = 3
	// A reply this much longer than its limit comes from a server that was not told of it, or ignores it.
	mostBytesPerToken = 6
)

// quarters estimates text in quarters of a token, and errs upwards: a number or a hash has far more tokens than prose of its size.
func quarters(text string) (n int) {
	for i := range len(text) {
		switch c := text[i]; {
		case c >= 'a' && c <= 'z', c == ' ':
			n++
		case c >= '0' && c <= '9':
			n += 6
		case c >= 0x80:
			n += 2
		default:
			n += 4
		}
	}
	return n
}

func estimate(it Item) int {
	n := quarters(it.Text) + quarters(it.Reasoning)
	for _, call := range it.Calls {
		n += quarters(call.Name) + quarters(call.Args)
	}
	return n/4 + len(it.Images)*tokensPerImage + tokensPerMessage
}

// metered makes an attempt within the budget. The error is the budget's, and ends the request.
func (c *Client) metered(ctx context.Context, to Endpoint, p Profile, t *Transcript, a *assembler) (*Error, error) {
	if to.Budget == nil {
		return c.attempt(ctx, to, p, t, a), nil
	}
	ticket, err := to.Budget.Admit(ctx, p, t.tokens)
	if err != nil {
		return nil, err
	}
	// Some servers refuse a limit that the window has no room for, or that is over their own.
	// The last of a budget is worth that risk, since the real window may be larger.
	fits := t.tokens+ticket.Output < p.Window || ticket.Spent != nil
	if a.limit = ticket.Output; fits && (p.refusedLimit == 0 || ticket.Output < p.refusedLimit) {
		p.outputLimit = ticket.Output
	}
	failure := c.attempt(ctx, to, p, t, a)
	if a.usage != nil || failure == nil || a.written > 0 || ctx.Err() != nil {
		billed := a.billed(t.tokens)
		t.tokens = billed.Prompt
		ticket.Settle(billed)
	} else {
		ticket.Settle(nil)
	}
	if failure != nil {
		failure.outputLimit = p.outputLimit
	} else if a.finish == finishCutOff && !a.looped && (a.overLimit() || a.usage == nil || a.usage.Completion >= ticket.Output) {
		return nil, ticket.Spent
	}
	return failure, nil
}

// billed estimates what the server has not counted. Some proxies report zeros.
func (a *assembler) billed(prompt int) *proto.Tokens {
	counted := cmp.Or(a.tokens(), &proto.Tokens{})
	if counted.Prompt > 0 && (counted.Completion > 0 || a.written == 0) {
		return counted
	}
	guess := *counted
	guess.Prompt, guess.Completion = cmp.Or(guess.Prompt, prompt), cmp.Or(guess.Completion, min(a.written/bytesPerToken, Smallest(a.limit, a.written)))
	return &guess
}

func (a *assembler) overLimit() bool { return a.limit > 0 && a.written > a.limit*mostBytesPerToken }

// learnLimit answers a complaint about the limit on a reply: by its other name, or by leaving it out.
func (l *lessons) learnLimit(failure *Error) {
	if !l.newerLimit && mentions(failure.body, `use .?max_completion_tokens`) {
		l.newerLimit = true
	} else {
		l.refusedLimit = failure.outputLimit
	}
}

// A listing is OpenRouter's form of a price, in dollars a token. One that varies is -1.
type listing struct {
	Prompt, Completion json.RawMessage
	Cached             json.RawMessage `json:"input_cache_read"`
}

func (l listing) price() *config.Price {
	perMillion := func(figure json.RawMessage) (float64, bool) {
		rate, err := strconv.ParseFloat(strings.Trim(string(figure), `"`), 64)
		return rate * 1e6, err == nil && rate >= 0 && rate < 1
	}
	input, hasInput := perMillion(l.Prompt)
	output, hasOutput := perMillion(l.Completion)
	cached, hasCached := perMillion(l.Cached)
	if !hasInput || !hasOutput {
		return nil
	} else if !hasCached {
		cached = input
	}
	return &config.Price{Input: input, Output: output, Cached: cached}
}
