package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	mt "noob/core/model/modeltest"
	"noob/core/sandbox"
	"noob/proto"
)

const listTree = `find . -name .git -prune -o -printf '%p %y %m %l\n' -type f -exec cksum {} + | sort`

// Undo asks about any command that took a while.
func agreeOnASlowMachine(string) bool { return true }

func TestUndoAndRedoATurn(t *testing.T) {
	w := newWorld(t,
		mt.Use("read", "path", "edited"),
		mt.UseAll(mt.Tool("edit", "path", "edited", "old", "two", "new", "2"), mt.Tool("write", "path", "new/deep/file", "content", "x")),
		mt.Use("bash", "cmd", `sed -i s/a/b/ tracked; rm -r gone; chmod +x script; ln -sf edited link; mkdir made; echo m > made/m; rm swapped; mkdir swapped; touch swapped/in; echo 3 >> edited; printf '\0\1' > binary`),
		mt.Say("done"), mt.Say("fine"),
	)
	w.setUpGit()
	w.shell(`git init -q; echo a > tracked; git add .; git commit -qm first; printf 'one\r\ntwo\r\n' > edited; mkdir -p gone/empty; echo g > gone/untracked; echo s > script; ln -s tracked link; echo f > swapped; chmod 700 gone; echo l > gone/$(printf 'caf\351')`)
	before, repository := w.shell(listTree), w.shell("git count-objects; git for-each-ref; git stash list")
	c := w.serve("--resume", "s")
	c.turn("change things")
	after := w.shell(listTree)
	wantIn(t, c.slash("/diff"), "--- a/tracked\n+++ b/tracked\n@@ -1 +1 @@\n-a\n+b", "--- a/gone/untracked\n+++ /dev/null", "+++ b/new/deep/file", "mode -rw-r--r--, now -rwxr-xr-x", "not UTF-8 text")
	c.close()

	c = w.serve("--resume", "s")
	c.answer = agreeOnASlowMachine
	wantIn(t, c.slash("/undo"), "undid the changes to binary, edited, gone/caf")
	if got := w.shell(listTree); got != before || len(c.state.Undo.Undo) > 0 || len(c.state.Undo.Redo) != 11 {
		t.Errorf("before:\n%s\nafter undo:\n%s\n%+v", before, got, c.state.Undo)
	}
	wantIn(t, c.slash("/undo"), "nothing to undo")
	c.turn("hello")
	wantIn(t, string(w.server.Last().Fields["messages"]), "[note] The user undid your changes")
	c.slash("/redo")
	if got := w.shell(listTree); got != after || w.shell("git count-objects; git for-each-ref; git stash list") != repository {
		t.Errorf("after the turn:\n%s\nafter redo:\n%s", after, got)
	}
	if c.slash("/undo ./tracked"); w.read("tracked") != "a\n" || w.read("made/m") != "m\n" {
		t.Error("undoing one file did something else")
	}
}

func TestUndoKeepsTheUsersEdits(t *testing.T) {
	hold, reached := make(chan struct{}), make(chan struct{})
	w := newWorld(t, mt.UseAll(mt.Tool("bash", "cmd", "echo agent | tee a b"), mt.Tool("write", "path", "c", "content", "")),
		mt.Step{Reached: reached, Hold: hold, Calls: []mt.Call{mt.Tool("bash", "cmd", "echo agent >> b")}}, mt.Say("done"))
	w.write("a", "first\n")
	w.write("b", "first\n")
	c := w.serve()
	c.send(&proto.PromptSubmit{Text: "go"})
	<-reached
	wantIn(t, c.slash("/undo"), "a turn is running")
	w.write("mine", "while the model thought\n")
	w.write("b", "user, in the middle\n")
	close(hold)
	await[*proto.TurnEnd](c)
	w.write("a", "user, later\n")

	yes := false
	c.answer = func(question string) bool { wantIn(t, question, "\na, b"); return yes }
	if wantIn(t, c.slash("/undo"), "nothing was changed"); w.read("a") != "user, later\n" || w.read("c") != "" {
		t.Error("a refused undo changed files")
	}
	yes = true
	if c.slash("/undo"); w.read("a")+w.read("b")+w.read("mine") != "first\nfirst\nwhile the model thought\n" {
		t.Error("undo did not restore just the agent's files")
	}
	if c.slash("/redo"); w.read("a") != "user, later\n" {
		t.Error("redo did not bring the user's edit back")
	}
}

func TestCheckpointsSayWhatTheySkip(t *testing.T) {
	w := newWorld(t)
	w.write(".gitignore", "build/\nlocal.conf\n")
	w.write("local.conf", "precious")
	w.write("build/out", "1")
	w.write("large", strings.Repeat("x", 9<<20))
	c := w.serve()
	c.answer = agreeOnASlowMachine
	c.permit("echo 2 > build/out; echo y >> large; echo build/ > .gitignore")
	wantIn(t, c.log(), "/undo does not cover large")
	wantIn(t, c.slash("/undo"), "undid the changes to .gitignore\n", "does not cover large")
	if w.read("local.conf") != "precious" || w.read("build/out") != "2\n" {
		t.Error("undo touched ignored files")
	}
	c.call("read", "path", "local.conf")
	c.call("write", "path", "local.conf", "content", "oops")
	if c.slash("/undo"); w.read("local.conf") != "precious" {
		t.Error("an ignored file that a tool wrote was not restored")
	}
	wantIn(t, c.slash("/diff"), "no changes", "ignored files")

	w.write(".gitignore", "build/\n.env\n")
	w.write(".env", "A=1")
	c.permit("rm .env; mv build kept")
	wantIn(t, c.log(), "/undo does not cover build")
	c.answer = func(question string) bool { wantIn(t, question, "\nkept/out"); return false }
	wantIn(t, c.slash("/undo"), "nothing was changed")
	if c.slash("/undo .env"); w.read(".env") != "A=1" {
		t.Error("an ignored .env was not restored")
	}
}

func TestUndoAsksAboutWhatChangedDuringALongCommand(t *testing.T) {
	w := newWorld(t, mt.Use("bash", "cmd", "echo testing; sleep 2"), mt.Say("ok"))
	c := w.serve()
	c.send(&proto.PromptSubmit{Text: "go"})
	await[*proto.ToolProgress](c)
	w.write("notes", "mine")
	await[*proto.TurnEnd](c)
	c.answer = func(string) bool { return false }
	wantIn(t, c.slash("/undo"), "to keep the edits in notes")
}

func TestRewindBranchesTheConversation(t *testing.T) {
	w := newWorld(t)
	c := w.serve("--resume", "trunk")
	c.answer = agreeOnASlowMachine
	for n := range 3 {
		w.server.Add(mt.Use("bash", "cmd", fmt.Sprint("echo ", n, " >> log")), mt.Say("ok"))
		c.turn(fmt.Sprint("step ", n))
	}
	trunk := w.read(w.config("sessions", "trunk.jsonl"))
	wantIn(t, c.slash("/rewind 4"), "error: cannot rewind")
	wantIn(t, c.slash("/rewind 2"), `back to before "step 1"`, "session trunk keeps the rest", "undid the changes to log")
	if s := c.state; w.read("log") != "0\n" || s.Session.ID == "trunk" || len(s.Calls) != 1 || s.Calls[0].Summary != "bash echo 0 >> log (exit 0)" {
		t.Errorf("log is %q in %+v", w.read("log"), s)
	}
	w.server.NewConversation()
	w.server.Add(mt.Say("branched"))
	c.turn("another way")
	if sent := w.server.Last().Messages; len(sent) != 6 || sent[5].Content != "another way" || w.read(w.config("sessions", "trunk.jsonl")) != trunk {
		t.Errorf("%+v", sent)
	}
	if c.slash("/redo"); w.read("log") != "0\n1\n2\n" {
		t.Error("the branch cannot bring back what was rewound")
	}
	for range 3 {
		c.slash("/undo")
	}
	if _, err := os.Stat(w.abs("log")); err == nil {
		t.Error("the branch cannot undo the turn that it kept")
	}
}

// There noob goes by watches, and makes its first look beside the request.
func TestUndoAndTheGuardInALargeProject(t *testing.T) {
	w := sandboxedWorld(t, sandbox.TierLandlock)
	for i := range 2100 {
		w.write(fmt.Sprintf("src/%d/%d", i/100, i), "first\n")
	}
	for range 2 { // the second session goes on from the first one's copy
		w.server.NewConversation()
		c := w.serve()
		c.answer = agreeOnASlowMachine
		c.permit("true")
		mine := "the user's, in " + c.state.Session.ID
		w.write("src/7/700", mine)
		c.permit("echo agent > src/7/700; mv src/8 src/moved")
		if c.slash("/undo"); w.read("src/7/700") != mine || w.read("src/8/800") != "first\n" {
			t.Error("undo did not restore the project as the user left it")
		}
		w.wantAbsent(w.abs("src/moved"))
		c.refuse("git init -q src/9 && echo echo > src/9/.git/hooks/pre-commit")
		w.wantAbsent(w.abs("src/9/.git/hooks/pre-commit"))
		c.close()
	}
}

func TestRewindOnAFullDiskChangesNothing(t *testing.T) {
	w := newWorld(t)
	c := w.serve("--resume", "trunk")
	c.answer = agreeOnASlowMachine
	for n := range 2 {
		w.server.Add(mt.Use("bash", "cmd", fmt.Sprint("echo ", n, " >> log")), mt.Say(strings.Repeat("word ", 1000)))
		c.turn(fmt.Sprint("step ", n))
	}
	// With the first the conversation cannot be copied, and with the second not even the checkpoint's record be written.
	for _, try := range []struct {
		room    uint64
		command string
	}{{2000, "/rewind"}, {100, "/undo"}} {
		must(t, unix.Prlimit(c.cmd.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: try.room, Max: unix.RLIM_INFINITY}, nil))
		if wantIn(t, c.slash(try.command), "error: "); w.read("log") != "0\n1\n" || c.state.Session.ID != "trunk" {
			t.Fatalf("after %s, log is %q in session %s", try.command, w.read("log"), c.state.Session.ID)
		}
	}
	must(t, unix.Prlimit(c.cmd.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: unix.RLIM_INFINITY, Max: unix.RLIM_INFINITY}, nil))
	if c.slash("/rewind"); w.read("log") != "0\n" {
		t.Errorf("log is %q", w.read("log"))
	}
}
