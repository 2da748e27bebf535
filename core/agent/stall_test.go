package agent

import (
	"testing"

	mt "noob/core/model/modeltest"
	"noob/proto"
)

func TestAStalledModelIsRemindedOnce(t *testing.T) {
	fenced := mt.Say("This does it:\n```json\n{\"name\": \"write\", \"arguments\": {\"path\": \"a\", \"content\": \"x\"}}\n```")
	b := newBench(t, fenced, fenced, mt.Say("Let me check it."), mt.Say("Let me check it."))
	if b.wantTurn("", proto.MendStalled, proto.MendLeakedCall, proto.MendStalled); b.file("a") != "x" {
		t.Errorf("the file holds %q", b.file("a"))
	}
}

func TestASummaryThatOnlyCallsIsAskedForWithoutToolsWhereCallsAreText(t *testing.T) {
	b := newBench(t, mt.Fail(400, "it does not support tools"), mt.Say("hello"), mt.Say(`<tool_call>{"name": "ls"}</tool_call>`), mt.Say("we said hello"))
	b.server.ExpectConversations()
	b.onEvent = func(e proto.Event) {
		if _, answered := e.(*proto.Usage); answered {
			b.server.NewConversation()
		}
	}
	b.wantTurn("", proto.MendRequest)
	if err := b.agent.Compact(t.Context(), ""); err != nil || b.server.Last().Messages[0].Content != "test" {
		t.Errorf("%v after %+v", err, b.server.Last().Messages)
	}
}
