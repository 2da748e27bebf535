package files

import (
	"reflect"
	"testing"

	"noob/gui/uitest"
	"noob/proto"
)

const total = "package cart\n\n// Total sums the lines.\nfunc Total(lines []Line) (cents int) {\n\tfor _, l := range lines {\n\t\tcents += round(l.Price)\n\t}\n\treturn cents\n}\n"

func work() []proto.Event {
	return []proto.Event{
		&proto.FileOpen{Path: "README.md", Lines: 3},
		&proto.FileOpen{Path: "cart/total.go", Lines: 9},
		&proto.FileEdit{Path: "cart/total.go", Span: proto.Span{Start: 6, End: 6}, Before: "\t\tcents += int(l.Price)", After: "\t\tcents += round(l.Price)"},
		&proto.FileChanged{Path: "internal/generated/protocol/version_two/messages.pb.go", CallID: "1"},
		&proto.FileChanged{Path: "old.txt", CallID: "1", Removed: true},
	}
}

type bench struct {
	*uitest.Host
	core *uitest.Core
}

func newBench(t *testing.T) bench {
	core := &uitest.Core{}
	return bench{uitest.NewHost(t, New(core, nil)), core}
}

func (b bench) answer(result any) int {
	defer b.Settle()
	return b.core.Answer(func(proto.Command) any { return result })
}

func TestCodeDiffAndRefresh(t *testing.T) {
	b := newBench(t)
	b.Want("No files yet")
	b.Review("files-empty")
	b.Apply(work()...)
	b.Want("read", "+1", "−1", "by command", "removed")
	if b.Review("files-busy"); b.Badge() != "3" {
		t.Errorf("badge %q", b.Badge())
	}

	b.Click("total.go")
	if want := []proto.Command{&proto.FileWatch{Paths: []string{"cart/total.go"}}, &proto.FileRead{Path: "cart/total.go"}}; !reflect.DeepEqual(b.core.Sent, want) {
		t.Fatalf("sent %v", b.core.Sent)
	}
	b.answer(proto.FileText{Text: total})
	b.Want("func Total")
	b.Review("files-code")
	b.Click("Diff")
	b.Want("int(l.Price)", "round(l.Price)")
	b.Review("files-diff")
	b.Click("Code")

	for range 3 {
		b.Apply(&proto.FileChanged{Path: "cart/total.go"})
	}
	if first, second, third := b.answer(proto.FileText{Text: "// stale"}), b.answer(proto.FileText{Text: "// newest"}), b.answer(nil); first != 1 || second != 1 || third != 0 {
		t.Errorf("three quick changes gave %d, %d and %d reads", first, second, third)
	}
	b.Want("// newest")
	b.Apply(&proto.FileChanged{Path: "cart/total.go", Removed: true})
	b.Want("was removed", "// newest")
	b.WantIdle()
	if b.Click("Back"); !reflect.DeepEqual(b.core.Last(), &proto.FileWatch{Paths: []string{}}) {
		t.Errorf("closing sent %v", b.core.Last())
	}
}

func TestMarkdownBesideTheList(t *testing.T) {
	b := newBench(t)
	b.Apply(work()...)
	b.Resize(900, 400, 1)
	b.Click("total.go")
	b.Click("README.md")
	b.core.Answer(func(cmd proto.Command) any {
		return proto.FileText{Text: map[string]string{"README.md": "# Shop\n\nA **small** store.", "cart/total.go": total}[cmd.(*proto.FileRead).Path]}
	})
	b.Settle()
	b.Want("A small store.", "total.go")
	b.WantNot("func Total")
	b.Shot("files-wide")
	b.Click("Code")
	b.Want("A **small** store.")
}

func TestFilesThatCannotBeShown(t *testing.T) {
	b := newBench(t)
	b.Apply(work()...)
	b.Click("README.md")
	b.answer(&proto.Failure{Message: "README.md cannot be read: permission denied", Remedy: "check its mode"})
	b.Want("permission denied; check its mode")
	b.Review("files-failed")
	b.Click("Read again")
	for want, content := range map[string]proto.FileText{
		"It holds 2.0 KiB.":        {Binary: true, Bytes: 2048},
		"This file is empty":       {},
		"the first 5 B of 5.0 MiB": {Text: "start", Truncated: true, Bytes: 5 << 20},
	} {
		b.answer(content)
		b.Want(want)
		b.Apply(&proto.FileChanged{Path: "README.md"})
	}
}

func TestAnOlderCoreShowsWhatItsFramesHold(t *testing.T) {
	b := newBench(t)
	b.Apply(&proto.SessionStart{})
	b.Apply(append(work(), &proto.FileSpan{Path: "README.md", Span: proto.Span{Start: 1, End: 3}})...)
	b.Click("total.go")
	b.Want("int(l.Price)")
	b.Click("Back")
	b.Click("README.md")
	if b.Want("Lines 1–3 were read"); len(b.core.Sent) != 0 {
		t.Errorf("sent %v", b.core.Sent)
	}
}

func TestUndoButtons(t *testing.T) {
	b := newBench(t)
	b.Apply(work()...)
	b.WantNot("Undo turn")
	edited := []string{"cart/total.go"}
	b.Apply(&proto.UndoState{Undo: edited, Each: edited})
	b.Review("files-undo")
	sends := func(button, line string) {
		t.Helper()
		b.core.Sent = nil
		b.Click(button)
		if want := []proto.Command{&proto.CommandRun{Line: line}}; (line == "" && b.core.Sent != nil) || (line != "" && !reflect.DeepEqual(b.core.Sent, want)) {
			t.Errorf("%s sent %v, want %q", button, b.core.Sent, line)
		}
	}
	sends("Undo turn", "/undo")
	sends("Redo", "")
	b.Click("total.go")
	sends("Changes", "/diff cart/total.go")
	sends("Undo file", "/undo cart/total.go")
	b.Apply(&proto.UndoState{Redo: edited})
	sends("Redo", "/redo cart/total.go")
	b.Apply(&proto.TurnStart{})
	sends("Redo", "")
}
