package e2e

import (
	"strings"
	"testing"

	mt "noob/core/model/modeltest"
)

func TestDockPicksASessionToResume(t *testing.T) {
	t.Parallel()
	w := newWorld(t, mt.Say("Parsed."), mt.Say("Painted."), mt.Say("Elsewhere."), mt.Say("More."))
	w.server.ExpectConversations()
	w.run("", "exec", "mend the parser")
	w.run("", "exec", "paint the fence")
	elsewhere := w.command("exec", "mend another project")
	elsewhere.Dir = t.TempDir()
	w.finish(elsewhere, "")

	e := w.dock()
	e.press("/resume nothing\r")
	e.sees(`there is no saved session "nothing"`)
	e.press("/resume")
	e.sees("▸ /resume")
	e.press("\r")
	e.sees("▸ paint the fence", "mend the parser")
	e.press("MEND")
	if text := e.sees("▸ mend the parser"); strings.Contains(text, "another project") || strings.Contains(text, "fence") {
		t.Errorf("offers too much:\n%s", text)
	}
	e.press("\r")
	e.sees("resumed", "› mend the parser", "Parsed.")
	w.server.NewConversation()
	e.press("more\r")
	if e.sees("More."); w.server.Last().Messages[1].Content != "mend the parser" {
		t.Errorf("carries on from %q", w.server.Last().Messages[1].Content)
	}
}

func TestDockResumesTheEndOfALongSessionOnATerminalThatAnswersNoQuery(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.longSession(400)
	term := w.onTerminal(w.dockCommand("--resume", "long"), 80, 24)
	for _, part := range []string{"noob sessions show long", "question 350.", "answer 400."} {
		term.await(part)
	}
	if term.quit(); strings.Contains(term.screen, "question 1.") {
		t.Error("all of it was printed")
	}
}
