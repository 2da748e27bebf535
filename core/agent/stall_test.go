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
