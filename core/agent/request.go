package agent

import (
	"context"
	"errors"

	"noob/core/model"
	"noob/proto"
)

// A purpose says what a request is for.
type purpose struct {
	summary     bool // its text is not for the user, and it may call nothing
	firstOfTurn bool
	onCall      func(index int, call model.Call)
}

// request asks for the next reply and records it. When the conversation has outgrown the window, it compacts and asks once more.
func (a *Agent) request(ctx context.Context, why purpose) (model.Reply, error) {
	to, err := a.host.Endpoint(ctx)
	if err != nil {
		return model.Reply{}, err
	}
	a.compactIfDue(ctx, to)
	reply, err := a.complete(ctx, to, a.transcript, why)
	if isOverflow(err) {
		if failure := a.compact(ctx, to, "it no longer fits the model's window", ""); failure == nil {
			reply, err = a.complete(ctx, to, a.transcript, why)
		} else if ctx.Err() != nil {
			err = ctx.Err()
		} else if !errors.Is(failure, errNothingToCompact) {
			err = failure
		}
	}
	if reply.Item.Text != "" || reply.Item.Reasoning != "" || reply.Item.Calls != nil {
		a.Append(reply.Item)
	}
	a.account(reply, true)
	for _, mend := range reply.Mends {
		a.host.Emit(&proto.Mend{Kind: mend.Kind, Detail: mend.Detail})
	}
	return reply, err
}

func (a *Agent) complete(ctx context.Context, to model.Endpoint, transcript *model.Transcript, why purpose) (model.Reply, error) {
	if a.awaitWarmUp(ctx, targetOf(a.client.Profile(to))); ctx.Err() != nil {
		return model.Reply{}, ctx.Err()
	}
	a.Meter.Announce(a.host.Window(), a.host.Emit)
	if to.TextOnly, to.OnCall = why.summary, why.onCall; why.summary {
		to.Schema, to.Cache = nil, nil
	}
	a.cache.retried = false
	reply, err := a.client.Complete(ctx, to, transcript, func(event proto.Event) {
		switch event.(type) {
		case *proto.RequestRetry:
			a.cache.retried = true
		case *proto.TextDelta, *proto.ReasoningDelta, *proto.TextRetract:
			if why.summary {
				return
			}
		}
		a.host.Emit(event)
	})
	if usage := reply.Usage; usage != nil {
		p := a.client.Profile(to)
		usage.ContextTotal, usage.Warmed, usage.Rewritten = a.host.Window(), a.cache.warmed, a.rewritten
		a.miss = a.cache.explainMiss(p, *usage, why.firstOfTurn)
		reasoned := reply.Item.Reasoning != "" || (a.cache.reasoned && !why.firstOfTurn)
		a.cache, a.rewritten = cacheState{target: targetOf(p), tokens: usage.Prompt, reasoned: reasoned, told: a.cache.told}, false
	}
	return reply, err
}

// account counts what a request cost, and tells the user. One for the conversation itself also measures the context.
func (a *Agent) account(reply model.Reply, measures bool) {
	if reply.Usage == nil {
		return
	}
	a.session.AddUsage(*reply.Usage, measures)
	if measures {
		a.Meter.calibrate(a.session.Measured.Tokens)
	}
	a.host.Emit(&proto.Usage{Usage: *reply.Usage})
	if a.miss != "" {
		a.host.Emit(&proto.Note{Line: a.miss})
	}
}
