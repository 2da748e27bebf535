package agent

import (
	"errors"
	"strings"

	"noob/core/config"
	"noob/core/model"
	"noob/core/model/slip"
	"noob/proto"
)

// A nudge asks the model to try again after a reply that is neither an answer nor a call.
type nudge struct {
	kind, detail string // for the user
	note         string // for the model
	giveUp       string // when it does not help
}

// So many nudges in a row are tried.
const maxNudges = 2

// afterText decides on a reply with no calls: the turn is over, well or badly, or the model is asked again.
func (a *Agent) afterText(reply model.Reply, settings *config.Settings, round, nudges int) (again bool, err error) {
	n, needed := nudgeFor(reply)
	switch {
	case reply.CutOff && nudges < maxNudges && a.isFull():
		a.Tell("Your reply was cut off because the context was full. Carry on from there.")
		a.host.Emit(&proto.Note{Line: "the reply filled the context, and goes on once there is room"})
	case reply.Stalled && !reply.CutOff && nudges == 0 && !a.Planning() && a.mayGoOn(round, settings):
		a.Tell(slip.Reminder)
		a.host.Emit(&proto.Mend{Kind: proto.MendStalled, Detail: "reminded the model of a call that it did not make"})
	case needed && settings.Mend && nudges < maxNudges:
		a.Tell(n.note)
		a.host.Emit(&proto.Mend{Kind: n.kind, Detail: n.detail})
	case needed:
		return false, errors.New(n.giveUp)
	case reply.CutOff:
		return false, errors.New(cutOff)
	default:
		return false, nil
	}
	return true, nil
}

// mayGoOn reports whether another round would be allowed to call a tool.
func (a *Agent) mayGoOn(round int, settings *config.Settings) bool {
	return (a.SubAgent || round != settings.MaxRounds) && (a.Rounds == 0 || a.rounds < a.Rounds-1)
}

func nudgeFor(reply model.Reply) (n nudge, needed bool) {
	empty := strings.TrimSpace(reply.Item.Text) == ""
	switch {
	case reply.Looped:
		return nudge{proto.MendLoop, "stopped a reply that was repeating itself",
			"Your reply was stopped because it kept repeating itself. Take the next step in a different way.",
			"the model keeps repeating itself; rephrase the task, or try another model"}, true
	case reply.Garbled && reply.CutOff:
		return nudge{proto.MendGarbled, "did not run a call that was cut off, and asked for a shorter one",
			"Your call was cut off and did not run. Send less at once, for instance a large file in several edits.", cutOff}, true
	case reply.Garbled:
		return nudge{proto.MendGarbled, "asked again for a call that could not be read",
			"That call could not be read, so nothing ran. Call one of your tools again, with valid JSON.",
			"the model keeps writing calls that cannot be read; check the server's chat template with noob doctor --check-llm"}, true
	case empty:
		n = nudge{proto.MendEmptyReply, "asked again after a reply with no answer and no call", "Your reply had no answer and no call. Call a tool, or give your answer.", noAnswer}
		if reply.CutOff {
			n.note, n.giveUp = "Your reasoning was cut off. Think less, then call a tool or give your answer.", cutOff
		}
	}
	return n, empty
}

const (
	cutOff   = "the server cut the reply off, because its context or output limit is reached; raise that limit, or start a new session"
	noAnswer = "the model ended its turn without an answer; send a message to go on"
)
