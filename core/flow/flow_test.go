package flow

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"noob/core/flow/schema"
	"noob/proto"
	"noob/proto/view"
)

func TestATypedWorkflow(t *testing.T) {
	type sum struct {
		N int `json:"n"`
	}
	shape := schema.Object(schema.Integer().Min(1).Max(9).Named("n"))
	r := newRig(t)
	w := Workflow[sum, sum]{Harness: r.harness, Input: &shape, Output: &shape, Run: func(c *Context, in sum) (sum, error) {
		got, err := Output[sum](c.Start(fmt.Sprintf(`{"n":%d}`, 2*in.N), RunOptions{Access: Read, Output: &shape}))
		return sum{got.N + 2}, err
	}}
	got, err := Execute(t.Context(), w, sum{2}, r.Options)
	r.same(fmt.Sprint(got, err), "{6} <nil>")
	r.same(r.order(), "workflow.started run.queued run.started run.completed workflow.completed")
	for i, event := range r.events {
		if _, err := time.Parse(time.RFC3339, event.Timestamp); err != nil || event.Sequence != i+1 || event.WorkflowID != r.events[0].WorkflowID {
			t.Errorf("event %d: %+v", i, event)
		}
	}
	r.same(string(r.events[4].Result), `{"n":6}`)
	for n, want := range map[int]Code{0: InputInvalid, 4: ResultInvalid, 5: OutputInvalid} {
		_, err := Execute(t.Context(), w, sum{n}, r.Options)
		r.same(CodeOf(err), want)
		r.same(r.events[len(r.events)-1].Error.Code, want)
	}
}

func TestRunsAreAdmittedInOrderUpToTheLimit(t *testing.T) {
	for limit, want := range map[int]int32{0: 4, 2: 2} {
		synctest.Test(t, func(t *testing.T) {
			r, active, most := newRig(t), atomic.Int32{}, atomic.Int32{}
			began := time.Now()
			r.Concurrency, r.harness = limit, &stub{func(context.Context, Turn) (string, error) {
				active.Add(1)
				defer active.Add(-1)
				round := time.Since(began) / time.Minute
				time.Sleep(time.Minute / 2)
				most.CompareAndSwap(0, active.Load())
				time.Sleep(time.Minute / 2)
				return fmt.Sprint(int(round)), nil
			}}
			r.within(func(c *Context) {
				var runs []*Run
				for range 9 {
					runs = append(runs, c.Start("x", RunOptions{Access: Read, Timeout: 90 * time.Second}))
				}
				for i, run := range runs {
					r.same(r.want("", run).Text, fmt.Sprint(i/int(want)))
				}
			})
			r.same(most.Load(), want)
		})
	}
}

func TestAWriterNeedsTheWorkspaceAlone(t *testing.T) {
	r := newRig(t)
	r.sh("mkdir sub; ln -s . same")
	r.within(func(c *Context) {
		reader := c.Start("wait", reads)
		r.want("", c.Start("x", reads))
		r.want(WorkspaceConflict, c.Start("x", writes))
		r.want(WorkspaceConflict, c.Start("x", RunOptions{Access: Full, Cwd: "sub"}))
		reader.Cancel()
		r.want(Cancelled, reader)

		c.Start("wait", writes)
		r.want(WorkspaceConflict, c.Start("x", reads))
		for root, want := range map[string]Code{r.Root + "/same": WorkspaceConflict, r.Root + "/sub": WorkspaceConflict, t.TempDir(): ""} {
			other := newRig(t)
			other.Root = root
			_ = other.execute(func(c *Context) error { r.want(want, c.Start("x", writes)); return nil })
		}
	})
	r.within(func(c *Context) { r.want("", c.Start("the writer that was left over has let go", writes)) })
}

func TestCwdEnvAndFaultyOptions(t *testing.T) {
	r := newRig(t)
	r.sh("mkdir sub; ln -s sub in; ln -s / out; touch file")
	r.Environ = append(r.Environ, "A=host", "B=host", "C=host", "NOOB_EMIT="+r.home+"/log")
	r.within(func(c *Context) {
		s := c.Session(SessionOptions{Cwd: "in", Env: Env{"A": new("session"), "B": nil, "D": new("session")}})
		const show = `$printf %s "$PWD $A ${B-none} $C ${D-none} ${NOOB_EMIT-none}"`
		r.same(r.want("", s.Start(show, RunOptions{Access: Read, Env: Env{"A": new("run"), "D": nil}})).Text, r.Root+"/sub run none host none none")
		r.same(r.want("", s.Start(show, reads)).Text, r.Root+"/sub session none host session none")
		for _, cwd := range []string{"..", "out", "/", "file", "missing", "sub/../.."} {
			r.want(CwdInvalid, c.Start(cwd, RunOptions{Access: Read, Cwd: cwd}))
		}
		for _, opts := range []RunOptions{{}, {Access: "write"}, {Access: Read, Approval: "ask"}, {Access: Read, Env: Env{"A=B": nil}}, {Access: Read, Output: new(schema.Union())}} {
			r.want(OptionsInvalid, c.Start("x", opts))
		}
		r.want(OptionsInvalid, c.Start(" ", reads))
	})
}

func TestSessions(t *testing.T) {
	r := newRig(t)
	r.harness = &stub{func(ctx context.Context, turn Turn) (string, error) {
		switch turn.Prompt {
		case "refuse":
			return "", fail(TurnFailed, "no")
		case "crash":
			return "", errors.New("died")
		}
		_, err := echo(ctx, turn)
		return turn.Resume.ID, err
	}}
	r.within(func(c *Context) {
		s := c.Session(SessionOptions{Name: "talk"})
		r.same(r.want("", s.Start("x", reads)).Text, "")
		r.want(OutputInvalid, s.Start("x", RunOptions{Access: Read, Output: new(schema.Null())}))
		r.want(TurnFailed, s.Start("refuse", reads))
		r.same(r.want("", s.Start("x", writes)).Text, "+++")
		r.same(r.want("", c.Start("x", reads)).Text, "")

		held := s.Start("wait", reads)
		r.want(SessionBusy, s.Start("x", reads))
		r.want(SessionBusy, s.Start("a refused run must not free the session", reads))
		held.Cancel()
		r.want(Cancelled, held)

		for prompt, code := range map[string]Code{"crash": ProcessFailed, "wait": RunTimedOut} {
			s := c.Session(SessionOptions{})
			r.want(code, s.Start(prompt, RunOptions{Access: Read, Timeout: map[Code]time.Duration{RunTimedOut: time.Millisecond}[code]}))
			r.want(SessionLost, s.Start("x", reads))
		}
	})
	first, second := r.events[1], r.events[4]
	if first.Name != "talk" || first.SessionID != second.SessionID || first.RunID == second.RunID {
		t.Errorf("%+v\n%+v", first, second)
	}
}

func TestTheDefaultTimeoutAndNone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, began := newRig(t), time.Now()
		r.within(func(c *Context) {
			endless := c.Start("wait", RunOptions{Access: Read, Timeout: NoTimeout})
			r.want(RunTimedOut, c.Start("wait", reads))
			r.same(time.Since(began), 30*time.Minute)
			time.Sleep(1000 * time.Hour)
			endless.Cancel()
			r.want(Cancelled, endless)
		})
	})
}

func TestCancellationEndsRunsAndGivesUpOnADeafWorkflow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, deaf, began := newRig(t), make(chan struct{}), time.Now()
		defer close(deaf)
		ctx, cancel := context.WithCancel(r.ctx)
		r.ctx, r.Concurrency = ctx, 1
		err := r.execute(func(c *Context) error {
			active := c.Start("wait", reads)
			synctest.Wait()
			queued := c.Start("wait", reads)
			cancel()
			r.want(Cancelled, active)
			r.want(Cancelled, queued)
			r.want(Cancelled, c.Start("late", reads))
			<-deaf
			return nil
		})
		synctest.Wait()
		r.same(CodeOf(err), Cancelled)
		r.same(time.Since(began), Grace)
		r.same(r.order(), "workflow.started run.queued run.started run.queued run.failed run.failed workflow.failed")
	})
}

func TestAFailedObserverStopsTheRuns(t *testing.T) {
	for _, on := range []EventType{WorkflowStarted, RunCompleted, WorkflowCompleted} {
		r, broken := newRig(t), errors.New("broken")
		var observing atomic.Bool
		r.OnEvent = func(event Event) error {
			if observing.Swap(true) {
				t.Error("two events at once")
			}
			defer observing.Store(false)
			return map[EventType]error{on: broken}[event.Type]
		}
		err := r.execute(func(c *Context) error {
			if on == RunCompleted {
				held := c.Start("wait", reads)
				c.Start("x", reads)
				r.want(ObserverFailed, held)
			}
			return nil
		})
		if CodeOf(err) != ObserverFailed || !errors.Is(err, broken) {
			t.Errorf("on %s: %v", on, err)
		}
	}
}

func TestTheJournalIsPrivateAndHoldsContentOnlyWhenTold(t *testing.T) {
	secrets := []string{"s-input", "s-prompt", "s-answer", "s-native", "s-result"}
	for _, record := range []Record{RecordMetadata, RecordFull, RecordNothing} {
		r := newRig(t)
		r.Record = record
		w := Workflow[string, string]{Harness: &stub{func(_ context.Context, turn Turn) (string, error) {
			turn.OnNative(json.RawMessage(`"s-native"`))
			return `"s-answer"`, nil
		}}, Run: func(c *Context, _ string) (string, error) {
			r.want("", c.Start("s-prompt", RunOptions{Access: Read, Name: "step", Env: Env{"A": new("s-env")}}))
			r.want(OutputInvalid, c.Start("x", RunOptions{Access: Read, Output: new(schema.Null())}))
			return "s-result", nil
		}}
		if _, err := Execute(r.ctx, w, "s-input", r.Options); err != nil {
			t.Fatal(err)
		}
		if record == RecordNothing {
			r.same(r.sh("find $HOME -type f -size +0"), "")
			continue
		}
		data, _ := os.ReadFile(r.journals()[0])
		info, _ := os.Stat(r.journals()[0])
		text := string(data)
		r.same(info.Mode(), os.FileMode(0o600))
		for _, part := range append(secrets, "s-env", `{"v":1,`, `"name":"step"`, `"durationMs"`, string(OutputInvalid)) {
			if want := !strings.HasPrefix(part, "s-") || (record == RecordFull && part != "s-env"); strings.Contains(text, part) != want {
				t.Errorf("record %d, %s: want %v in\n%s", record, part, want, text)
			}
		}
	}
}

func TestAFullJournalMasksSecrets(t *testing.T) {
	r := newRig(t)
	r.Record, r.Environ = RecordFull, append(r.Environ, "OWN_TOKEN=dummy-0001-own")
	r.within(func(c *Context) {
		s := c.Session(SessionOptions{Env: Env{"PASSWORD": new(`dummy-0002"<&\`)}})
		run := s.Start(`$printenv OWN_TOKEN PASSWORD API_KEY MODE`, RunOptions{Access: Read, Env: Env{"API_KEY": new("dummy-0003-run"), "MODE": new("plain")}})
		r.same(strings.Count(r.want("", run).Text, "dummy"), 3)
	})
	data, _ := os.ReadFile(r.journals()[0])
	if want := `"<secret:OWN_TOKEN>\n<secret:PASSWORD>\n<secret:API_KEY>\nplain\n"`; !strings.Contains(string(data), want) || strings.Contains(string(data), "dummy") {
		t.Errorf("want %s in\n%s", want, data)
	}
}

func TestOldJournalsArePruned(t *testing.T) {
	dir, now := t.TempDir(), time.Now()
	exists := func(name string) bool { _, err := os.Stat(dir + "/" + name); return err == nil }
	write := func(name string) string {
		if err := os.WriteFile(dir+"/"+name, nil, 0o600); err != nil {
			t.Fatal(err)
		}
		return name
	}
	aged := func(age time.Duration, id any) string {
		return write(journalName(now.Add(-age), fmt.Sprint("wf_", id)))
	}
	old, recent, today, users := aged(31*day, "a"), aged(29*day, "b"), aged(time.Hour, "c"), write("20010101T000000Z-notes.txt")
	if pruneJournals(dir, now); exists(old) || !exists(recent) {
		t.Error("journals are not kept for 30 days")
	}
	for i := range maxJournals {
		aged(time.Minute, i)
	}
	if pruneJournals(dir, now); exists(recent) || !exists(today) || !exists(users) {
		t.Error("past the limit, all but today's journals and other files should go")
	}
}

func TestWhereTheJournalGoes(t *testing.T) {
	r := newRig(t)
	environ, elsewhere := r.Environ, t.TempDir()
	r.sh("ln -s $PWD $HOME/link; touch $HOME/file")
	for state, want := range map[string]Code{"relative": "", elsewhere: "", r.Root + "/state": JournalFailed, r.home + "/link": JournalFailed, r.home + "/file": JournalFailed} {
		r.Environ = Env{"XDG_STATE_HOME": &state}.Over(environ)
		r.same(CodeOf(r.execute(func(*Context) error { return nil })), want)
	}
	r.same(len(r.journals()), 1)
	r.same(r.sh("ls -A; ls "+elsewhere+"/noob/run-journals | grep -c jsonl"), "1")
}

func TestTheEmitLogShowsEachRunAsAnAgent(t *testing.T) {
	r := newRig(t)
	r.Environ = append(r.Environ, "NOOB_EMIT="+r.home+"/log")
	r.harness = &stub{func(ctx context.Context, turn Turn) (string, error) {
		turn.OnFrame(&proto.SessionStart{})
		turn.OnFrame(&proto.TextDelta{D: "thinking"})
		turn.OnFrame(&proto.Usage{Usage: proto.Tokens{Prompt: 7, Completion: 2}})
		return echo(ctx, turn)
	}}
	r.within(func(c *Context) {
		r.want("", c.Start("first", RunOptions{Access: Read, Name: "look"}))
		r.want(ProcessFailed, c.Start("$false", writes))
		r.same(c.Usage(), Usage{Input: 14, Output: 4})
		c.Start("wait", reads)
	})
	data, _ := os.ReadFile(r.home + "/log")
	var state view.State
	for line := range strings.Lines(string(data)) {
		frame, err := proto.Decode([]byte(line))
		if err != nil {
			t.Fatal(err, line)
		}
		state.Apply(frame.(proto.Event))
	}
	var shown []string
	for _, agent := range state.Agents {
		shown = append(shown, fmt.Sprint(agent.ID, " ", agent.Prompt, " ", agent.Tools, " ", agent.State))
	}
	r.same(strings.Join(shown, "|"), "look#1 first stub, read done|run#2 $false stub, write-workspace failed|run#3 wait stub, read canceled")
	r.same(len(state.Agents[0].View.Items), 2)
	r.same(state.Session.Ended, true)
}
