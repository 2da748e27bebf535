package agent

import (
	"context"
	"fmt"

	"noob/core/model"
	"noob/proto"
)

// A warmUp is a request that fills the server's cache while the user types.
type warmUp struct {
	target string // the server, the model and the wording
	cancel context.CancelFunc
	done   chan struct{}
	usage  *proto.Tokens // set before done is closed
}

func targetOf(p model.Profile) string { return p.BaseURL + " " + p.Model + " " + p.Wording() }

// Warm has the server compute the conversation so far, unless it already has or a turn is running.
// It may be called from any goroutine, and does not wait.
func (a *Agent) Warm(to model.Endpoint) {
	a.mu.Lock()
	defer a.mu.Unlock()
	target, earlier := targetOf(a.client.Profile(to)), a.warming
	if a.working || (a.warm == target && earlier != nil) {
		return
	}
	send := a.client.WarmUp(to, a.transcript)
	if send == nil {
		return
	}
	if earlier != nil && earlier.target != target {
		earlier.cancel()
	}
	ctx, cancel := context.WithCancel(context.Background())
	w := &warmUp{target: target, done: make(chan struct{}), cancel: cancel}
	if a.warming, a.warm = w, target; earlier != nil {
		context.AfterFunc(ctx, earlier.cancel)
	}
	go func() {
		defer close(w.done)
		spent := 0
		if earlier != nil { // beside it, this one would get another slot and compute everything again
			if <-earlier.done; earlier.usage != nil {
				spent = earlier.usage.Prefilled() + earlier.usage.Warmed
			}
		}
		shown := false
		w.usage = send(ctx, func(progress proto.Event) {
			shown = true
			a.host.Emit(progress)
		})
		if w.usage != nil {
			w.usage.Warmed = spent
		} else if shown {
			a.host.Emit(&proto.Prefill{})
		}
	}()
}

// Cool stops a warm-up, for good.
func (a *Agent) Cool() {
	a.mu.Lock()
	w := a.warming
	a.working = true
	a.mu.Unlock()
	if w != nil {
		w.cancel()
		<-w.done
	}
}

// work keeps warm-ups away until the returned function is called.
func (a *Agent) work() (rest func()) {
	set := func(working bool) {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.working = working
	}
	set(true)
	return func() { set(false) }
}

// awaitWarmUp lets a running warm-up finish, since the request needs all its work anyway.
func (a *Agent) awaitWarmUp(ctx context.Context, target string) {
	w := a.warming
	if w == nil {
		return
	}
	if w.target != target {
		w.cancel()
	}
	select {
	case <-ctx.Done():
		w.cancel() // it may be what the user is tired of waiting for
		return
	case <-w.done:
	}
	w.cancel()
	if a.warming = nil; w.usage != nil {
		a.cache = cacheState{target: w.target, tokens: w.usage.Prompt, warmed: a.cache.warmed + w.usage.Warmed + w.usage.Prefilled(), told: a.cache.told}
	}
}

// cacheState is what the server's cache should hold.
type cacheState struct {
	target   string
	tokens   int  // 0 when nothing is expected
	warmed   int  // computed by warm-ups, and not yet counted
	reasoned bool // the last turn had reasoning, and no warm-up has followed it
	retried  bool
	told     string // the last cause that the user was given, until a hit
}

// Chat templates move a few tokens at the end of a prompt, and vLLM caches in blocks.
const missTolerance = 256

// explainMiss names the likely cause when a local engine computed again what it should have had.
func (c *cacheState) explainMiss(p model.Profile, usage proto.Tokens, firstOfTurn bool) string {
	lost := min(c.tokens, usage.Prompt) - usage.CachedPrompt
	if !p.IsLocalEngine() || usage.CacheUnknown || c.tokens == 0 {
		return ""
	}
	var cause string
	switch {
	case lost <= missTolerance:
	case c.target != targetOf(p):
		cause = "the model, the server or a setting such as reasoning changed"
	case c.retried:
		cause = "the server was restarted or failed in between"
	case usage.CachedPrompt <= missTolerance:
		cause = "the server no longer had this conversation: another client took its slot, the model was unloaded, or its prompt cache is off"
	case firstOfTurn && c.reasoned:
		cause = "the model's chat template drops the last turn's reasoning; a warm-up hides that wait"
	default:
		cause = "the server kept only the start: another conversation with the same prompt took its slot, or the chat template rewrites earlier messages"
	}
	if cause == c.told {
		return ""
	}
	if c.told = cause; cause == "" {
		return ""
	}
	return fmt.Sprintf("cache miss: %d tokens were computed again, most likely because %s", lost, cause)
}
