package oneway

import (
	"testing"

	"noob/proto"
)

func TestOutcomeHasTheLastReplyAndEveryRequest(t *testing.T) {
	spent := &proto.Usage{Usage: proto.Tokens{Prompt: 10, CachedPrompt: 4, Completion: 1, Cost: new(proto.Number(0.25))}}
	inner, _ := proto.Append(nil, spent)
	var o Outcome
	for _, event := range []proto.Event{
		&proto.TextDelta{D: "I will look."}, spent, &proto.ToolEnd{}, &proto.AgentEvent{Event: inner},
		&proto.TextDelta{D: "again again"}, &proto.Mend{Kind: proto.MendLoop},
		&proto.TextDelta{D: "It is "}, &proto.Mend{}, &proto.TextDelta{D: "bro"}, &proto.TextRetract{}, &proto.TextDelta{D: "fixed."}, spent,
	} {
		o.See(event)
	}
	if u := o.Usage; o.Answer() != "It is fixed." || u.Prompt != 30 || u.CachedPrompt != 12 || u.Completion != 3 || *u.Cost != 0.75 {
		t.Errorf("%q, %+v", o.Answer(), u)
	}
}
