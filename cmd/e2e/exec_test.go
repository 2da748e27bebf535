package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	mt "noob/core/model/modeltest"
)

func TestExecFixesABugAndRunsItsTest(t *testing.T) {
	w := newWorld(t,
		mt.UseAll(mt.Tool("ls"), mt.Tool("read", "path", "add.sh")),
		mt.Use("bash", "cmd", "sh test.sh"),
		mt.Use("edit", "path", "add.sh", "old", "$1 - $2", "new", "$1 + $2"),
		mt.Use("bash", "cmd", "sh test.sh"),
		mt.Say("Fixed the sign."),
	)
	w.write("add.sh", "echo $(($1 - $2))\n")
	w.write("test.sh", `[ "$(sh add.sh 2 3)" = 5 ] && echo PASS`)

	got := w.run("", "exec", "-p", "fix it")
	if got.code != 0 || got.stdout != "Fixed the sign.\n" || w.read("add.sh") != "echo $(($1 + $2))\n" {
		t.Fatalf("%+v\nadd.sh: %s", got, w.read("add.sh"))
	}
	results := w.server.Last().Results()
	wantIn(t, results[2], "exit code 1")
	wantIn(t, results[4], "PASS")
	wantIn(t, got.stderr, "→ read add.sh", "sandbox: ", "✗ bash sh test.sh (exit 1)", "✓ edited add.sh")
}

func TestExecJSON(t *testing.T) {
	w := newWorld(t, mt.Use("read", "path", "gone"), mt.Say("no file"), mt.Fail(400, "bad template"))
	lines := strings.Split(strings.TrimSpace(w.run("\ufefflook\r\n", "exec", "--json").stdout), "\n")
	for i, want := range []string{
		`{"t":"tool","id":"call_1","name":"read","args":{"path":"gone"}}`,
		`{"t":"result","id":"call_1","err":true,"output":"gone does not exist`,
		`{"t":"text","d":"no "}`, `{"t":"text","d":"file"}`,
		`{"t":"done","usage":{"prompt":`,
	} {
		if i >= len(lines) || !strings.HasPrefix(lines[i], want) || !json.Valid([]byte(lines[i])) {
			t.Fatalf("line %d should start %s:\n%s", i, want, strings.Join(lines, "\n"))
		}
	}
	if prompt := w.server.Last().Messages[1].Content; prompt != "look" {
		t.Errorf("the prompt from stdin is %q", prompt)
	}

	failed := w.run("", "exec", "--json", "--prompt=again", "--resume", "latest")
	wantIn(t, failed.stdout, `{"t":"error","message":"`, "HTTP 400: bad template", `{"t":"done","usage":null}`)
	if failed.code != 1 {
		t.Errorf("a failed run exits %d", failed.code)
	}
}

func TestExecFailsWhenItsAnswerIsLost(t *testing.T) {
	w := newWorld(t, mt.Say("an answer"))
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	must(t, err)
	defer full.Close()
	var complaint strings.Builder
	cmd := w.command("exec", "go on")
	cmd.Stdout, cmd.Stderr = full, &complaint
	if _ = cmd.Run(); cmd.ProcessState.ExitCode() != 1 || w.server.Last().LastMessage().Content != "go on" {
		t.Errorf("exit code %d", cmd.ProcessState.ExitCode())
	}
	wantIn(t, complaint.String(), "no space left")
}

func TestExecInterrupted(t *testing.T) {
	reached := make(chan struct{})
	w := newWorld(t, mt.Step{Text: "half", Reached: reached, Hold: make(chan struct{})})
	cmd := w.command("exec", "-p", "go", "--resume", "mine")
	stdout, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	_, err = stdout.Read(make([]byte, 4))
	must(t, err)
	must(t, cmd.Process.Signal(os.Interrupt))
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 130 {
		t.Errorf("exit code %d", cmd.ProcessState.ExitCode())
	}
	wantIn(t, w.read(w.config("sessions", "mine.jsonl")), `"text":"half"`, `"text":"[interrupted]"`)
}

func TestBadStarts(t *testing.T) {
	w := newWorld(t)
	for _, c := range []struct {
		args []string
		want string
	}{
		{[]string{"exec"}, "-p TEXT"},
		{[]string{"exec", "-p", " "}, "no prompt"},
		{[]string{"--frobnicate"}, "noob --help"},
		{[]string{"frobnicate"}, "noob --help"},
		{[]string{"exce"}, "did you mean noob exec?"},
		{[]string{"-p", "x"}, "noob exec -p TEXT"},
		{[]string{"--resume"}, "/resume"},
		{[]string{"config", "unset"}, "usage: noob config unset NAME"},
		{[]string{"exec", "-p", "fix", "it"}, "in quotes"},
		{[]string{"exec", "look", "--attach", "gone.png"}, "cannot attach gone.png"},
		{[]string{"debug"}, "debug prompt"},
		{[]string{"exec", "-p", "x", "--session", "../up"}, "not a session id"},
		{[]string{"exec", "-p", "x", "--base-url", "ftp://x"}, "http://localhost:8080/v1"},
		{[]string{"serve", "--restore", "a b"}, "not a session id"},
	} {
		got := w.run("", c.args...)
		if wantIn(t, got.stderr, c.want); got.code != 2 {
			t.Errorf("%v exits %d", c.args, got.code)
		}
		if c.args[0] == "serve" && !strings.HasPrefix(got.stdout, `{"v":3,"t":"error"`) {
			t.Errorf("serve's failed start sends %q", got.stdout)
		}
	}
}

func TestNoEndpointAndRefusedKey(t *testing.T) {
	w := newWorld(t, mt.Fail(401, "bad key dummy-key-0123456789"))
	w.write(w.config(".env"), "NOOB_API_KEY=dummy-key-0123456789\n")
	got := w.run("", "exec", "-p", "hi")
	wantIn(t, got.stderr, "HTTP 401", "NOOB_API_KEY")
	if auth := w.server.Last().Header.Get("Authorization"); got.code != 1 || auth != "Bearer dummy-key-0123456789" || strings.Contains(got.stderr, "dummy-key") {
		t.Errorf("%+v, sent %q", got, auth)
	}

	w.env = append(w.env, "NOOB_BASE_URL=")
	got = w.run("", "exec", "-p", "hi")
	if wantIn(t, got.stderr, "no endpoint is set", "--base-url"); got.code != 1 {
		t.Errorf("exit code %d", got.code)
	}
}

func TestPipedLinesAreMessagesAndCommands(t *testing.T) {
	w := newWorld(t, mt.Say("one"), mt.Fail(400, "no"), mt.Say("three"))
	got := w.run("\ufefffirst\r\n\r\n/CONFIG set ctx 8192\n/nope\nsecond\n/usr/bin/env is slow\n/status\nexit\nnever sent\n")
	wantIn(t, got.stdout, "one\nctx = 8192\nthree\n", "of 8192 tokens")
	wantIn(t, got.stderr, `there is no command "/nope"`, "HTTP 400")
	var prompts []string
	for _, m := range w.server.Last().Messages[1:] {
		prompts = append(prompts, m.Content)
	}
	if want := "[first one second /usr/bin/env is slow]"; got.code != 0 || fmt.Sprint(prompts) != want {
		t.Errorf("exit code %d, conversation %q", got.code, prompts)
	}
}

func TestSessionsAndLatestPerProject(t *testing.T) {
	w := newWorld(t, mt.Say("a"), mt.Say("b"), mt.Say("c"), mt.Say("d"))
	if got := w.run("", "sessions"); got.stdout != "no saved sessions\n" {
		t.Errorf("%+v", got)
	}
	here := w.project
	w.run("", "exec", "-p", "in the first", "--resume", "first")
	w.project = filepath.Join(w.home, "other")
	w.write("x", "")
	w.server.NewConversation()
	w.run("", "exec", "-p", "elsewhere", "--resume", "second")
	w.server.NewConversation()
	w.run("", "exec", "-p", "unsaved", "--no-save")

	rows := strings.Split(strings.TrimSpace(w.run("", "sessions").stdout), "\n")
	if len(rows) != 2 || !strings.HasPrefix(rows[0], "second (latest) · ") || !strings.HasPrefix(rows[1], "first · ") || !strings.HasSuffix(rows[1], " KiB") {
		t.Errorf("%q", rows)
	}
	w.project = here
	w.server.NewConversation()
	w.run("", "exec", "-p", "more", "--resume", "latest")
	if got := w.server.Last().Messages[1].Content; got != "in the first" {
		t.Errorf("latest resumed %q", got)
	}
	wantIn(t, w.run("", "__complete", "exec", "--resume", "").stdout, "latest\n", "first\tin the first\n")
}

func TestEmitLogChangesNoOutput(t *testing.T) {
	for name, c := range map[string]struct {
		stdin string
		args  []string
	}{"exec": {"", []string{"exec", "-p", "go"}}, "json": {"go", []string{"exec", "--json"}}, "lines": {"go\n", nil}} {
		t.Run(name, func(t *testing.T) {
			var outcomes []outcome
			log := filepath.Join(t.TempDir(), "emit.jsonl")
			for _, emit := range []string{"", log} {
				w := newWorld(t, mt.Use("bash", "cmd", "echo hi"), mt.Step{Status: 200, Body: "data: {\"choices\":[{\"delta\":{\"content\":\"done\"},\"finish_reason\":\"stop\"}]}\n\n"})
				w.env = append(w.env, "NOOB_EMIT="+emit)
				got := w.run(c.stdin, c.args...)
				got.stdout, _, _ = strings.Cut(got.stdout, `"usage"`) // it counts the scratch folder's name
				outcomes = append(outcomes, got)
			}
			if outcomes[0] != outcomes[1] {
				t.Errorf("without: %+v\nwith: %+v", outcomes[0], outcomes[1])
			}
			data, err := os.ReadFile(log)
			must(t, err)
			lines := strings.Split(strings.TrimSpace(string(data)), "\n")
			wantIn(t, lines[0], `"t":"session.start"`, `"sandbox":"`)
			wantIn(t, lines[len(lines)-1], `"t":"session.end"`)
			wantIn(t, string(data), `"t":"tool.progress"`, `"d":"done"`)
			for _, line := range lines {
				var frame struct{ Src string }
				if json.Unmarshal([]byte(line), &frame) != nil || frame.Src == "" {
					t.Errorf("no writer in %s", line)
				}
			}
			if info, _ := os.Stat(log); info.Mode() != 0o600 {
				t.Errorf("mode %v", info.Mode())
			}
		})
	}
}

func TestDebugPromptIsWhatIsSent(t *testing.T) {
	w := newWorld(t, mt.Say("ok"))
	w.write("AGENTS.md", "Use tabs.")
	w.run("", "exec", "-p", "hi")
	var shown struct {
		System, Head string
		Tools        json.RawMessage
	}
	must(t, json.Unmarshal([]byte(w.run("", "debug", "prompt", "--json").stdout), &shown))
	sent := w.server.Last()
	if shown.System != sent.Messages[0].Content || string(shown.Tools) != string(sent.Fields["tools"]) || !strings.HasPrefix(shown.System, shown.Head) {
		t.Errorf("shown: %+v\nsent: %s", shown, sent.Messages[0].Content)
	}
	if whole := w.run("", "debug", "prompt").stdout; whole != shown.System+"\n" {
		t.Errorf("debug prompt prints %q", whole)
	}
	if env := w.run("", "debug", "env").stdout; !strings.HasPrefix(env, "# Environment\n") || !strings.Contains(env, "Use tabs.") {
		t.Errorf("debug env prints %q", env)
	}
}

func TestHelpVersionAndCompletions(t *testing.T) {
	w := newWorld(t)
	wantIn(t, w.run("", "--help").stdout, "exec", "serve", "sessions", "--base-url")
	for _, flag := range []string{"--version", "-V"} {
		if got := w.run("", flag).stdout; got != "noob dev\n" {
			t.Errorf("%s prints %q", flag, got)
		}
	}
	for _, shell := range []string{"bash", "zsh", "fish"} {
		wantIn(t, w.run("", "completion", shell).stdout, "__noob_")
	}
	if entries, _ := os.ReadDir(w.home); len(entries) > 0 {
		t.Errorf("asking for help wrote %v", entries)
	}
}
