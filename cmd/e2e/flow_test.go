package e2e

import (
	"bufio"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"noob/core/harness/harnesstest"
	mt "noob/core/model/modeltest"
	"noob/core/sandbox"
)

var flowBinary = builder("noob-flow", "0")

// flow runs noob flow to its end.
func (w *world) flow(stdin string, args ...string) outcome {
	w.t.Helper()
	flowBinary(w.t)
	return w.run(stdin, append([]string{"flow"}, args...)...)
}

// workflow writes flow.ts, with a body on its second line.
func (w *world) workflow(body string) {
	w.write("flow.ts", `import { codex, defineWorkflow, exec, schema } from "noob/flow"; export default defineWorkflow({ async run(c) {`+"\n"+body+"\n} });")
}

// fakeHarnesses puts the four other agents on the world's PATH.
func (w *world) fakeHarnesses(answer func(harnesstest.Call) harnesstest.Turn) *harnesstest.Fake {
	fake := harnesstest.New(w.t, answer)
	w.env = append(w.env, "PATH="+fake.Bin+":/usr/bin:/bin")
	return fake
}

func (o outcome) is(t testing.TB, code int, stdout string, inStderr ...string) {
	t.Helper()
	if o.code != code || o.stdout != stdout {
		t.Errorf("got exit %d and %q, want %d and %q; stderr:\n%s", o.code, o.stdout, code, stdout, o.stderr)
	}
	wantIn(t, o.stderr, inStderr...)
}

type flowEvent struct {
	Type     string
	Sequence int
	Result   json.RawMessage
	Error    struct {
		Code string
		Work struct{ Branch string }
	}
}

// lastFlowEvent checks that stdout holds nothing but events, in order.
func lastFlowEvent(t testing.TB, stdout string) (event flowEvent) {
	t.Helper()
	for i, line := range strings.Split(strings.TrimSuffix(stdout, "\n"), "\n") {
		if err := json.Unmarshal([]byte(line), &event); err != nil || event.Sequence != i+1 {
			t.Fatalf("line %d is %q: %v", i+1, line, err)
		}
	}
	return event
}

func TestFlowInputsResultsAndExitCodes(t *testing.T) {
	t.Parallel()
	w, greet := newWorld(t), example(t, "greet.ts")
	const hello = `{"lines":["Hello, é"]}` + "\n"
	w.write("in.json", "\ufeff{\r\n \"name\": \"é\"\r\n}\r\n")
	w.write("bad.json", "{\n\"name\": é}")
	w.flow("", greet, "--input", `{"name":"é"}`).is(t, 0, hello)
	w.flow("", "run", greet, "--input-file", "in.json").is(t, 0, hello)
	w.flow(w.read("in.json"), "run", "--input", "-", greet, "--no-record").is(t, 0, hello)
	if journals, _ := filepath.Glob(w.home + "/.local/state/noob/run-journals/*"); len(journals) != 2 {
		t.Errorf("journals: %v", journals)
	}

	w.flow("", greet, "--input", `{"name":""}`).is(t, 1, "", "name: expected at least 1", "greet.ts:7", "WORKFLOW_INPUT_INVALID")
	w.flow("", greet, "--input-file", "bad.json").is(t, 2, "", "bad.json, line 2")
	w.flow("", greet, "--input", "").is(t, 2, "", "must be JSON")
	w.flow("", greet, "--input", "1", "--input-file", "in.json").is(t, 2, "", "input-file")
	w.flow("", greet, "--concurrency", "0").is(t, 2, "", "from 1")
	w.flow("", "missing.ts").is(t, 2, "", "there is no file missing.ts")
	w.flow("").is(t, 2, "", "name one workflow")

	for body, stdout := range map[string]string{`console.log("aside"); return "as\nit is"`: "as\nit is", "return": "", "return null": "null\n"} {
		w.workflow(body)
		w.flow("", "flow.ts").is(t, 0, stdout)
	}
	w.flow("", "flow.ts", "--input", "1").is(t, 1, "", "takes no input")
	w.workflow(`console.log("aside"); return [1]`)
	if last := lastFlowEvent(t, w.flow("", "flow.ts", "--json").stdout); last.Type != "workflow.completed" || string(last.Result) != "[1]" {
		t.Errorf("%+v", last)
	}
	w.workflow("await exec(['sleep', '600'])")
	w.flow("", "flow.ts", "--timeout", "1ms").is(t, 1, "", "WORKFLOW_TIMED_OUT")
	w.workflow("return (")
	w.flow("", "flow.ts", "--json").is(t, 2, "", "flow.ts:3:1")
}

func TestFlowTimesOutInsideTheEngine(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.workflow(`return /^(a+)+\1$/.test("a".repeat(99) + "b")`)
	w.flow("", "flow.ts", "--timeout", "1s").is(t, 1, "", "WORKFLOW_TIMED_OUT")
}

func TestFlowInitAndDoctor(t *testing.T) {
	t.Parallel()
	w := newWorld(t, mt.Say(`{"status":"needs_input","question":"Which part?"}`))
	w.flow("", "init")
	wantIn(t, w.read("workflows/noob-flow.d.ts")+w.read("workflows/.noob-globals.d.ts"), `declare module "noob/flow"`, "AbortSignal")
	w.flow("", "workflows/first.ts").is(t, 0, "Ask again, and say: Which part?\n")

	fake := w.fakeHarnesses(harnesstest.Always(harnesstest.Turn{Text: `{"result":{"status":"completed","answer":"All."}}`}))
	w.write("workflows/tsconfig.json", "mine")
	w.write("workflows/noob-flow.d.ts", "old")
	w.flow("", "init", "workflows/first.ts", "--harness", "codex").is(t, 2, "", "exists")
	w.flow("", "init", "workflows/x.ts", "--harness", "nope").is(t, 2, "", "no harness")
	w.flow("", "init", "workflows/second.ts", "--harness", "Claude")
	wantIn(t, w.read("workflows/first.ts")+w.read("workflows/tsconfig.json")+w.read("workflows/noob-flow.d.ts"), "noob()", "mine", "declare module")
	wantIn(t, w.read("workflows/second.ts"), "import { defineWorkflow, claudeCode, schema }")
	w.flow("", "workflows/second.ts").is(t, 0, "All.\n")

	if o := w.flow("", "doctor", "--harness", "codex"); o.code != 0 || !strings.HasPrefix(o.stdout, "ok    codex") {
		t.Errorf("%+v", o)
	}
	fake.Set(harnesstest.Setup{SignedOut: true})
	if o := w.flow("", "doctor", "--harness", "codex"); o.code != 1 || !strings.Contains(o.stdout, "not signed in") {
		t.Errorf("%+v", o)
	}
}

func TestFlowHoldsNoobToEachAccess(t *testing.T) {
	t.Parallel()
	w := sandboxedWorld(t, sandbox.TierFull)
	w.env = append(w.env, "NOOB_SANDBOX=container") // the run's access wins
	var runs string
	for _, access := range []string{"read", "write-workspace", "full"} {
		w.server.Add(mt.UseAll(
			mt.Tool("write", "path", access+".file", "content", "x"),
			mt.Tool("write", "path", w.home+"/"+access+".file", "content", "x"),
			mt.Tool("bash", "cmd", "touch "+access+".shell ~/"+access+".shell"),
			mt.Tool("bash", "cmd", "touch ~/"+access+".lifted", "unsandboxed", true),
		), mt.Say("done"))
		runs += `await s.run("go", { access: "` + access + `" });`
	}
	w.workflow("const s = c.session();" + runs)
	w.flow("", "flow.ts").is(t, 0, "", "run#1 → write read.file", "may only read")
	if got, want := w.asUser("echo *.file *.shell; cd; echo *"), "full.file write-workspace.file full.shell write-workspace.shell\nfull.file full.lifted full.shell"; got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}

	w = sandboxedWorld(t, sandbox.TierNone)
	w.workflow(`await c.run("go", { access: "write-workspace" })`)
	w.flow("", "flow.ts").is(t, 1, "", "HARNESS_CAPABILITY_UNSUPPORTED")
}

func TestFlowsInTwoProcessesShareAWorkspaceOnlyToRead(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	begun := make(chan struct{})
	w.fakeHarnesses(func(call harnesstest.Call) harnesstest.Turn {
		if strings.HasPrefix(call.Prompt, "hold") {
			begun <- struct{}{}
			<-t.Context().Done()
		}
		return harnesstest.Turn{Text: "ok"}
	})
	w.write("a/b/c", "")
	w.write("z/c", "")
	w.write("try.ts", `import { codex, defineWorkflow, env, executeWorkflow } from "noob/flow";
		for (const [prompt, access, workspaceRoot] of JSON.parse(env.RUNS)) {
			const run = (c) => c.run(prompt, { access, harness: codex() }).catch((e) => e.code.slice(-8));
			console.log(await executeWorkflow(defineWorkflow({ run }), { workspaceRoot }));
		}`)
	flowBinary(t)
	try := func(runs string) *exec.Cmd {
		cmd := w.command("flow", "try.ts")
		cmd.Env = append([]string{"RUNS=" + runs}, w.env...)
		return cmd
	}
	const others = `[["go","read","a"], ["go","read","."], ["go","full","a"], ["go","full","."], ["go","full","a/b"], ["go","full","z"]]`
	for access, reads := range map[string]string{"read": "ok\nok\n", "full": "CONFLICT\nCONFLICT\n"} {
		holder := try(`[["hold","` + access + `","a"]]`)
		must(t, w.start(holder))
		<-begun
		w.finish(try(others), "").is(t, 0, reads+"CONFLICT\nCONFLICT\nCONFLICT\nok\n")
		_ = holder.Process.Kill()
		_ = holder.Wait()
	}
	w.finish(try(`[["go","full","a"]]`), "").is(t, 0, "ok\n")
}

func TestFlowLeavesNothingRunning(t *testing.T) {
	const linger = stubborn + "echo >up; wait"
	quoted, _ := json.Marshal(linger)
	starts := map[string]string{
		"noob":    `c.run("go", { access: "full", timeout })`,
		"codex":   `c.run("go", { access: "full", timeout, harness: codex() })`,
		"command": `exec(["bash", "-c", ` + string(quoted) + `], { timeout })`,
	}
	for what, start := range starts {
		for _, how := range []string{"once", "twice", "timeout"} {
			t.Run(what+"/"+how, func(t *testing.T) {
				t.Parallel()
				w := newWorld(t)
				tether := w.tether()
				must(t, syscall.Mkfifo(w.abs("up"), 0o666))
				w.fakeHarnesses(harnesstest.Always(harnesstest.Turn{Shell: linger, Fault: harnesstest.Stubborn}))
				if how == "timeout" { // it may strike before the model is asked
					w.routeBy(map[string][]mt.Step{"go": {mt.Use("bash", "cmd", linger)}}, true)
					w.workflow("const timeout = 1000; await " + start)
					w.flow("", "flow.ts").is(t, 1, "", "took more than 1s")
					if tether.held() {
						t.Error("a process outlived the workflow")
					}
					return
				}
				if what == "noob" {
					w.server.Add(mt.Use("bash", "cmd", linger))
				}
				w.workflow(`const timeout = false; c.signal.addEventListener("abort", () => console.log("told"));
					try { await ` + start + ` } finally { await exec(` + map[string]string{"once": `["touch", "cleaned"]`, "twice": `["sleep", "600"]`}[how] + `) }`)
				stdout := w.interruptFlow(how == "twice")
				if tether.awaitRelease(); how == "once" {
					if last := lastFlowEvent(t, stdout); last.Error.Code != "RUN_CANCELLED" || last.Type != "workflow.failed" || w.read("cleaned") != "" {
						t.Errorf("%+v", last)
					}
				}
			})
		}
	}
}

func TestFlowKeepsAnIsolatedRunsWorkWhenInterrupted(t *testing.T) {
	for tier, access := range map[string]string{sandbox.TierFull: "write-workspace", sandbox.TierLandlock: "write-workspace", sandbox.TierNone: "full"} {
		t.Run(tier, func(t *testing.T) {
			t.Parallel()
			w := sandboxedWorld(t, tier)
			w.asUser("git init -q; echo up >.gitignore; git add .; git commit -qm first; mkfifo .git/up; ln -s .git/up up; echo dirty >f")
			w.server.Add(mt.Use("bash", "cmd", "echo work >>f; echo >$(git rev-parse --git-common-dir)/up; sleep 600"))
			w.workflow(`await c.run("go", { access: "` + access + `", isolate: true })`)
			branch := lastFlowEvent(t, w.interruptFlow(false)).Error.Work.Branch
			if got := w.asUser("git show " + branch + ":f; cat f; git worktree list | wc -l"); got != "dirty\nwork\ndirty\n1" {
				t.Error(got)
			}
		})
	}
}

// interruptFlow presses Ctrl-C once the workflow has written to the pipe named up.
func (w *world) interruptFlow(twice bool) (stdout string) {
	flowBinary(w.t)
	var out strings.Builder
	cmd := w.command("flow", "flow.ts", "--json")
	cmd.Stdout, cmd.SysProcAttr = &out, &syscall.SysProcAttr{Setpgid: true}
	stderr, err := cmd.StderrPipe()
	must(w.t, err)
	up, err := os.OpenFile(w.abs("up"), os.O_RDWR, 0)
	must(w.t, err)
	defer up.Close()
	must(w.t, w.start(cmd))
	defer cmd.Process.Kill() //nolint:errcheck // it has ended unless the test failed
	must(w.t, up.SetReadDeadline(time.Now().Add(patience)))
	_, err = up.Read(make([]byte, 1))
	must(w.t, err)
	must(w.t, syscall.Kill(-cmd.Process.Pid, syscall.SIGINT))
	if line, _ := bufio.NewReader(stderr).ReadString('\n'); twice && line != "" {
		must(w.t, syscall.Kill(-cmd.Process.Pid, syscall.SIGINT))
	}
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 130 {
		w.t.Errorf("it ended with %v", cmd.ProcessState)
	}
	return out.String()
}

func (w *world) asUser(script string) string {
	w.t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = w.project, append([]string{"EMAIL=tester@example.com", "GIT_AUTHOR_NAME=t", "GIT_COMMITTER_NAME=t"}, w.env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		w.t.Errorf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

// BenchmarkFlowStart is the whole life of a workflow that calls no agent, from noob's start.
func BenchmarkFlowStart(b *testing.B) {
	w, greet := newWorld(b), example(b, "greet.ts")
	w.flow("", "--version")
	for b.Loop() {
		w.flow("", "run", greet, "--input", `{"name":"x"}`).is(b, 0, `{"lines":["Hello, x"]}`+"\n")
	}
}
