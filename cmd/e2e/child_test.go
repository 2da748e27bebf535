package e2e

import (
	"bytes"
	"encoding/json"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	mt "noob/core/model/modeltest"
)

type childOutcome struct {
	Status, Result string
	Turns          int
	Usage          *struct{ Prompt int }
}

func outcomeOf(t *testing.T, stdout string) (o childOutcome) {
	t.Helper()
	if strings.Count(stdout, "\n") != 1 {
		t.Fatalf("standard output is not one line: %q", stdout)
	}
	must(t, json.Unmarshal([]byte(stdout), &o))
	return o
}

func TestChildReportsOnOneLine(t *testing.T) {
	t.Parallel()
	w := newWorld(t, mt.Use("read", "path", "a.txt"), mt.Say("it says hello"))
	w.write("a.txt", "hello\n")
	w.env = append(w.env, "NOOB_BASE_URL=")
	out := w.run("\ufeff"+`{"prompt":"read a.txt","_noob_runtime":{"base_url":"`+w.server.URL+`","model":"m","excluded_skills":["coding"]}}`+"\r\n", "child")
	if o := outcomeOf(t, out.stdout); out.code != 0 || o.Status != "ok" || o.Result != "it says hello" || o.Turns != 2 || o.Usage == nil {
		t.Errorf("%+v", out)
	}
	wantIn(t, out.stderr, "a.txt", "it says hello")
	last := w.server.Last()
	if toolNames(t, last) != "context glob grep ls read skill" || string(last.Fields["model"]) != `"m"` || strings.Contains(last.Messages[0].Content, "coding:") {
		t.Errorf("it sent %s", last.Fields)
	}
	w.wantAbsent(w.config("sessions"))
}

func TestChildRefusesBadInput(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	for input, want := range map[string]string{
		"": "cannot be read", "[]": "cannot be read", "{}": "no prompt", `{"prompt":"x","tools":"some"}`: "use read-only, web or all",
		`{"prompt":"x","max_turns":-1}`: "below 0", `{"prompt":"` + strings.Repeat("x", 9<<20) + `"}`: "over 8 MiB",
	} {
		out := w.run(input, "child")
		if o := outcomeOf(t, out.stdout); out.code != 1 || o.Status != "error" || !strings.Contains(o.Result, want) {
			t.Errorf("%.40q gave %+v", input, out)
		}
	}
}

func TestChildDelegatesOnlyAboveDepthTwo(t *testing.T) {
	t.Parallel()
	for depth, want := range map[string]bool{"1": true, "2": false} {
		w := newWorld(t, mt.Say("done"))
		w.env = append(w.env, "NOOB_DEPTH="+depth)
		w.run(`{"prompt":"x","tools":"all"}`, "child")
		if got := toolNames(t, w.server.Last()); strings.Contains(got, "subagent") != want {
			t.Errorf("at depth %s it has %s", depth, got)
		}
	}
}

func TestChildTakesTheSmallerLimit(t *testing.T) {
	t.Parallel()
	w := newWorld(t, mt.Use("ls"), mt.Use("glob", "pattern", "*"))
	w.env = append(w.env, "NOOB_TASK_MAX_TURNS=2")
	out := w.run(`{"prompt":"x","max_turns":9}`, "child")
	if o := outcomeOf(t, out.stdout); out.code != 1 || o.Turns != 2 {
		t.Errorf("%+v", out)
	}
}

func TestChildEndsWithASignalOrItsParent(t *testing.T) {
	t.Parallel()
	for _, orphaned := range []bool{false, true} {
		step := held("working")
		w := newWorld(t, step)
		cmd := w.command("child")
		if orphaned {
			parent := exec.Command("sh", "-c", `"$0" child; exit`, cmd.Path)
			parent.Dir, parent.Env, cmd = cmd.Dir, cmd.Env, parent
		}
		var stdout bytes.Buffer
		cmd.Stdin, cmd.Stdout = strings.NewReader(`{"prompt":"x"}`), &stdout
		must(t, cmd.Start())
		reached(t, step)
		must(t, cmd.Process.Signal(syscall.SIGTERM))
		_ = cmd.Wait() // for the end of its output, too
		if o := outcomeOf(t, stdout.String()); o.Status != "error" || (!orphaned && cmd.ProcessState.ExitCode() != 143) {
			t.Errorf("%v: %+v", cmd.ProcessState, o)
		}
	}
}
