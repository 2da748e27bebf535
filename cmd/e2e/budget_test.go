package e2e

import (
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"

	mt "noob/core/model/modeltest"
	"noob/proto"
)

func TestABudgetStopsTheTurnAndStaysWithTheSession(t *testing.T) {
	w := newWorld(t, mt.Use("read", "path", "big.txt"))
	w.server.ExpectBudget()
	w.write("big.txt", strings.Repeat("a line of text\n", 800))
	plain := w.env
	w.env = append(w.env, "NOOB_BUDGET_TOKENS=4k")
	got := w.run("", "exec", "-p", "read it")
	if wantIn(t, got.stderr, "stopped at the session's budget of 4,000 tokens", "NOOB_BUDGET_TOKENS"); got.code != 1 || w.server.Last().Fields["max_tokens"] == nil {
		t.Errorf("%+v", got)
	}

	w.env = plain
	wantIn(t, w.run("", "exec", "-p", "go on", "--resume", "latest").stderr, "budget of 4,000 tokens")
	w.server.Add(mt.Say("done"))
	w.env = append(w.env, "NOOB_BUDGET_TOKENS=off")
	if got := w.run("", "exec", "-p", "go on", "--resume", "latest"); got.stdout != "done\n" || w.server.Last().Fields["max_tokens"] != nil {
		t.Errorf("%+v", got)
	}
}

func TestALimitInDollarsNeedsAPrice(t *testing.T) {
	w := newWorld(t)
	w.server.ExpectBudget()
	w.env = append(w.env, "NOOB_BUDGET_USD=$1", "NOOB_MODEL=scripted")
	wantIn(t, w.run("", "exec", "-p", "hi").stderr, "scripted has no known price")
	gone := httptest.NewServer(nil)
	gone.Close()
	wantIn(t, w.run("", "exec", "-p", "hi", "--base-url", gone.URL).stderr, "cannot reach "+gone.URL)

	// Without a price for the prompt, a dollar buys 20 tokens of reply.
	w.env = append(w.env, "NOOB_PRICES=Scripted=0/50000")
	w.server.Add(mt.Say("one two"), mt.Step{Text: strings.Repeat("x ", 18), Finish: "length"})
	c := w.serve()
	c.turn("hi")
	c.turn("more")
	c.turn("and more")
	wantIn(t, c.log(), `"cost":0.1}`, "the reply was cut off at the session's budget of $1.00", "it has spent $1.00")
	if limit := string(w.server.Last().Fields["max_tokens"]); limit != "18" {
		t.Errorf("the last reply could have %s tokens", limit)
	}
}

func TestTheBudgetCommand(t *testing.T) {
	w := newWorld(t, mt.Say("one"))
	w.server.ExpectBudget()
	w.env = append(w.env, "NOOB_BUDGET_TOKENS=10")
	c := w.serve()
	c.turn("refused")
	wantIn(t, c.slash("/budget 50K tokens"), "50,000 tokens")
	c.turn("let through")
	wantIn(t, c.slash("/budget $ 2.50"), "50,000 tokens and $2.50", "had no price")
	for _, bad := range []string{"/budget 50 000", "/budget lots", "/budget $0"} {
		wantIn(t, c.slash(bad), "error: /budget did not understand")
	}
	wantIn(t, c.slash("/budget 50 k 2.50 dollars"), "50,000 tokens and $2.50")
	wantIn(t, c.slash("/status"), "50,000 tokens and $2.50")
	wantIn(t, c.slash("/budget OFF"), "none")
}

func TestSubAgentsDrawOnTheirParentsBudget(t *testing.T) {
	w := newWorld(t, mt.Use("subagent", "prompt", "look around"), mt.Say(strings.Repeat("a ", 90)))
	w.server.ExpectBudget()
	w.server.ExpectConversations()
	w.env = append(w.env, "NOOB_BUDGET_USD=1", "NOOB_PRICES=*=0/10000")
	wantIn(t, w.run("", "exec", "-p", "delegate").stderr, "stopped at the session's budget of $1.00: it has spent $0.92")
}

func TestAMistypedBudgetSpendsNothing(t *testing.T) {
	w := newWorld(t)
	w.env = append(w.env, "NOOB_BUDGET_TOKENS=2OOk")
	wantIn(t, w.run("", "exec", "-p", "hi").stderr, `not "2OOk"`, "stopped at the session's budget")
}

func TestSpendingSurvivesAKillAndARewind(t *testing.T) {
	w := newWorld(t, mt.Say("one"), mt.Say("two"))
	w.server.ExpectBudget()
	w.env = append(w.env, "NOOB_BUDGET_TOKENS=1M")
	c := w.serve()
	c.turn("a")
	c.turn("b")
	c.kill()
	total := 0
	for _, r := range c.state.Requests {
		total += r.Prompt + r.Completion
	}
	c = w.serve("--resume", "latest")
	await[*proto.ReplayEnd](c)
	c.answer = func(string) bool { return true }
	c.slash("/rewind 1")
	wantIn(t, w.read(w.config("sessions", c.state.Session.ID+".jsonl")), fmt.Sprintf(`"spent":{"tokens":%d}`, total), `"parent"`)
}

func TestLlamaKeepsToABudget(t *testing.T) {
	w := newTinyWorld(t, "--ignore-eos --temp 0")
	w.startModel("tiny.gguf")
	w.env = append(w.env, "NOOB_MEND=off", "NOOB_BUDGET_TOKENS=3000")
	got := w.run("", "exec", "--json", "-p", "hi")
	wantIn(t, got.stdout, "the reply was cut off at the session's budget of 3,000 tokens")
	if said := strings.Count(got.stdout, `"t":"text"`); said < 100 || said > 3000 {
		t.Errorf("it generated %d tokens: %.900s", said, got.stdout)
	}
}
