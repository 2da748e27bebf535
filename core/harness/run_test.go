package harness

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	fake "noob/core/harness/harnesstest"
	"noob/proto"
)

func TestTurnAndResume(t *testing.T) {
	each(t, dialects, func(r *rig, dialect string) {
		var announced Session
		natives := 0
		r.req.OnSession, r.req.Native = func(s Session) { announced = s }, func(json.RawMessage) { natives++ }
		r.req.Prompt += strings.Repeat(" larger than a pipe", 20_000)
		first := r.run(fake.Turn{Reasoning: "Let me see.", Shell: "echo hi; exit 3", Text: "It is done.", Fault: fake.Noisy})
		text, reasoning, _ := r.said()
		want(r.T, "shown", text+"|"+reasoning, "It is done.|Let me see.")
		want(r.T, "final message", first.Text, "It is done.")
		want(r.T, "prompt", r.lastCall().Prompt == r.req.Prompt, true)
		want(r.T, "folder", r.lastCall().Dir+r.lastCall().Env["PWD"], r.req.Workspace+r.req.Workspace)
		want(r.T, "session", first.Session.ID+announced.ID, r.lastCall().Session+r.lastCall().Session)
		want(r.T, "native records", natives > 4, true)
		call := r.view().Calls[0]
		want(r.T, "call", call.Name+" "+call.Brief, "bash echo hi; exit 3")
		wantIn(r.T, call.Output, "hi")
		overACP := dialect == KimiCode || dialect == ACP
		want(r.T, "exit code", call.Error.Code == 3, !overACP)

		r.req.Resume, r.req.Prompt = first.Session, "More."
		second := r.run(fake.Turn{Text: "Again."})
		text, _, _ = r.said()
		want(r.T, "resumed", r.lastCall().Resumed && second.Session.ID == first.Session.ID, true)
		want(r.T, "second answer", text+second.Text, "Again.Again.")
		if overACP {
			want(r.T, "usage", second.Usage, nil)
			return
		}
		want(r.T, "versions asked", r.countCommands("--version"), 1)
		for calls, result := range map[int]Result{2: first, 1: second} {
			u := result.Usage
			want(r.T, "usage", [3]int{u.Prompt, u.CachedPrompt, u.Completion}, [3]int{calls * fake.PromptTokens, calls * fake.CachedTokens, calls * fake.CompletionTokens})
		}
		if dialect == ClaudeCode {
			want(r.T, "cost of the second turn", r.view().Totals.Cost, 0.25)
		}
	})
}

func TestFailures(t *testing.T) {
	each(t, dialects, func(r *rig, _ string) {
		failed := r.fails(fake.Turn{Fault: fake.Fails}, TurnFailed, "the model is overloaded")
		want(r.T, "session", failed.Session.ID, r.lastCall().Session)
		r.fails(fake.Turn{Fault: fake.Unauthorized}, NotAuthenticated, "not signed in")
		r.fails(fake.Turn{Fault: fake.Crashes}, ProcessFailed, "exit code 3", "out of cheese")
		r.fails(fake.Turn{Fault: fake.Vanishes}, ProtocolError, "exit code 0")
		r.req.Resume.ID = "gone"
		r.fails(fake.Turn{Text: "a stranger"}, SessionUnavailable, "gone")
	})
}

func TestVersionAndSignIn(t *testing.T) {
	each(t, dialects[:5], func(r *rig, _ string) {
		r.Set(fake.Setup{Version: "0.1.9"})
		r.fails(fake.Turn{}, TooOld, "0.1.9 is too old")
		want(r.T, "turns", len(r.Calls()), 0)
		r.setup.SignedOut = true
		r.Set(r.setup)
		status, err := r.harness.Check(r.Context(), r.req.Env)
		wantCode(r.T, err, NotAuthenticated, "login")
		wantIn(r.T, status.Version, ".")
		r.setup.SignedOut = false
		r.Set(r.setup)
		status, err = r.harness.Check(r.Context(), r.req.Env)
		must(r.T, err)
		want(r.T, "status", status.SignIn != "" && strings.HasPrefix(status.Path, r.Bin), true)
		_, err = r.harness.Check(r.Context(), append(r.req.Env, "PATH=.:/nonexistent"))
		wantCode(r.T, err, NotFound, "npm install")
	})
}

// The command holds a pipe open, so the pipe's end shows that it is gone.
func TestCancelLeavesNothing(t *testing.T) {
	each(t, dialects, func(r *rig, _ string) {
		for _, fault := range []fake.Fault{"", fake.Stubborn} {
			pipe := r.abs("pipe" + string(fault))
			must(r.T, syscall.Mkfifo(pipe, 0o600))
			ctx, cancel := context.WithCancel(r.Context())
			opened := make(chan *os.File, 1)
			go func() {
				file, _ := os.Open(pipe)
				opened <- file
				cancel()
			}()
			_, err := r.tryIn(ctx, fake.Turn{Shell: fmt.Sprintf("trap '' TERM INT; (sleep 600 >%s &); sleep 600", pipe), Fault: fault})
			wantCode(r.T, err, Cancelled)
			file := <-opened
			must(r.T, file.SetReadDeadline(time.Now().Add(10*time.Second)))
			_, err = io.ReadAll(file)
			must(r.T, err)
			file.Close()
			for _, call := range r.view().Calls {
				want(r.T, "call", call.Done && call.Error.Kind == proto.KindCanceled, true)
			}
		}
		ctx, cancel := context.WithTimeout(r.Context(), 50*time.Millisecond)
		defer cancel()
		_, err := r.tryIn(ctx, fake.Turn{Shell: "sleep 600"})
		wantCode(r.T, err, TimedOut)
	})
}

func TestProgramThatStaysDoesNotHoldUpTheTurn(t *testing.T) {
	each(t, []string{Codex, ClaudeCode, KimiCode}, func(r *rig, _ string) {
		want(r.T, "answer", r.run(fake.Turn{Shell: "true", Text: "Done.", Fault: fake.Lingers}).Text, "Done.")
	})
}

func TestPlantedProgramsArePassedOver(t *testing.T) {
	r := newRig(t, Codex)
	r.write("bin/codex", "#!/bin/sh\ntouch ~/planted")
	r.write("bin/sh", "#!/bin/sh\ntouch ~/planted")
	r.write("~/tools/codex", "#!/usr/bin/env sh\nexec "+r.Bin+"/codex \"$@\"")
	r.req.Access, r.req.Env = Read, append(r.req.Env, "PATH="+r.abs("bin"))
	r.fails(fake.Turn{}, NotFound, "where sandboxed commands can write")
	r.req.Env = append(r.req.Env, "PATH="+r.abs("bin")+":"+r.abs("~/tools")+":/bin")
	r.run(fake.Turn{Text: "ok"})
	want(t, "ran", r.exists("~/planted"), false)
}

func TestApproval(t *testing.T) {
	each(t, []string{"opencode2", ClaudeCode, KimiCode, ACP}, func(r *rig, dialect string) {
		touch := func(name string) bool {
			r.run(fake.Turn{Shell: "touch " + name, Asks: true, Text: "ok"})
			return r.exists(name)
		}
		if dialect != ClaudeCode { // its full access asks nothing
			want(r.T, "denied", touch("denied"), false)
			_, _, notes := r.said()
			wantIn(r.T, notes, "approval deny refuses", "touch denied")
		}
		r.req.Approval = Auto
		want(r.T, "automatic", touch("auto"), true)
		if r.req.Approval = Ask; dialect == "opencode2" {
			r.fails(fake.Turn{}, Unsupported, "acp:opencode acp")
			return
		}
		r.req.Ask = func(_ context.Context, question string) bool { return strings.HasSuffix(question, "\nBash touch yes") }
		want(r.T, "answers", [2]bool{touch("yes"), touch("no")}, [2]bool{true, false})

		ctx, cancel := context.WithCancel(r.Context())
		r.req.Ask = func(ctx context.Context, _ string) bool { cancel(); <-ctx.Done(); return false }
		_, err := r.tryIn(ctx, fake.Turn{Shell: "touch late", Asks: true})
		wantCode(r.T, err, Cancelled)
	})
}

func TestOptionsReachTheProgram(t *testing.T) {
	each(t, dialects, func(r *rig, dialect string) {
		r.harness.Model, r.harness.Effort = fake.Model, fake.Effort
		switch dialect {
		case Codex:
			r.harness.Profile, r.req.Access = "ci", Read
		case ClaudeCode:
			r.harness.FallbackModel, r.harness.MaxTurns, r.harness.MaxBudgetUSD = "other", 8, 2.5
		default:
			r.req.Approval = Auto
		}
		if r.harness.TakesSchema() {
			r.req.Schema = json.RawMessage(`{"type":"object"}`)
		}
		result := r.run(fake.Turn{Text: `{"a":1}`})
		call := r.lastCall()
		wantIn(r.T, fmt.Sprint(strings.Join(call.Args, " "), call.Options), map[string][]string{
			"opencode1": {"run --format json --auto", "-m mock/m --variant high"},
			"opencode2": {"run --standalone --format json --auto", "-m mock/m#high"},
			Codex:       {"exec --json", `extends=":read-only"`, `approval_policy="never"`, "-m mock/m -p ci", `model_reasoning_effort="high"`},
			ClaudeCode:  {"--disallowedTools AskUserQuestion", "bypassPermissions", "--model mock/m --effort high --fallback-model other", "--max-turns 8 --max-budget-usd 2.5"},
			KimiCode:    {"mode:auto model:mock/m thinking:high"},
			ACP:         {"[model:mock/m thinking:high]"},
		}[dialect]...)
		want(r.T, "schema", call.Schema, string(r.req.Schema))
		want(r.T, "structured output", string(result.Output) == `{"a":1}`, r.harness.TakesSchema())
	})
}

func TestBadModelIsRefusedBeforeAnyWork(t *testing.T) {
	each(t, []string{"opencode1", "opencode2", KimiCode}, func(r *rig, _ string) {
		r.harness.Model = "mock/nope"
		r.fails(fake.Turn{}, Unsupported, "mock/nope")
		r.harness.Model, r.harness.Effort = fake.Model, "frantic"
		r.fails(fake.Turn{}, Unsupported, "frantic")
		want(r.T, "turns", len(r.Calls()), 0)
	})
}

func TestSessionIsNeverSilentlyReplaced(t *testing.T) {
	r := newRig(t, ACP)
	r.Set(fake.Setup{Forgetful: true})
	r.req.Resume = r.run(fake.Turn{Text: "one"}).Session
	r.fails(fake.Turn{}, SessionUnavailable, "cannot resume")
}

func TestSlowReaderLosesNothing(t *testing.T) {
	r := newRig(t, KimiCode)
	emit := r.req.Emit
	r.req.Emit = func(e proto.Event) {
		if emit(e); len(r.events) == 1 {
			time.Sleep(300 * time.Millisecond)
		}
	}
	long := strings.Repeat("word ", 5000)
	want(t, "answer", r.run(fake.Turn{Text: long}).Text == long, true)
}

func TestSupports(t *testing.T) {
	for _, c := range []struct {
		Harness
		Access
		Approval
	}{
		{Harness{Name: Codex}, Full, Auto}, {Harness{Name: Codex}, Read, Ask}, {Harness{Name: Codex}, "", Deny}, {Harness{Name: Codex}, Full, "yes"},
		{Harness{Name: Codex, Model: "--oss"}, Full, Deny}, {Harness{Name: Codex, MaxTurns: 1}, Full, Deny}, {Harness{Name: KimiCode, Profile: "ci"}, Full, Deny},
		{Harness{Name: OpenCode, Model: "bare"}, Full, Deny}, {Harness{Name: ClaudeCode, Effort: "most"}, Full, Deny},
	} {
		wantCode(t, c.Supports(c.Access, c.Approval), Unsupported)
	}
}

func TestParse(t *testing.T) {
	for text, name := range map[string]string{
		" Claude ": ClaudeCode, "Claude Code": ClaudeCode, "KIMI": KimiCode, "OpenCode": OpenCode, "ACP: gemini  --acp": "acp:gemini --acp",
		`acp:"/opt/my agent/run" 'it'"'"'s' ''`: `acp:'/opt/my agent/run' 'it'"'"'s' ''`,
	} {
		h, err := Parse(text)
		must(t, err)
		want(t, text, h.String(), name)
	}
	for _, text := range []string{"", "acp", "acp: ", "codex:x", "cursor", `acp:"open`} {
		_, err := Parse(text)
		wantCode(t, err, NotFound, "claude-code")
	}
	f := fake.New(t, nil)
	must(t, os.Remove(f.Bin+"/codex"))
	want(t, "installed", slices.Equal(Installed("/nonexistent:"+f.Bin), []string{OpenCode, ClaudeCode, KimiCode}), true)
}
