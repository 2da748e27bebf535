package text

import (
	"fmt"
	"image"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"gioui.org/io/key"
	"gioui.org/io/pointer"
	"gioui.org/layout"

	"noob/gui/theme"
	"noob/gui/uitest"
	"noob/proto"
)

const sampleAnswer = "# Release notes\n\nThe **parser** now keeps *every* byte, and `Flush()` is ~~slow~~ fast. " +
	"See [the guide](https://example.org/guide) for a longer account that wraps onto a second line of this paragraph.\n\n" +
	"## Changes\n\n- First item\n  - Nested, with `code`\n- [x] Done\n- [ ] Not yet\n\n1. One\n2. Two\n   ```sh\n   go test ./...\n   ```\n\n" +
	"> A quote\n>\n> in two parts\n\n```go\n// Sum adds.\nfunc Sum(xs []int) (total int) {\n\tfor _, x := range xs {\n\t\ttotal += x * 1\n\t}\n\treturn total // \"done\"\n}\n```\n\n" +
	"| Case | Before | After |\n|---|--:|:-:|\n| Small file | 12 ms | **3 ms** |\n| A file with a much longer name | 1,200 ms | `n/a` |\n\n---\n\n" +
	"漢字とかな、한글 🙂 👩‍💻 ✓ and שלום עולם too.\n"

func show(t *testing.T, d *Document, height int) *uitest.Driver {
	return uitest.New(t, 640, height, func(gtx layout.Context, th *theme.Theme) { d.Layout(gtx, th) })
}

func numbered(n int) []*Row {
	var lines strings.Builder
	for i := range n {
		fmt.Fprintf(&lines, "line %d.\n", i)
	}
	return Plain(lines.String(), Style{})
}

func clipboardOf(ui *uitest.Driver) string {
	_, text, _ := ui.Router.WriteClipboard()
	return string(text)
}

func inside(r image.Rectangle, x int) image.Point { return r.Min.Add(image.Pt(x, 10)) }

func TestEveryKindOfRowDraws(t *testing.T) {
	var d Document
	edit := &proto.FileEdit{Path: "a.go", Span: proto.Span{Start: 9, End: 11}, Before: "a := 1\nkeep()\nb := 2", After: "a := 10\nkeep()\nb := \"x\""}
	d.Set(slices.Concat(Markdown(sampleAnswer), Boxed(Sunken, theme.M, Diff(edit)), Code("a.py", "def f(x):\n    return x + 1\n")))
	d.Mark(2, 2)
	ui := show(t, &d, 1120)
	ui.Theme.Shaper = theme.FullShaper()
	ui.Settle()
	ui.Want("Release notes", "Small file\t12 ms", "keep()", "    return x + 1")
	ui.WantTidy()
	ui.Shot("text-rows")
	for _, p := range d.inView {
		for _, g := range p.glyphs {
			if !g.blank && p.bounds(&g).Max.X > d.pen.width+1 {
				t.Errorf("%q runs past the margin", d.rows[p.row].Text)
			}
		}
	}
	if !ui.Idle() {
		t.Error("a still document asks for frames")
	}
}

func TestSelectionByDragAndClicks(t *testing.T) {
	var d Document
	d.Set(Markdown("first_one two\n\n```\ncode here\n```\n\nlast"))
	ui := show(t, &d, 300)
	first, last := ui.Find("first_one two"), ui.Find("last")
	ui.Drag(inside(last, 300), inside(first, 0))
	ui.Key("C", key.ModShortcut)
	if got := clipboardOf(ui); got != "first_one two\n\ncode here\n\nlast" {
		t.Errorf("a drag copied %q", got)
	}
	for clicks, want := range []string{"", "first_one", "first_one two"} {
		if ui.Tap(inside(first, 20), pointer.ButtonPrimary, clicks+1); d.Selected() != want {
			t.Errorf("%d clicks selected %q", clicks+1, d.Selected())
		}
	}
	d.Splice(0, 0, numbered(2))
	if d.Selected() != "first_one two" {
		t.Errorf("rows added above moved the selection to %q", d.Selected())
	}
	d.Set(numbered(1))
	if ui.Key("A", key.ModShortcut); d.Selected() != "line 0." {
		t.Errorf("select all gave %q", d.Selected())
	}
}

func TestDragPastTheEdgeScrolls(t *testing.T) {
	var d Document
	d.Set(numbered(100))
	ui := show(t, &d, 200)
	ui.Hold(inside(ui.Find("line 0."), 0), image.Pt(300, 300))
	for range 60 {
		ui.Advance(autoScrollGap)
	}
	ui.Release(image.Pt(300, 300))
	if ui.Want("line 99."); !strings.HasPrefix(d.Selected(), "line 0.") || !strings.HasSuffix(d.Selected(), "line 99.") {
		t.Errorf("selected %q", d.Selected())
	}
}

func TestCopyButtonAndLinks(t *testing.T) {
	var opened []string
	d := Document{Open: func(url string) { opened = append(opened, url) }}
	d.Set(Markdown("[guide](https://example.org/g) and text\n```go\na\n\n\tb\n```"))
	ui := show(t, &d, 300)
	if ui.Click("Copy"); clipboardOf(ui) != "a\n\n\tb" {
		t.Error("the button did not copy the block")
	}
	ui.Want("Copied")
	ui.Advance(3 * time.Second)
	ui.WantNot("Copied")
	row := ui.Find("guide and text")
	ui.ClickAt(inside(row, 300))
	ui.Drag(inside(row, 2), inside(row, 25))
	ui.ClickAt(inside(row, 10))
	ui.Want("https://example.org/g")
	if !slices.Equal(opened, []string{"https://example.org/g"}) {
		t.Errorf("opened %q", opened)
	}
	d.Open = nil
	t.Setenv("PATH", t.TempDir())
	ui.ClickAt(inside(row, 10))
	if ui.Want("install xdg-utils"); clipboardOf(ui) != opened[0] {
		t.Error("a link that cannot be opened was not copied")
	}
}

func TestFollowsUntilScrolledUp(t *testing.T) {
	d := Document{Follow: true}
	ui := show(t, &d, 200)
	all := numbered(400)
	grow := func(to int) { d.Splice(d.Len(), 0, all[d.Len():to]); ui.Settle() }
	grow(100)
	ui.Want("line 99.")
	ui.Scroll(image.Pt(50, 50), -100)
	held := ui.Texts()
	if grow(200); !slices.Equal(ui.Texts(), held) || !d.Away() {
		t.Fatalf("the view moved to %q", ui.Texts())
	}
	ui.Scroll(image.Pt(50, 50), 5000)
	grow(300)
	ui.Want("line 299.")

	ui.ClickAt(image.Pt(50, 50))
	ui.Key(key.NameHome)
	ui.Want("line 0.")
	ui.Key(key.NamePageDown)
	ui.Want("line 10.")
	ui.Key(key.NameEnd)
	grow(400)
	ui.Want("line 399.")
	ui.Drag(image.Pt(636, 190), image.Pt(636, 100))
	if d.scroll.top < 150 || d.scroll.top > 250 {
		t.Errorf("dragging the scrollbar half way went to row %d", d.scroll.top)
	}
}

func TestFind(t *testing.T) {
	var d Document
	d.Set(numbered(300))
	ui := show(t, &d, 200)
	ui.ClickAt(image.Pt(50, 50))
	ui.Key("F", key.ModShortcut)
	ui.Type("E 25")
	ui.Want("1 of 11", "line 25.")
	ui.Key(key.NameReturn)
	ui.Want("2 of 11", "line 250.")
	ui.Shot("text-find")
	ui.Key(key.NameReturn, key.ModShift)
	ui.Click("Previous match")
	ui.Want("11 of 11", "line 259.")
	d.Splice(d.Len(), 0, Plain("ÉE 25", Style{}))
	ui.Settle()
	ui.Want("11 of 12")
	d.Find()
	ui.Settle()
	ui.Type("absent")
	ui.Want("No matches")
	ui.Key(key.NameEscape)
	ui.WantNot("No matches")
}

// Whatever is streamed, clicked and resized, the selection is text that the document holds.
func TestRandomUseKeepsTheSelectionSound(t *testing.T) {
	var d Document
	ui := show(t, &d, 200)
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 2))
		point := func() image.Point { return image.Pt(random.IntN(300), random.IntN(200)) }
		d = Document{Follow: seed%2 == 0, Open: func(string) {}}
		var stream Stream
		var src string
		for range 40 {
			src += pieces[random.IntN(len(pieces))] + pieces[random.IntN(len(pieces))]
			keep, rows := stream.Update(src)
			switch d.Splice(keep, d.Len()-keep, rows); random.IntN(6) {
			case 0:
				ui.Drag(point(), point())
			case 1:
				ui.Tap(point(), pointer.ButtonPrimary, 1+random.IntN(3))
			case 2:
				ui.Scroll(point(), random.IntN(400)-200)
			case 3:
				ui.Resize(1+random.IntN(400), 1+random.IntN(300), 1)
			}
			if !utf8.ValidString(d.Selected()) {
				t.Fatalf("seed %d: selected %q of %q", seed, d.Selected(), src)
			}
		}
	}
}

func TestLinesDoNotBreakInsideTheStartOfACommand(t *testing.T) {
	var d Document
	d.Set(Plain("then try /config", Style{}))
	ui := show(t, &d, 200)
	for width := 100; width < 160; width++ {
		ui.Resize(width, 200, 1)
		if rects := d.inView[0].rects(len("then try "), len("then try /c")); len(rects) != 1 {
			t.Fatalf("at %d dp, /c lies in %v", width, rects)
		}
	}
}

func TestOnlyRowsInViewAreShaped(t *testing.T) {
	d := Document{Follow: true}
	d.Set(Code("big.go", strings.Repeat("var x = 1\n", 50_000)+strings.Repeat("y", 300<<10)))
	show(t, &d, 600)
	if len(d.shapes) > 40 || d.rows[0].chunk.spans != nil {
		t.Errorf("%d rows are shaped; the first is coloured: %v", len(d.shapes), d.rows[0].chunk.spans != nil)
	}
}
