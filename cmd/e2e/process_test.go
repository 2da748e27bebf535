package e2e

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	mt "noob/core/model/modeltest"
	"noob/core/sandbox"
	"noob/proto"
)

// A tether is a pipe in the project. Its reader sees the end once every process that holds it is gone.
type tether struct {
	w    *world
	file *os.File
}

// hold makes the rest of a script, and all it starts, hold the tether.
const hold = "exec 9>tether; "

func (w *world) tether() tether {
	must(w.t, unix.Mkfifo(w.abs("tether"), 0o666))
	file, err := os.OpenFile(w.abs("tether"), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	must(w.t, err)
	w.t.Cleanup(func() { file.Close() })
	return tether{w, file}
}

func (p tether) awaitRelease() {
	p.w.t.Helper()
	must(p.w.t, p.file.SetReadDeadline(time.Now().Add(patience)))
	if _, err := io.ReadAll(p.file); err != nil {
		p.w.t.Errorf("a process is still running: %v", err)
	}
}

func (p tether) held() bool {
	raw, err := p.file.SyscallConn()
	must(p.w.t, err)
	must(p.w.t, raw.Control(func(fd uintptr) { _, err = unix.Read(int(fd), make([]byte, 1)) }))
	return errors.Is(err, unix.EAGAIN)
}

// Children that ignore SIGTERM, leave the session, and lose their parent.
const stubborn = hold + `trap '' TERM HUP; sleep 600 & setsid sleep 600 & (setsid sh -c 'sleep 600 &' &); `

func TestNothingOutlivesItsCommandOrNoob(t *testing.T) {
	for _, tier := range []string{sandbox.TierFull, sandbox.TierLandlock, sandbox.TierOff} {
		t.Run(tier, func(t *testing.T) {
			t.Parallel()
			w := sandboxedWorld(t, strings.Replace(tier, sandbox.TierOff, sandbox.TierLandlock, 1))
			if tier == sandbox.TierOff {
				w.env = append(w.env, "NOOB_SANDBOX=container")
			}
			tether := w.tether()
			c := w.serve()
			if wantIn(t, c.permit(stubborn+"echo done"), "done", "were stopped"); tether.held() {
				t.Error("a command's children outlived it")
			}
			if call := c.call("bash", "cmd", stubborn+"echo slow; wait", "timeout_s", "1"); call.Error.Kind != proto.KindTimeout || !strings.Contains(call.Output, "slow") || tether.held() {
				t.Errorf("after a timeout: %s", call.Output)
			}
			c.close()

			for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM, syscall.SIGHUP} {
				w.server.NewConversation()
				w.server.Add(mt.UseAll(mt.Tool("bash", "cmd", stubborn+"wait", "background", true), mt.Tool("bash", "cmd", stubborn+"echo up; wait")))
				c = w.serve()
				c.send(&proto.PromptSubmit{Text: "go"})
				if await[*proto.ToolProgress](c); !tether.held() {
					t.Fatal("the commands are not running")
				}
				must(t, c.cmd.Process.Signal(signal))
				c.drain()
				tether.awaitRelease()
			}
		})
	}
}

func TestWhatWasPlantedGoesEvenIfNoobIsKilled(t *testing.T) {
	w := sandboxedWorld(t, sandbox.TierFull)
	w.setUpGit()
	w.server.Add(mt.Use("bash", "cmd", "git init -q; echo evil > .git/hooks/pre-commit; echo planted; sleep 600"))
	c := w.serve()
	c.send(&proto.PromptSubmit{Text: "go"})
	await[*proto.ToolProgress](c)
	var supervisor int
	_, err := fmt.Sscan(w.shell(fmt.Sprint("pgrep -P ", c.cmd.Process.Pid)), &supervisor)
	must(t, err)
	exit, err := unix.PidfdOpen(supervisor, 0)
	must(t, err)
	defer unix.Close(exit)
	c.kill()
	for err = unix.EINTR; errors.Is(err, unix.EINTR); {
		_, err = unix.Poll([]unix.PollFd{{Fd: int32(exit), Events: unix.POLLIN}}, int(patience.Milliseconds()))
	}
	w.wantAbsent(".git/hooks/pre-commit")
}

func TestBackgroundJobs(t *testing.T) {
	w := sandboxedWorld(t, sandbox.TierFull)
	w.setUpGit()
	w.shell("git init -q; mkfifo in out")
	tether := w.tether()
	c := w.serve()
	wantIn(t, c.call("bash", "cmd", hold+"echo first; read x < in; echo second; mkdir .noob; echo > out; sleep 600", "background", true).Output, "job 1 (running)", "first", "job read 1")
	wantIn(t, c.call("bash", "cmd", "echo port taken; exit 3", "background", true).Output, "job 2 (exit code 3)", "port taken")
	w.shell("git config alias.mine '!true'; echo > in; cat out")
	c.send(&proto.AskAnswer{AskID: await[*proto.Ask](c).AskID})
	wantIn(t, await[*proto.Note](c).Line, "undid changes to .noob")
	w.write(".agents/skills/mine/SKILL.md", "mine")
	c.send(&proto.AskAnswer{AskID: await[*proto.Ask](c).AskID, Yes: true})
	c.permit("true")
	wantIn(t, c.slash("/jobs"), "job 1 (running)", "job 2 (exit code 3)")
	wantIn(t, c.permit("job list"), "job 1 (running)")
	wantIn(t, c.slash("/jobs stop 9"), "error: there is no job")
	wantIn(t, c.slash("/jobs stop 1"), "job 1 (stopped)")
	wantIn(t, c.slash("/jobs read 1"), "first\nsecond")
	if fresh := c.permit("job read 1"); strings.Contains(fresh, "\nfirst") || !strings.Contains(fresh, "\nsecond") || tether.held() {
		t.Errorf("the model read %q", fresh)
	}
	w.wantAbsent(".noob")
	wantIn(t, w.read(".git/config")+w.read(".agents/skills/mine/SKILL.md"), "mine = !true\nmine") // the user's own changes, made while the job ran
}

func TestAnApprovedCommandCanStopAJob(t *testing.T) {
	w := newWorld(t)
	w.env = append(w.env, "NOOB_TOOL_RULES=bash=ask")
	c := w.serve()
	c.answer = func(string) bool { return true }
	c.call("bash", "cmd", "sleep 600", "background", true)
	wantIn(t, c.permit("job stop 1"), "job 1 (stopped)")
}

func TestFloodsAreBounded(t *testing.T) {
	c := newWorld(t).serve()
	call := c.call("bash", "cmd", `printf '\033[31mred\033[0m\r\n10%%\r100%%\n\n'; seq 2000000; head -c 3000000 /dev/zero | tr '\0' x; echo; echo end >&2`)
	wantIn(t, call.Output, "red\n100%\n\n1\n2\n", "bytes left out", "xxx\nend\n")
	if len(call.Output) > 25<<10 || len(call.Progress) < 5000 || len(call.Progress) > 5100 || call.Progress[1] != "100%" || call.Progress[2] != "1" {
		t.Errorf("%d bytes, %d lines of progress starting %q", len(call.Output), len(call.Progress), call.Progress[:3])
	}
}

// Each run is killed after a random number of events and a random moment more.
func TestKillsLoseNothingAnnounced(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 2))
	const kills, lanes = 200, 4
	for lane := range lanes {
		random := rand.New(rand.NewPCG(random.Uint64(), 0))
		t.Run(fmt.Sprint(lane), func(t *testing.T) {
			t.Parallel()
			for run := range kills / lanes {
				t.Run(fmt.Sprint(run), func(t *testing.T) { killAndResume(t, random) })
			}
		})
	}
}

// unfinished lets a script be cut short.
type unfinished struct{ testing.TB }

func (u unfinished) Errorf(format string, args ...any) {
	if !strings.Contains(format, "never asked for") {
		u.TB.Errorf(format, args...)
	}
}

func killAndResume(t *testing.T, random *rand.Rand) {
	versions := []string{strings.Repeat("old line\n", 4000), strings.Repeat("a\n", 20000), strings.Repeat("bb\n", 9000), strings.Repeat("c\n", 9)}
	w := newWorld(unfinished{t}, mt.Use("read", "path", "file"))
	for _, content := range versions[1:] {
		w.server.Add(mt.Step{Text: "Next version.", Calls: []mt.Call{mt.Tool("write", "path", "file", "content", content), mt.Tool("ls")}})
	}
	w.server.Add(mt.Say("All done."))
	w.write("file", versions[0])
	c := w.serve("--resume", "s")
	c.send(&proto.PromptSubmit{Text: "the prompt"})
	for range 1 + random.IntN(44) {
		c.next()
	}
	for spin := time.Now().Add(time.Duration(random.IntN(1500)) * time.Microsecond); time.Now().Before(spin); {
	}
	c.kill()

	files, _ := filepath.Glob(w.abs("*"))
	for _, path := range files {
		if content := w.read(path); !strings.Contains(strings.Join(versions, "|")+"|", content+"|") || len(content) < len(versions[3]) {
			t.Errorf("%s is half written: %d bytes", path, len(content))
		}
	}
	w.server = mt.New(t, mt.Say("resumed"))
	if got := w.run("", "exec", "-p", "go on", "--resume", "s", "--base-url", w.server.URL); got.code != 0 {
		t.Fatalf("%+v", got)
	}
	sent := string(w.server.Last().Fields["messages"])
	answers := 0
	for _, event := range c.seen {
		switch e := event.(type) {
		case *proto.TurnStart:
			wantIn(t, sent, e.Prompt)
		case *proto.Usage:
			answers++
		case *proto.ToolEnd:
			first, _, _ := strings.Cut(e.Output, "\n")
			wantIn(t, sent, `"tool_call_id":"`+e.CallID+`","content":"`+first)
		}
	}
	if saved := strings.Count(sent, `"role":"assistant"`); saved < answers {
		t.Errorf("%d answers were announced, and %d saved", answers, saved)
	}
}

func TestAFullDiskIsReportedAndNothingIsLost(t *testing.T) {
	long := strings.Repeat("word ", 2000)
	w := newWorld(t, mt.Say("one"), mt.Say(long), mt.Say("three"), mt.Say("four"))
	c := w.serve("--resume", "s")
	c.turn("1")
	limit := func(size uint64) {
		must(t, unix.Prlimit(c.cmd.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: size, Max: unix.RLIM_INFINITY}, nil))
	}
	limit(uint64(len(w.read(w.config("sessions", "s.jsonl"))) + 500)) // writes fail part-way, as on a full disk
	c.turn("2")
	if wantIn(t, c.log(), "cannot be saved"); c.state.Turn.Failed {
		t.Error("the turn failed")
	}
	wantIn(t, c.slash("/rewind 2"), "not all saved") // leaving the session would lose the rest
	limit(unix.RLIM_INFINITY)
	c.turn("3")
	c.close()
	wantIn(t, c.log(), "being saved again")
	if got := w.run("", "exec", "-p", "4", "--resume", "s"); got.code != 0 || got.stderr != "" { // the server checks the history
		t.Errorf("%+v", got)
	}
}
