package text

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"gioui.org/io/event"
	"gioui.org/io/key"
	"gioui.org/layout"
	"gioui.org/op"

	"noob/gui/widget"
)

// Folds is the text that control rows stand for, which a search looks in too.
type Folds interface {
	// Holds reports whether a control row shows or hides text that passes match.
	Holds(row int, match func(text string) bool) bool
	// Unfold has the row's hidden text follow it from the next frame on, if that
	// passes match, and reports whether it will.
	Unfold(gtx layout.Context, row int, match func(text string) bool) bool
}

// searchStep is about the most bytes that one frame searches.
const searchStep = 4 << 20

type finder struct {
	open, opening         bool
	field                 widget.Field
	previous, next, close widget.Button

	query    string // folded
	matches  []position
	searched int // the rows that matches covers
	current  position
	seeking  bool // current is to be the first match from there on, once all is searched
	budget   int  // of this frame
}

// Find opens the search bar and gives it the keyboard.
func (d *Document) Find() { d.find.open, d.find.opening = true, true }

// fold lowers the case of text without moving any character.
func fold(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return strings.ToLower(text)
	}
	return strings.Map(func(r rune) rune {
		if lower := unicode.ToLower(r); utf8.RuneLen(lower) == utf8.RuneLen(r) {
			return lower
		}
		return r
	}, text)
}

// index returns where the first match at or after a position is.
func (f *finder) index(at position) int {
	i, _ := slices.BinarySearchFunc(f.matches, at, func(match, at position) int {
		if match.before(at) {
			return -1
		}
		return 1
	})
	return i
}

func (f *finder) forget(row int) {
	f.matches, f.searched = f.matches[:f.index(position{row: row})], min(f.searched, row)
}

func (f *finder) holds(text string) bool {
	f.budget -= len(text)
	return strings.Contains(fold(text), f.query)
}

// search goes on for a step, and reports whether it has covered all rows.
func (f *finder) search(rows []*Row, folds Folds) bool {
	for f.budget = searchStep; f.query != "" && f.searched < len(rows); f.searched++ {
		if f.budget <= 0 {
			return false
		}
		switch r := rows[f.searched]; {
		case r.kind == controlRow && folds != nil && folds.Holds(f.searched, f.holds):
			f.matches = append(f.matches, position{row: f.searched})
		case r.kind == textRow:
			f.budget -= len(r.Text)
			f.searchRow(fold(r.Text))
		}
	}
	return true
}

func (f *finder) searchRow(text string) {
	for at := 0; ; at += len(f.query) {
		i := strings.Index(text[at:], f.query)
		if i < 0 {
			return
		}
		at += i
		f.matches = append(f.matches, position{f.searched, at})
	}
}

// stepMatch moves to the next match, the previous, or with 0 the nearest. A step opens
// a fold that hides the match, which typing alone would do to far too many.
func (d *Document) stepMatch(gtx layout.Context, by int) {
	f := &d.find
	unfold := func() bool {
		if by == 0 || d.rows[f.current.row].kind != controlRow || !d.Folds.Unfold(gtx, f.current.row, f.holds) {
			return false
		}
		f.current.offset, f.seeking = 1, true // past the row itself
		return true
	}
	i := min(f.index(f.current), len(f.matches)-1)
	if f.current = f.matches[i]; by > 0 && unfold() {
		return
	}
	match := f.matches[(i+by+len(f.matches))%len(f.matches)]
	f.current, d.scroll.reveal = match, &match
	unfold()
}

func (d *Document) updateFind(gtx layout.Context) {
	f := &d.find
	if !f.open {
		return
	}
	step, closed := 0, f.close.Clicked(gtx)
	editor := &f.field.Editor
	filters := []event.Filter{
		key.Filter{Focus: editor, Name: key.NameEscape},
		key.Filter{Focus: d, Name: key.NameEscape},
		key.Filter{Focus: editor, Name: key.NameReturn, Required: key.ModShift},
		key.Filter{Focus: editor, Name: "F", Required: key.ModShortcut},
	}
	for e := range widget.Presses(gtx, filters...) {
		switch e.Name {
		case key.NameEscape:
			closed = true
		case key.NameReturn:
			step = -1
		default:
			f.opening = true
		}
	}
	if _, entered := f.field.Changed(gtx); entered || f.next.Clicked(gtx) {
		step = 1
	} else if f.previous.Clicked(gtx) {
		step = -1
	}
	if closed {
		f.open, f.query, f.matches, f.searched, d.selection.byPointer = false, "", nil, 0, true
		gtx.Execute(key.FocusCmd{Tag: d})
		if d.Yield != nil {
			d.Yield(gtx, "")
		}
		return
	}
	if f.opening {
		f.opening = false
		f.field.Focus(gtx)
		f.field.SetCaret(f.field.Len(), 0)
	}
	if query := fold(f.field.Text()); query != f.query {
		f.query, f.current, f.seeking, step = query, position{row: d.scroll.top}, true, 0
		f.forget(0)
	}
	if !f.search(d.rows, d.Folds) {
		gtx.Execute(op.InvalidateCmd{})
		return
	}
	seeking := f.seeking
	if f.seeking = false; len(f.matches) > 0 && (seeking || step != 0) {
		d.stepMatch(gtx, step)
	}
}
