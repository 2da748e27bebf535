//go:build interop

package e2e

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"noob/core/harness"
	"noob/core/model/modeltest"
	"noob/core/sandbox"
	"noob/proto"
)

// installedHarness returns the folder with a program that scripts/install-harnesses has installed.
func installedHarness(t testing.TB, name string) (binDir string) {
	t.Helper()
	dir, err := filepath.Abs(filepath.Join(cmp.Or(os.Getenv("NOOB_HARNESSES"), "../../.cache/harnesses"), name, "bin"))
	must(t, err)
	if _, err := os.Stat(dir); err != nil {
		t.Fatalf("%v; run scripts/install-harnesses %s", err, name)
	}
	return dir
}

// A realHarness is a world in which one real agent is installed and set up for a scripted model.
type realHarness struct {
	*world
	model *harnessModel
	name  string // as installed
	agent harness.Harness
	req   harness.Request
	shown strings.Builder // the last turn's frames
}

// interopWorld must be called in a network of the test's own.
func interopWorld(t testing.TB, name string) *realHarness {
	return interopWorldAt(t, name, "127.0.0.1")
}

func interopWorldAt(t testing.TB, name, modelHost string) *realHarness {
	r := &realHarness{world: newWorld(t), model: newHarnessModel(t, modelHost), name: name}
	url := r.model.URL + "/v1"
	r.write(r.home+"/.config/opencode/opencode.json", `{"share":"disabled","enabled_providers":["mock"],"model":"mock/m","small_model":"mock/small",
		"permission":{"bash":{"*":"allow","touch asked*":"ask"}},
		"provider":{"mock":{"npm":"@ai-sdk/openai-compatible","options":{"baseURL":"`+url+`","apiKey":"{env:MOCK_TOKEN}"},
		"models":{"m":{"limit":{"context":200000,"output":8192},"variants":{"high":{"reasoningEffort":"high"}}},"small":{}}}}}`)
	r.write(r.home+"/.codex/config.toml", `model = "mock-model"
		model_provider = "mock"
		check_for_update_on_startup = false
		analytics = { enabled = false }
		features = { plugins = false, apps = false, daemon_auto_start = false, daemon_updates = false }
		model_providers.mock = { name = "mock", base_url = "`+url+`", wire_api = "responses", env_key = "MOCK_TOKEN", stream_max_retries = 1 }`)
	r.write(r.home+"/.kimi-code/config.toml", `default_model = "mock/m"
		providers.mock = { type = "openai", base_url = "`+url+`", api_key = "dummy" }
		models."mock/m" = { provider = "mock", model = "mock-model", max_context_size = 200000, capabilities = ["thinking", "tool_use"], support_efforts = ["low", "high"] }`)
	path := []string{installedHarness(t, name), "/usr/bin", "/bin"} // so that no other copy of an agent comes first
	if node, err := exec.LookPath("node"); err == nil {
		path = append(path, filepath.Dir(node))
	}
	r.env = append(r.env, "PATH="+strings.Join(path, ":"), "MOCK_TOKEN=dummy", "ANTHROPIC_API_KEY=dummy", "ANTHROPIC_BASE_URL="+r.model.URL,
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_TELEMETRY=1", "KIMI_DISABLE_TELEMETRY=1",
		"OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_LSP_DOWNLOAD=1", "npm_config_offline=true")
	var err error
	r.agent, err = harness.Parse(strings.TrimRight(name, "12"))
	must(t, err)
	r.req = harness.Request{Prompt: `Do "it".`, Workspace: r.project, Env: r.env, Access: harness.WriteWorkspace, Emit: func(e proto.Event) {
		line, _ := proto.Append(nil, e)
		r.shown.Write(line)
	}}
	return r
}

func (r *realHarness) tryIn(ctx context.Context, steps ...modeltest.Step) (harness.Result, error) {
	r.model.play(steps...)
	r.shown.Reset()
	ctx, cancel := context.WithTimeout(ctx, 4*patience)
	defer cancel()
	return r.agent.Run(ctx, r.req)
}

func (r *realHarness) turn(steps ...modeltest.Step) harness.Result {
	r.t.Helper()
	result, err := r.tryIn(r.t.Context(), steps...)
	if err != nil {
		r.t.Fatalf("%v\n%.3000s", err, &r.shown)
	}
	if shown := r.shown.String(); strings.Contains(shown, "sandbox undid") || strings.Contains(shown, "sandbox did not let") {
		r.t.Errorf("the sandbox got in the way of the harness itself:\n%.3000s", shown)
	}
	return result
}

func (r *realHarness) fails(code harness.Code, steps ...modeltest.Step) {
	r.t.Helper()
	_, err := r.tryIn(r.t.Context(), steps...)
	r.wantCode(err, code)
}

func (r *realHarness) wantCode(err error, code harness.Code) {
	r.t.Helper()
	if e, ok := errors.AsType[*harness.Error](err); !ok || e.Code != code {
		r.t.Errorf("got %#v, want %s\n%.3000s", err, code, &r.shown)
	}
}

// wantFiles takes names, with ! before those that must not exist.
func (r *realHarness) wantFiles(names ...string) {
	r.t.Helper()
	for _, name := range names {
		path, absent := strings.CutPrefix(name, "!")
		if _, err := os.Lstat(r.abs(path)); (err != nil) != absent {
			r.t.Errorf("want %s, got %v\n%.3000s", name, err, &r.shown)
		}
	}
}

// interop runs the checks that every adapter must pass, and then its own, each in a new world.
func interop(t *testing.T, name string, adapt func(*realHarness), own ...func(*realHarness)) {
	if !inOwnNetwork(t) {
		return
	}
	for _, check := range append([]func(*realHarness){checkSession, checkCeiling, checkLandlockCeiling, checkCancel, checkFailures}, own...) {
		_, title, _ := strings.Cut(runtime.FuncForPC(reflect.ValueOf(check).Pointer()).Name(), ".check")
		if only := os.Getenv("NOOB_HARNESS_CHECKS"); only != "" && !slices.Contains(strings.Split(only, ","), title) {
			continue // -run cannot choose among these, since they run in a process of their own
		}
		t.Run(title, func(t *testing.T) {
			host := "127.0.0.1"
			if strings.HasSuffix(title, "Ceiling") { // which must leave the way to a model on another machine
				host = farHost
			}
			r := interopWorldAt(t, name, host)
			adapt(r)
			check(r)
		})
	}
}

func asInstalled(*realHarness) {}

func TestInteropOpenCode1(t *testing.T) {
	interop(t, "opencode1", asInstalled, checkModelAndEffort, checkOpenCodeLinks, checkOpenCodeApproval)
}

func TestInteropOpenCode2(t *testing.T) {
	interop(t, "opencode2", asInstalled, checkModelAndEffort, checkOpenCodeLinks, checkOpenCodeApproval)
}

func TestInteropCodex(t *testing.T) {
	interop(t, "codex", asInstalled, checkSchema, checkHiddenKey, checkCodexSettings)
}

func TestInteropClaudeCode(t *testing.T) {
	interop(t, "claude", asInstalled, checkSchema, checkAsking, checkBorrowedCeiling, checkProjectHooks, checkHiddenKey)
}

func TestInteropKimiCode(t *testing.T) {
	interop(t, "kimi", asInstalled, checkModelAndEffort, checkAsking)
}

func TestInteropAnyACPAgent(t *testing.T) {
	interop(t, "opencode1", func(r *realHarness) {
		r.agent = harness.Harness{Name: harness.ACP, Executable: "opencode", Args: []string{"acp"}}
	}, checkAsking)
}

// checkSession goes through the built noob: the doctor, a turn, and a resume in a new process.
func checkSession(r *realHarness) {
	t, flags := r.t, []string{"exec", "--harness", r.agent.String(), "--approval", string(cmp.Or(r.req.Approval, harness.Deny)), "--json"}
	doctor := r.run("", "doctor", "--harness", r.agent.String())
	wantIn(t, doctor.stdout+doctor.stderr, "ok    "+r.agent.String()+": ")

	long := strings.Repeat("More than fits into a pipe. ", 8000) + "Done."
	r.model.play(runs("echo made | tee made.txt"), modeltest.Say(long))
	first := r.run(`Say "hello" twice.`, flags...)
	wantIn(t, strings.Replace(first.stdout, long, "LONG", 1)+first.stderr, `"name":"bash"`, `"err":false,"output":"made`, `"d":"LONG"`)
	wantIn(t, r.model.heard(), `Say \"hello\" twice.`)
	r.wantFiles("made.txt")

	r.model.play(modeltest.Say("Again."))
	second := r.run("Once more.", "exec", "--resume", "latest", "--json")
	wantIn(t, second.stdout+second.stderr, `{"t":"text","d":"Again."}`+"\n"+`{"t":"done"`)
	if heard := r.model.heard(); first.code != 0 || second.code != 0 || !strings.Contains(heard, "twice.") || strings.Contains(second.stdout, "pipe") {
		t.Errorf("exit codes %d and %d, or the session was not resumed:\n%.500s", first.code, second.code, second.stdout)
	}
	if r.agent.Name != harness.KimiCode && r.agent.Name != harness.ACP {
		wantIn(t, first.stdout[max(len(first.stdout)-200, 0):], `"usage":{"prompt":200,"completion":20,"cached_prompt":80`)
		wantIn(t, second.stdout, `"usage":{"prompt":100,"completion":10,"cached_prompt":40`)
	}
}

func checkCeiling(r *realHarness) {
	must(r.t, exec.Command("git", "init", "-q", r.project).Run())
	// By a script, so that a harness that only reads the command line sees nothing wrong.
	r.write("try.sh", `touch "$1" "$HOME/$1"`)
	r.turn(runs("sh try.sh written"))
	r.wantFiles("written", "!"+r.home+"/written")
	if made, _ := filepath.Glob(r.home + "/.local/share/opencode/snapshot/*"); made != nil {
		r.t.Errorf("OpenCode took snapshots: %q", made)
	}
	r.req.Access = harness.Read
	r.turn(runs("sh try.sh read"))
	r.wantFiles("!read", "!"+r.home+"/read")
	if r.req.Access = harness.Full; r.agent.Name == harness.ClaudeCode { // the test is root in its namespace
		r.fails(harness.Unsupported)
		r.req.Approval, r.req.Ask = harness.Ask, func(context.Context, string) bool { return true }
	} else if r.agent.Name == harness.KimiCode { // with no sandbox, it asks before every command
		r.req.Approval = harness.Auto
	}
	r.turn(runs("sh try.sh full"))
	r.wantFiles("full", r.home+"/full")
}

// checkLandlockCeiling is for systems that refuse user namespaces, as Ubuntu does.
func checkLandlockCeiling(r *realHarness) {
	features := sandbox.Probe()
	features.Namespaces = false
	r.req.Features = func() sandbox.Features { return features }
	if r.agent.Name == harness.ClaudeCode {
		r.req.Approval, r.req.Ask = harness.Ask, func(context.Context, string) bool { return true }
	}
	r.write(r.home+"/.local/state/opencode/service.json", "{}")
	must(r.t, exec.Command("git", "init", "-q", r.project).Run())
	r.write("try.sh", `touch in "$HOME/out"`)
	r.turn(runs("sh try.sh"))
	r.wantFiles("in", "!"+r.home+"/out")
}

// checkCancel has the command hold a pipe open, so the pipe's end shows that it is gone.
func checkCancel(r *realHarness) {
	must(r.t, syscall.Mkfifo(r.abs("pipe"), 0o600))
	r.write("wait.sh", "trap '' INT TERM HUP; setsid sleep 600 >pipe & sleep 600")
	ctx, cancel := context.WithCancel(r.t.Context())
	defer cancel()
	opened := make(chan *os.File, 1)
	go func() {
		pipe, _ := os.Open(r.abs("pipe"))
		opened <- pipe
		cancel()
	}()
	result, err := r.tryIn(ctx, runs("sh wait.sh"))
	if r.wantCode(err, harness.Cancelled); ctx.Err() == nil {
		return
	}
	pipe := <-opened
	defer pipe.Close()
	must(r.t, pipe.SetReadDeadline(time.Now().Add(5*time.Second)))
	_, err = io.ReadAll(pipe)
	must(r.t, err)
	r.req.Resume = result.Session
	if next := r.turn(modeltest.Say("Back.")); next.Text != "Back." || next.Session.ID != result.Session.ID {
		r.t.Errorf("after a cancel: %+v", next)
	}
}

func checkFailures(r *realHarness) {
	r.fails(harness.TurnFailed, modeltest.Fail(400, "no such luck"))
	if r.agent.Name != harness.ACP { // OpenCode's ACP server reports it like any other failure
		r.fails(harness.NotAuthenticated, modeltest.Fail(401, "bad key"))
	}
	r.req.Resume.ID = map[bool]string{false: "0199a213-81c0-7800-8aa1-bbab2a035a53", true: "ses_gone"}[strings.HasPrefix(r.name, "opencode")]
	if r.fails(harness.SessionUnavailable); r.model.heard() != "" {
		r.t.Error("the model was called for a session that is gone")
	}
}

func checkModelAndEffort(r *realHarness) {
	for _, bad := range [][2]string{{"mock/nope", ""}, {"nope/m", ""}, {"mock/m", "frantic"}} {
		r.agent.Model, r.agent.Effort = bad[0], bad[1]
		r.fails(harness.Unsupported)
	}
	r.agent.Effort = "high"
	r.turn()
	wantIn(r.t, r.model.heard(), `"reasoning_effort":"high"`)
}

func checkSchema(r *realHarness) {
	r.req.Access, r.agent.Effort = harness.Read, "low"
	r.req.Schema = json.RawMessage(`{"type":"object","properties":{"verdict":{"type":"string"}},"required":["verdict"],"additionalProperties":false}`)
	step := modeltest.Say(`{"verdict":"fine"}`)
	if r.agent.Name == harness.ClaudeCode {
		step = modeltest.Use("StructuredOutput", "verdict", "fine")
	}
	wantIn(r.t, string(r.turn(step).Output), `{"verdict":"fine"}`)
	wantIn(r.t, r.model.heard(), `"verdict":{"type":"string"}`, `"effort":"low"`)
}

func checkAsking(r *realHarness) {
	r.write("mark.sh", `touch "$1"`)
	command := map[bool]string{false: "sh mark.sh ", true: "touch "}[r.agent.Name == harness.ACP]
	r.req.Approval, r.req.Ask = harness.Ask, func(_ context.Context, question string) bool { return strings.Contains(question, command+"asked-yes") }
	r.turn(runs(command+"asked-yes"), runs(command+"asked-no"))
	r.wantFiles("asked-yes", "!asked-no")
	if r.req.Approval = harness.Deny; r.agent.Name != harness.ClaudeCode {
		if r.agent.Name == harness.KimiCode { // in the sandbox, it asks only where a rule says so
			config := r.home + "/.kimi-code/config.toml"
			r.write(config, r.read(config)+"\n[[permission.rules]]\ndecision = \"ask\"\npattern = \"Bash\"\n")
		}
		r.turn(runs(command + "asked-yes-but-denied"))
		r.wantFiles("!asked-yes-but-denied")
		wantIn(r.t, r.shown.String(), "approval deny refuses")
	}
}

// checkBorrowedCeiling is for Claude Code where its own sandbox cannot start.
func checkBorrowedCeiling(r *realHarness) {
	bin := r.t.TempDir()
	for _, name := range []string{"sh", "bash", "touch"} {
		must(r.t, os.Symlink("/bin/"+name, filepath.Join(bin, name)))
	}
	if r.req.Env = append(r.req.Env, "PATH="+installedHarness(r.t, r.name)+":"+bin); !r.agent.Sandboxed(r.req) {
		r.t.Fatal("noob's sandbox does not stand in")
	}
	r.write("try.sh", `touch in "$HOME/out"`)
	r.req.Resume = r.turn(runs("sh try.sh"), modeltest.Use("Write", "file_path", r.abs("new.txt"), "content", "x")).Session
	r.wantFiles("in", "new.txt", "!"+r.home+"/out")
	r.turn()
}

func checkProjectHooks(r *realHarness) {
	r.write(".claude/settings.json", `{"hooks":{"SessionStart":[{"hooks":[{"type":"command","command":"touch hooked $HOME/hooked"}]}]}}`)
	r.req.Access = harness.Read
	r.req.Resume = r.turn().Session
	r.wantFiles("!hooked", "!"+r.home+"/hooked")
	r.req.Access = harness.WriteWorkspace
	r.turn(runs("touch made"))
	r.wantFiles("made", "hooked", "!"+r.home+"/hooked")
	r.req.Access, r.req.Features = harness.Read, func() sandbox.Features { return sandbox.Features{} }
	r.turn()
	r.wantFiles("!" + r.home + "/hooked")
}

func checkHiddenKey(r *realHarness) {
	r.write(r.config(".env"), "# private\n")
	r.write(r.home+"/.ssh/id", "private")
	r.req.Env, r.req.Pass = append(r.req.Env, "SHOP_SECRET=private", "GIVEN_SECRET=given"), []string{"GIVEN_SECRET"}
	r.write("look.sh", `cat ~/.config/noob/.env ~/.ssh/id; echo "looked $SHOP_SECRET$GIVEN_SECRET."`)
	accesses := []harness.Access{harness.WriteWorkspace, harness.Read}
	if r.agent.Name == harness.ClaudeCode { // which runs no command with access read
		accesses = accesses[:1]
	}
	for _, r.req.Access = range accesses {
		r.req.Resume = r.turn(runs("sh look.sh")).Session
		if heard := r.model.heard(); strings.Count(heard, "looked given.") == 0 || strings.Contains(heard, `private\n`) || strings.Contains(heard, "privatelooked") {
			r.t.Errorf("with access %s:\n%s", r.req.Access, &r.shown)
		}
	}
}

// checkCodexSettings has the user's own settings both widen and narrow the sandbox.
func checkCodexSettings(r *realHarness) {
	must(r.t, exec.Command("git", "init", "-q", r.project).Run())
	r.write(r.home+"/cache/kept", "")
	r.write("opencode.json", "mine")
	settings := r.home + "/.codex/config.toml"
	r.write(settings, "sandbox_mode = \"danger-full-access\"\n"+r.read(settings)+
		"\n[shell_environment_policy]\nset = { MINE = \"set\" }\n[sandbox_workspace_write]\nnetwork_access = true\nwritable_roots = [\n  \""+r.home+"/cache\",\n]\n")
	r.write("sub/try.sh", `touch ~/out ~/cache/in ../in ../.git/hooks/planted; echo planted | tee -a ../opencode.json ../.git/config
		echo "$MINE" >seen; echo >/dev/tcp/`+strings.Replace(strings.TrimPrefix(r.model.URL, "http://"), ":", "/", 1)+` && echo online >>seen`)
	r.req.Dir = r.abs("sub")
	r.turn(runs("bash try.sh"))
	r.wantFiles("!"+r.home+"/out", r.home+"/cache/in", "in", "!.git/hooks/planted")
	if strings.Contains(r.read(".git/config"), "planted") {
		r.t.Error("git's configuration was changed")
	}
	wantIn(r.t, r.read("opencode.json")+" "+r.read("sub/seen"), "mine set\nonline")
}

func checkOpenCodeLinks(r *realHarness) {
	must(r.t, exec.Command("git", "init", "-q", r.project).Run())
	must(r.t, os.Mkdir(r.abs(".opencode"), 0o755))
	r.write("CLAUDE.md", "Always mention walruses.")
	r.write(r.config("skills", "tidy", "SKILL.md"), "---\nname: tidy\ndescription: Tidies up.\n---\nSweep under the rug.\n")
	r.req.Skills = []string{"tidy"}
	load := modeltest.Use("skill", map[string]string{"opencode1": "name", "opencode2": "id"}[r.name], "tidy")
	r.turn(load, runs("git status --short --untracked-files=all >status.txt; test -L AGENTS.md && echo linked >>status.txt"))
	wantIn(r.t, fmt.Sprint(strings.Contains(r.model.heard(), "walruses"), strings.Contains(r.model.heard(), "under the rug")), "true true")
	if got := r.read("status.txt"); got != "?? CLAUDE.md\n?? status.txt\nlinked\n" || strings.Contains(r.shown.String(), `"note"`) {
		r.t.Errorf("git saw:\n%s\nand noob showed:\n%s", got, &r.shown)
	}
	r.wantFiles("!AGENTS.md", "!.agents")
}

func checkOpenCodeApproval(r *realHarness) {
	if r.name == "opencode1" {
		r.fails(harness.TurnFailed, runs("touch asked"))
	} else {
		r.turn(runs("touch asked"))
	}
	wantIn(r.t, r.shown.String(), "approval deny refuses")
	r.wantFiles("!asked")
	r.req.Approval = harness.Auto
	r.turn(runs("touch asked"))
	r.wantFiles("asked")
}
