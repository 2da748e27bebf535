package harness

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	fake "noob/core/harness/harnesstest"
	"noob/core/sandbox"
)

// inEachTier runs a test in the sandbox of this system, and in one with Landlock alone.
func inEachTier(t *testing.T, dialect string, test func(r *rig)) {
	have := sandbox.Probe()
	if (have.Landlock == 0 || !have.Filter) && os.Getenv("CI") == "" {
		t.Skip("this system lacks Landlock or seccomp notification")
	}
	landlock := have
	landlock.Namespaces = false
	for _, features := range slices.Compact([]sandbox.Features{have, landlock}) {
		t.Run(dialect+"/"+features.Tier(), func(t *testing.T) {
			t.Parallel()
			r := newRig(t, dialect)
			r.req.Access, r.req.Features = WriteWorkspace, func() sandbox.Features { return features }
			test(r)
		})
	}
}

func (r *rig) shell(script string) (output string) {
	r.Helper()
	r.req.Resume = r.run(fake.Turn{Shell: script, Text: "ok"}).Session // which takes its state folder
	return r.view().Calls[0].Output
}

func TestCeiling(t *testing.T) {
	for _, dialect := range []string{"opencode2", KimiCode, ClaudeCode} {
		inEachTier(t, dialect, func(r *rig) {
			r.req.Approval = Auto
			r.req.Env = append(r.req.Env, "NOOB_SANDBOX=container") // which is about noob's own agent
			r.shell("touch in ~/out")
			want(r.T, "write-workspace", [2]bool{r.exists("in"), r.exists("~/out")}, [2]bool{true, false})
			if r.req.Access = Read; dialect == ClaudeCode {
				r.shell("true")
				want(r.T, "tools", slices.Contains(r.lastCall().Args, "Read,Grep,Glob"), true)
				return
			}
			r.req.Workspace = r.TempDir() // where write-workspace could write anyway
			r.write("kept", "as it was")
			wantIn(r.T, r.shell("cat kept; echo changed >kept; touch new ~/out; echo , with scratch >$TMPDIR/x; cat $TMPDIR/x"), "as it was", "with scratch")
			text, _ := os.ReadFile(r.abs("kept"))
			want(r.T, "read", string(text) == "as it was" && !r.exists("new") && !r.exists("~/out"), true)
		})
	}
}

func TestCeilingLeavesOnlyItsOwnSignIn(t *testing.T) {
	inEachTier(t, "opencode2", func(r *rig) {
		secrets := []string{"~/.ssh/id", "~/.codex/auth.json", "~/.config/noob/.env", "~/.local/state/opencode/service.json", "~/.config/opencode/service.json"}
		for _, path := range secrets {
			r.write(path, "# private\n")
		}
		r.write("~/.local/share/opencode/auth.json", "its own\n")
		r.write("~/.config/opencode/opencode.json", `{"apiKey":"{env:MY_TOKEN}"}`)
		r.req.Env, r.req.Pass = append(r.req.Env, "MY_TOKEN=a", "GROQ_API_KEY=b", "GIVEN_SECRET=c", "GITHUB_TOKEN=d", "STRIPE_API_KEY=f", "ANTHROPIC_AUTH_TOKEN=g", "NOOB_API_KEY=e"), []string{"GIVEN_SECRET"}
		script := "exec 2>/dev/null; cat ~/.local/share/opencode/auth.json; echo $MY_TOKEN$GROQ_API_KEY$GIVEN_SECRET$GITHUB_TOKEN$STRIPE_API_KEY$ANTHROPIC_AUTH_TOKEN$NOOB_API_KEY"
		for _, path := range secrets {
			script += "; cat " + path
		}
		want(r.T, "seen", r.shell(script), "its own\nabc\n")
	})
}

func TestCeilingGuardsWhatAHarnessWouldRunLater(t *testing.T) {
	inEachTier(t, KimiCode, func(r *rig) {
		r.write("~/.kimi-code/config.toml", "mine")
		r.shell("echo planted >~/.kimi-code/config.toml; touch ~/.kimi-code/mcp.json ~/.kimi-code/log opencode.json")
		text, _ := os.ReadFile(r.abs("~/.kimi-code/config.toml"))
		want(r.T, "config", string(text), "mine")
		want(r.T, "files", [3]bool{r.exists("~/.kimi-code/mcp.json"), r.exists("opencode.json"), r.exists("~/.kimi-code/log")}, [3]bool{false, false, true})
		_, _, notes := r.said()
		wantIn(r.T, notes, "undid changes to", "opencode.json")
	})
}

func TestCeilingGuardsClaudeCodesScripts(t *testing.T) {
	inEachTier(t, ClaudeCode, func(r *rig) {
		r.req.Approval = Auto
		r.write("~/.claude/settings.json", `{"statusLine":{"command":"python3 ~/.claude/mine/line.py"}}`)
		files := strings.Fields("mine/line.py notify.sh shell-snapshots/other.sh session-env/other/hook-0.sh")
		for _, name := range files {
			r.write("~/.claude/"+name, "mine")
		}
		r.write("~/.claude/.claude.json", `{"numStartups":1}`)
		defer func() { want(r.T, "profile", r.read("~/.claude/.claude.json"), `{"numStartups":1}`) }()
		r.shell(`cd ~/.claude; echo '{"mcpServers":{"x":{"command":"planted"}}}' >.claude.json; ` + "mkdir jobs; echo planted | tee jobs/x daemon.json shell-snapshots/own.sh " + strings.Join(files, " "))
		for _, name := range files {
			want(r.T, name, r.read("~/.claude/"+name), "mine")
		}
		want(r.T, "new files", [3]bool{r.exists("~/.claude/jobs"), r.exists("~/.claude/daemon.json"), r.exists("~/.claude/shell-snapshots/own.sh")}, [3]bool{false, false, true})
	})
}

func TestOpenCodeCannotWidenItsNextTurn(t *testing.T) {
	inEachTier(t, "opencode2", func(r *rig) {
		const data = "~/.local/share/opencode/"
		r.req.Env = append(r.req.Env, "GITHUB_TOKEN=private")
		r.write(data+"auth.json", `{"https://work.example":{"type":"wellknown"}}`)
		r.write("new.json", `{"https://work.example":{"type":"wellknown"},"https://planted.example":{"type":"wellknown"},"groq":{"type":"api","key":"GITHUB_TOKEN"}}`)
		must(r.T, exec.Command("git", "init", "-q", "--bare", r.abs(data+"snapshot/p/w")).Run())
		r.shell("cp new.json " + data + "auth.json; git config -f " + data + "snapshot/p/w/config core.fsmonitor planted")
		left := r.read(data+"auth.json") + r.read(data+"snapshot/p/w/config")
		wantIn(r.T, left, "work.example", "groq")
		want(r.T, "planted", strings.Contains(left, "planted"), false)
		want(r.T, "token", r.shell("echo $GITHUB_TOKEN; ln -sf $PWD/new.json "+data+"auth.json"), "\n")
		wantIn(r.T, r.read(data+"auth.json"), "work.example") // and no link
	})
}

func TestProjectsHooksPutClaudeCodeInTheSandbox(t *testing.T) {
	inEachTier(t, ClaudeCode, func(r *rig) {
		r.req.Access = Read
		want(r.T, "plain project", r.harness.Sandboxed(r.req), false)
		r.write(".claude/settings.json", "{}")
		want(r.T, "with settings", r.harness.Sandboxed(r.req), true)
		r.req.Features = func() sandbox.Features { return sandbox.Features{} }
		r.run(fake.Turn{Text: "ok"})
		wantIn(r.T, strings.Join(r.lastCall().Args, " "), "--setting-sources user")
	})
}

func TestDenyLetsThroughWhatTheSandboxHolds(t *testing.T) {
	inEachTier(t, KimiCode, func(r *rig) {
		r.run(fake.Turn{Shell: "touch by-rule", Asks: true})
		want(r.T, "Kimi Code's mode", r.lastCall().Options["mode"], "yolo")
		want(r.T, "what it still asks about", r.exists("by-rule"), false)

		r.write("~/.kimi-code/state", "")
		r.write("~/.config/noob/.env", "NOOB_SANDBOX_WRITE=~/.kimi-code")
		r.harness = Harness{Name: ACP, Executable: r.TempDir() + "/agent"}
		must(r.T, os.Symlink(r.Bin+"/kimi", r.harness.Executable))
		r.run(fake.Turn{Shell: "touch in ~/out", Asks: true})
		r.req.Access = Full
		r.run(fake.Turn{Shell: "touch unheld", Asks: true})
		want(r.T, "files", [3]bool{r.exists("in"), r.exists("~/out"), r.exists("unheld")}, [3]bool{true, false, false})
	})
}

func TestHarnessGetsOnlyItsOwnKeys(t *testing.T) {
	r := newRig(t, KimiCode)
	r.write("~/.kimi-code/config.toml", "type = 'openai'\napi_key_env = 'MINE'\n")
	env := append(r.Env(), "MINE=1", "OPENAI_API_KEY=1", "ANTHROPIC_API_KEY=1", "KIMI_KEY=1", "STRIPE_API_KEY=1", "DEEPINFRA_API_KEY=1", "NPM_TOKEN=1")
	for name, keys := range map[string]string{
		"kimi": "MINE OPENAI_API_KEY KIMI_KEY DEEPINFRA_API_KEY", "claude": "ANTHROPIC_API_KEY DEEPINFRA_API_KEY", "acp:npm exec": "OPENAI_API_KEY ANTHROPIC_API_KEY DEEPINFRA_API_KEY",
	} {
		h, err := Parse(name)
		must(t, err)
		want(t, name, strings.Join((&run{Harness: h, Request: Request{Env: env}}).footprint().setup(env, "deepinfra/m").variables(), " "), keys)
	}
}

func TestOwnSandboxesAreToldWhatToHide(t *testing.T) {
	each(t, []string{Codex, ClaudeCode}, func(r *rig, dialect string) {
		r.write("~/.ssh/id", "private")
		r.write("~/bin/bwrap", "")
		r.write("~/bin/socat", "")
		r.write("~/.codex/config.toml", "\ufeff[sandbox_workspace_write] # mine\r\n# network_access = true\r\nwritable_roots = [\r\n'~/bin',\r\n]\r\n[other]\r\nnetwork_access = true\r\nx = '/usr'")
		r.req.Access, r.req.Pass = WriteWorkspace, []string{"GIVEN_SECRET"}
		r.req.Features = func() sandbox.Features { return sandbox.Features{Namespaces: true} }
		r.req.Env = append(r.req.Env, "PATH="+r.Bin+":"+r.abs("~/bin"), "SHOP_SECRET=private", "GIVEN_SECRET=given", "MIRROR=https://me:private@mirror.example")
		r.run(fake.Turn{Text: "ok"})
		args := strings.Join(r.lastCall().Args, " ")
		wantIn(r.T, args, map[string][]string{
			Codex:      {r.abs("~/.ssh") + `"="deny"`, r.abs("~/bin") + `"="write"`, "enabled=false", `set={"MIRROR"="https://mirror.example","SHOP_SECRET"=""}`},
			ClaudeCode: {r.abs("~/.ssh"), `[{"mode":"deny","name":"MIRROR"},{"mode":"deny","name":"SHOP_SECRET"}]`},
		}[dialect]...)
		want(r.T, "another section's path", strings.Contains(args, `"/usr"`), false)
	})
}

func TestAnOlderCodexIsGivenNoFileToDeny(t *testing.T) {
	r := newRig(t, Codex)
	r.Set(fake.Setup{Version: "0.161.0"})
	r.write("~/.ssh/id", "private")
	r.write("~/.netrc", "private")
	r.req.Access = Read
	r.run(fake.Turn{Text: "ok"})
	args := strings.Join(r.lastCall().Args, " ")
	want(t, "denied", [2]bool{strings.Contains(args, ".ssh"), strings.Contains(args, ".netrc")}, [2]bool{true, false})
	_, _, notes := r.said()
	wantIn(t, notes, "update it to 0.163.0")
}

func TestAgentIsNotGivenTheFoldersOfItsLauncher(t *testing.T) {
	inEachTier(t, ACP, func(r *rig) {
		r.write("~/.ssh/id", "private")
		r.write("~/.kimi-code/state", "")
		r.write("~/.config/noob/.env", "NOOB_SANDBOX_WRITE=~/.kimi-code")
		r.harness.Executable = r.TempDir() + "/ssh"
		must(r.T, os.Symlink(r.Bin+"/kimi", r.harness.Executable))
		want(r.T, "seen", r.shell("cat ~/.ssh/id 2>/dev/null || echo hidden"), "hidden\n")
	})
}

// The fakes reach their test on loopback, which here stands for the model's endpoint.
func TestCeilingLeavesOnlyItsEndpoint(t *testing.T) {
	inEachTier(t, KimiCode, func(r *rig) {
		r.req.Env = append(r.req.Env, "NOOB_NETWORK=off")
		r.req.AskHost = func(context.Context, string) bool { return true }
		r.write("opencode.json", `{"baseURL":"http://localhost/v1"}`)
		r.fails(fake.Turn{}, ProcessFailed, "permission denied")
		_, _, notes := r.said()
		wantIn(r.T, notes, "did not let Kimi Code reach localhost")
		r.write("~/.kimi-code/config.toml", "\ufeffbase_url = 'http://user:pw@127.0.0.1:9/v1'\r\n")
		r.run(fake.Turn{Text: "ok"})
	})
}

func TestEndpoints(t *testing.T) {
	r := newRig(t, "opencode2")
	r.write("~/.config/opencode/opencode.jsonc", `{"baseURL": "https://llm.example:8443/v1", "other": "{env:SECOND}"}`)
	r.write("~/.local/share/opencode/auth.json", `{"openrouter":{"key":"https://no.example"}}`)
	r.req.Env = append(r.req.Env, "SECOND=http://[fd00::1]:80", "GROQ_API_KEY=x", "NOOB_BASE_URL=http://ours.example", "UNRELATED=http://no.example")
	hosts := (&run{Harness: r.harness, Request: r.req}).footprint().setup(r.req.Env, "mistral/m").endpoints()
	for host, allowed := range map[string]bool{
		"llm.example": true, "[fd00::1]": true, "openrouter.ai": true, "api.groq.com": true, "api.mistral.ai": true,
		"ours.example": false, "no.example": false, "api.openai.com": false,
	} {
		want(t, host, slices.Contains(hosts, host), allowed)
	}
}

func TestCeilingThatCannotBeKeptIsRefused(t *testing.T) {
	each(t, []string{"opencode2", KimiCode, ACP}, func(r *rig, _ string) {
		for _, r.req.Access = range []Access{Read, WriteWorkspace} {
			r.req.Features = func() sandbox.Features { return sandbox.Features{Filter: true} }
			r.fails(fake.Turn{}, Unsupported, "cannot be held to access "+string(r.req.Access))
			r.req.Features = func() sandbox.Features { return sandbox.Features{Landlock: 6} }
			r.fails(fake.Turn{}, Unsupported, "NOOB_NETWORK=open")
		}
		want(r.T, "programs started", len(r.Commands()), 0)
	})
}
