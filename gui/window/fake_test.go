package window

import (
	"encoding/json"
	"errors"
	"io"
	"testing"
	"time"

	"noob/gui/hardware"
	"noob/gui/link"
	"noob/gui/uitest"
	"noob/proto"
)

// A fakeCore is one run of a core that the test speaks for.
type fakeCore struct {
	*io.PipeReader
	events   *io.PipeWriter
	target   link.Target
	stderr   io.Writer
	commands chan proto.Command
	death    error
}

func (c *fakeCore) Write(line []byte) (int, error) {
	f, err := proto.Decode(line)
	if err == nil {
		c.commands <- f.(proto.Command)
	}
	return len(line), err
}

func (c *fakeCore) Wait() error  { return c.death }
func (c *fakeCore) Close() error { return c.events.Close() }

type fixture struct {
	*uitest.Driver
	t        testing.TB
	window   *Window
	core     *fakeCore
	dialed   chan *fakeCore
	woken    chan struct{}
	notified []string
}

const missing = "/missing"

func open(t testing.TB, folder string, changes ...func(*Options)) *fixture {
	f := &fixture{t: t, dialed: make(chan *fakeCore, 4), woken: make(chan struct{}, 1)}
	o := Options{
		Target: link.Target{Folder: folder},
		Dial: func(target link.Target) link.Dial {
			return func(stderr io.Writer) (link.Conn, error) {
				if target.Folder == missing {
					return nil, errors.New("cannot open the folder")
				}
				c := &fakeCore{target: target, stderr: stderr, commands: make(chan proto.Command, 1<<12)}
				c.PipeReader, c.events = io.Pipe()
				f.dialed <- c
				return c, nil
			}
		},
		Machine: hardware.Machine(),
		Dir:     t.TempDir(),
		Wake: func() {
			select {
			case f.woken <- struct{}{}:
			default:
			}
		},
		Notify: func(title, body string) { f.notified = append(f.notified, title+": "+body) },
	}
	for _, change := range changes {
		change(&o)
	}
	f.window = New(o)
	t.Cleanup(f.window.Close)
	f.Driver = uitest.New(t, 1440, 900, f.window.Layout)
	if folder != missing && o.Tap == "" {
		f.core = await(t, f.dialed)
	}
	return f
}

func await[T any](t testing.TB, from <-chan T) T {
	t.Helper()
	select {
	case v := <-from:
		return v
	case <-time.After(20 * time.Second):
		t.Fatal("waited in vain")
		panic("unreachable")
	}
}

func encode(t testing.TB, events ...proto.Event) (lines []byte) {
	for _, e := range events {
		var err error
		if lines, err = proto.Append(lines, e); err != nil {
			t.Fatal(err)
		}
	}
	return lines
}

// deliver returns once the link has all the lines: it reads the blank one only after them.
func (f *fixture) deliver(lines []byte) {
	_, _ = f.core.events.Write(lines)
	_, _ = f.core.events.Write([]byte("\n"))
}

func (f *fixture) emit(events ...proto.Event) {
	f.deliver(encode(f.t, events...))
	f.Settle()
}

func (f *fixture) until(text string) {
	f.t.Helper()
	deadline := time.After(time.Minute)
	for f.Settle(); !f.Has(text); f.Settle() {
		select {
		case <-f.woken:
		case <-deadline:
			f.Want(text)
		}
	}
}

// expect returns the next command of one type, skipping the others.
func expect[T proto.Command](f *fixture) T {
	f.t.Helper()
	for {
		if command, ok := await(f.t, f.core.commands).(T); ok {
			return command
		}
	}
}

func (f *fixture) reply(to proto.Command, result any) {
	raw, _ := json.Marshal(result)
	f.emit(&proto.Reply{Req: to.Head().Req, Result: raw})
}

func started(folder string) *proto.SessionStart {
	return &proto.SessionStart{
		ID: "s1", Workspace: folder,
		Setup:        proto.Setup{Model: "qwen3-coder-30b", Endpoint: "http://localhost:8080/v1", Sandbox: "landlock", Mode: "build"},
		Capabilities: []string{proto.CapReq, proto.CapQueue, proto.CapPlan, proto.CapFiles, proto.CapFolders},
	}
}
