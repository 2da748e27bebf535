package picker

import (
	"cmp"
	"fmt"
	"path"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"gioui.org/io/key"
	"gioui.org/layout"
	"gioui.org/op"

	"noob/gui/theme"
	"noob/gui/uitest"
	"noob/proto"
	"noob/proto/view"
)

const home = "/home/ada"

var disk = map[string][]string{
	"/":                 {"home", "root"},
	"/home":             {"ada"},
	home:                {".config", "Documents", "code", "my code"},
	home + "/code":      {"blog", "shop", "workshop"},
	home + "/code/shop": {},
}

type bench struct {
	*uitest.Driver
	t      testing.TB
	picker *Picker
	core   *uitest.Core
	state  *view.State
	saved  []proto.SavedSession
}

// newBench starts with no project. Nothing is answered until serve.
func newBench(t testing.TB, recents ...string) *bench {
	b := &bench{t: t, core: &uitest.Core{}, state: &view.State{}}
	b.picker = New(b.core, t.TempDir())
	for _, folder := range recents {
		if err := remember(b.picker.dir, folder); err != nil {
			t.Fatal(err)
		}
	}
	ago := func(d time.Duration) int64 { return uitest.Epoch.Add(-d).UnixMilli() }
	b.saved = []proto.SavedSession{
		{ID: "s1", Workspace: home + "/code/shop", Title: "The cart total is off by a cent when three items are discounted. Find out why.", Bytes: 48_000, ModifiedMS: ago(5 * time.Minute)},
		{ID: "s2", Workspace: "/srv/gone", Title: "Add an RSS feed", Bytes: 3380, ModifiedMS: ago(50 * time.Hour)},
		{ID: "s3", Title: "Explain this regex", Bytes: 900, ModifiedMS: ago(2000 * time.Hour)},
	}
	b.state.Apply(uitest.Session(""))
	b.Driver = uitest.New(t, 800, 600, func(gtx layout.Context, th *theme.Theme) {
		b.picker.Observe(b.state)
		b.picker.Layout(gtx, th, b.state)
	})
	return b
}

func (b *bench) serve() {
	for b.core.Answer(b.reply) > 0 {
		b.Settle()
	}
}

func (b *bench) reply(cmd proto.Command) any {
	switch cmd := cmd.(type) {
	case *proto.FolderList:
		dir := path.Clean(strings.Replace(cmp.Or(cmd.Path, "~"), "~", home, 1))
		if dir == "/root" {
			return &proto.Failure{Kind: proto.KindDenied, Message: "/root cannot be listed: permission denied"}
		}
		return proto.Folders{Path: dir, Home: home, Names: disk[dir], Missing: disk[dir] == nil}
	case *proto.SessionList:
		return proto.Sessions{Sessions: b.saved}
	case *proto.SessionNew:
		b.state.Apply(uitest.Session(cmd.Workspace))
	case *proto.SessionOpen:
		if cmd.ID == "s2" && cmd.Workspace == "" {
			return &proto.Failure{Kind: proto.KindNotFound, Message: "/srv/gone no longer exists"}
		}
		b.state.Apply(uitest.Session(cmp.Or(cmd.Workspace, home+"/code/shop")))
	}
	return nil
}

// do types text or presses a key, with the core answering after each step.
func (b *bench) do(steps ...any) {
	for _, step := range steps {
		b.serve()
		switch step := step.(type) {
		case string:
			b.Type(step)
		case key.Name:
			b.Key(step)
		case key.Event:
			b.Key(step.Name, step.Modifiers)
		}
	}
	b.serve()
}

func (b *bench) wantOpened(want proto.Command) {
	b.t.Helper()
	if got := b.core.Last(); !reflect.DeepEqual(got, want) || b.picker.IsOpen() {
		b.t.Fatalf("sent %#v, want %#v; still open = %v", got, want, b.picker.IsOpen())
	}
}

func (b *bench) review(name string) {
	b.t.Helper()
	for i, size := range [][3]int{{1440, 900, 1}, {800, 600, 2}, {800, 600, 1}} {
		b.Resize(size[0], size[1], float32(size[2]))
		b.WantTidy()
		b.Shot(fmt.Sprintf("picker-%s-%d", name, i))
	}
}

func TestEverythingByKeyboard(t *testing.T) {
	enter, down := key.NameReturn, key.NameDownArrow
	open := func(folder string) proto.Command { return &proto.SessionNew{Workspace: folder} }
	create := func(folder string) proto.Command { return &proto.SessionNew{Workspace: folder, Create: true} }
	for name, c := range map[string]struct {
		steps []any
		want  proto.Command
	}{
		"the newest recent":  {[]any{enter}, open("/srv/api")},
		"a filtered recent":  {[]any{"BLO", enter}, open(home + "/code/blog")},
		"browsing":           {[]any{"my", enter, key.Event{Name: key.NameUpArrow, Modifiers: key.ModAlt}, "code", enter, "shop", enter, enter}, open(home + "/code/shop")},
		"without entering":   {[]any{"doc", key.Event{Name: enter, Modifiers: key.ModCtrl}}, open(home + "/Documents")},
		"a whole path":       {[]any{" /home/ada/code/shop ", enter}, open(home + "/code/shop")},
		"a relative path":    {[]any{"code/shop/..", enter}, open(home + "/code")},
		"home":               {[]any{"~", enter}, open(home)},
		"a new name":         {[]any{"fresh start", enter}, create(home + "/fresh start")},
		"a new path":         {[]any{"~/a/b/c", enter}, create(home + "/a/b/c")},
		"a new path, slash":  {[]any{"/a/b/", enter}, create("/a/b")},
		"a name like others": {[]any{"~/code/sho", down, down, enter}, create(home + "/code/sho")},
		"a session":          {[]any{key.NameTab, enter}, &proto.SessionOpen{ID: "s1"}},
		"a session by words": {[]any{"cent cart", enter}, &proto.SessionOpen{ID: "s1"}},
		"one with no folder": {[]any{"regex", enter, "~/code", enter}, &proto.SessionOpen{ID: "s3", Workspace: home + "/code"}},
		"one that has moved": {[]any{"rss", enter, enter}, &proto.SessionOpen{ID: "s2", Workspace: "/srv/api"}},
		"a change of mind":   {[]any{"regex", enter, key.NameEscape, "zzz", key.NameEscape, key.NameEscape, enter}, open("/srv/api")},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, home+"/code/blog", "/srv/api")
			b.do(c.steps...)
			b.wantOpened(c.want)
			if recents, _, _ := readRecent(b.picker.dir); recents[0] != b.state.Session.Workspace {
				t.Errorf("the recent folders are %q", recents)
			}
		})
	}
}

func TestByPointerAndFromInsideASession(t *testing.T) {
	b := newBench(t, home+"/code/blog", "/srv/api")
	b.serve()
	b.Want("Recent", "In your home folder", "Documents", "The cart total", "~/code/shop", "5m ago", "46.9 KiB", "Folder unknown")
	b.WantNot(".config", "Back to the session")
	b.review("busy")
	for _, row := range []string{"Documents", "Parent folder", "code", "Open “code”"} {
		b.Click(row)
		b.serve()
	}
	b.wantOpened(&proto.SessionNew{Workspace: home + "/code"})

	b.state.Apply(&proto.TurnStart{})
	b.picker.Open()
	b.serve()
	b.Want("stops the turn", "In ~/code")
	b.review("inside")
	b.Click("Back to the session")
	b.WantNot("Recent")
	b.WantIdle()
	b.picker.Open()
	if b.do(key.NameEscape); b.picker.IsOpen() {
		t.Error("Escape left it open")
	}
}

func TestEnterWaitsForTheListingAndIsSentOnce(t *testing.T) {
	b := newBench(t)
	b.serve()
	b.Type("/home/")
	b.Type("ada/code")
	b.Key(key.NameReturn)
	b.core.Answer(b.reply)
	b.Settle()
	b.Want("Opening…")
	b.Key(key.NameReturn)
	if sent := b.core.Answer(b.reply); sent != 1 {
		t.Errorf("%d sessions were asked for", sent)
	}
	b.Settle()
	b.wantOpened(&proto.SessionNew{Workspace: home + "/code"})
}

func TestFailuresNameTheCauseAndKeepTheText(t *testing.T) {
	b := newBench(t)
	b.saved = nil
	b.serve()
	b.Want("No saved sessions")
	b.review("empty")
	b.do("/root/")
	b.Want("permission denied", "Parent folder")
	b.WantNot("Open “root”")
	b.do(key.NameEscape, "/new")
	b.Key(key.NameReturn)
	b.core.Answer(func(proto.Command) any {
		return &proto.Failure{Message: "/new cannot be made: read-only file system", Remedy: "pick another place"}
	})
	b.review("failed")
	b.Want("read-only file system; pick another place", "Create and open “new”")

	b.state.Apply(&proto.SessionStart{Workspace: "/old"})
	b.Settle()
	b.picker.Open()
	b.core.Sent = nil
	b.Settle()
	if b.do("/x", key.NameReturn); !b.Has("no0b FOLDER") || len(b.core.Sent) > 0 {
		t.Errorf("with an older core, sent %v and showed %q", b.core.Sent, b.Texts())
	}
}

func TestTheFieldTakesBackALostFocus(t *testing.T) {
	b := newBench(t)
	b.Router.Frame(new(op.Ops)) // as while minimised
	b.Settle()
	b.do("/home", key.NameReturn)
	b.wantOpened(&proto.SessionNew{Workspace: "/home"})
}

func manySessions(t testing.TB) *bench {
	b := newBench(t)
	for i := range 10_000 {
		b.saved = append(b.saved, proto.SavedSession{ID: fmt.Sprint("n", i), Workspace: home, Title: fmt.Sprintf("Fix ticket %d.", i)})
	}
	b.serve()
	return b
}

func TestTenThousandSessions(t *testing.T) {
	b := manySessions(t)
	if b.Want("10,003"); len(b.Texts()) > 80 {
		t.Errorf("drew %d labels", len(b.Texts()))
	}
	b.do("ticket 9999")
	b.Want("1 of 10,003", "Fix ticket 9999.")
}

func BenchmarkKeystrokeOverTenThousandSessions(b *testing.B) {
	p := manySessions(b)
	for i := 0; b.Loop(); i++ {
		p.picker.visit.field.Replace(fmt.Sprint("ticket ", i%100))
		p.Frame()
	}
}

func TestEnterMakesNoFolderOfWordsThatMayFindASession(t *testing.T) {
	b := newBench(t)
	b.saved = append(slices.Repeat(b.saved[2:], 300), b.saved[0])
	b.core.Answer(func(cmd proto.Command) any {
		if list, ok := cmd.(*proto.SessionList); ok {
			return proto.Sessions{Sessions: b.saved[:list.Limit]}
		}
		return b.reply(cmd)
	})
	b.Settle()
	b.Want("Explain this regex")
	b.Type("discounted")
	b.Key(key.NameReturn)
	b.Want("Reading the sessions")
	b.serve()
	if open, ok := b.core.Last().(*proto.SessionOpen); !ok || open.ID != "s1" {
		t.Errorf("sent %#v", b.core.Last())
	}
}
