package output

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"gioui.org/layout"
	"gioui.org/unit"

	"noob/gui/text"
	"noob/gui/widget"
	"noob/proto/view"
)

// What a card shows until it is clicked.
const (
	glanceLines = 6  // of a running command's output
	glanceDiff  = 24 // of an edit
)

type folding int

const (
	glance folding = iota
	opened
	closed
)

var (
	mono      = text.Style{Face: text.Mono}
	mutedMono = text.Style{Face: text.Mono, Ink: text.Muted}
)

// A card is a tool call: one line that opens in place.
type card struct {
	call    *view.Call
	state   *view.State
	agent   *view.Agent // that the call started, once it is known
	gap     unit.Dp
	toggled func(layout.Context)

	button, more   widget.Button
	folding        folding
	revision       int // of the call when it was built; -1 forces a build
	rows           int
	lines          int // of Progress, if an opened card ends in them
	added, deleted int
	cut            bool // a glance leaves out the end of its diff
}

func (c *card) live() bool { return !c.call.Done }

func (c *card) update() (keep int, rows []*text.Row, changed bool) {
	call := c.call
	if call.Revision() == c.revision {
		return 0, nil, false
	}
	if c.revision >= 0 && c.lines > 0 && !call.Done {
		keep, rows = c.rows-1, inCard(text.Plain(joinLines(call.Progress[c.lines:]), mono))
		c.lines = len(call.Progress)
	} else {
		c.lines, c.added, c.deleted = 0, 0, 0
		for _, edit := range call.Edits {
			added, deleted := text.DiffStat(edit)
			c.added, c.deleted = c.added+added, c.deleted+deleted
		}
		rows = append([]*text.Row{text.ControlRow(c.gap, c.layoutHead)}, c.body()...)
	}
	c.revision, c.rows = call.Revision(), keep+len(rows)
	return keep, rows, true
}

func joinLines(lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return strings.Join(lines, "\n") + "\n"
}

func inCard(rows []*text.Row) []*text.Row {
	return append(text.Inside(text.Sunken, rows), text.BottomRow(text.Sunken))
}

func (c *card) body() (rows []*text.Row) {
	call := c.call
	for _, edit := range call.Edits {
		if c.folding != closed {
			rows = section(rows, text.Diff(edit))
		}
	}
	switch {
	case c.folding == closed:
	case c.folding == glance && len(rows) > glanceDiff+4:
		c.cut = true
		label := "Show " + view.Plural(len(rows)-glanceDiff, "more line")
		rows = slices.Clone(text.Inside(text.Sunken, rows[:glanceDiff]))
		return append(rows, text.ControlRow(0, c.moreButton(label)))
	case c.folding == glance && len(rows) == 0 && !call.Done:
		for _, line := range call.Progress[max(len(call.Progress)-glanceLines, 0):] {
			rows = append(rows, text.Plain(line+"\n", mutedMono)[0])
		}
	case c.folding == opened && (len(rows) == 0 || call.Error != nil):
		if !call.Done {
			c.lines = len(call.Progress)
		}
		shown := result(call)
		rows = section(section(rows, arguments(call)), text.Plain(shown, mono))
		if call.Error != nil && !strings.Contains(shown, call.Error.Message) {
			rows = section(rows, text.Plain(call.Error.Error(), text.Style{Face: text.Mono, Ink: text.Bad}))
		}
	}
	if len(rows) == 0 {
		return nil
	}
	if len(call.Edits) == 0 {
		rows = slices.Insert(rows, 0, text.SpaceRow(text.Sunken))
	}
	return inCard(rows)
}

func section(rows, next []*text.Row) []*text.Row {
	if len(rows) > 0 && len(next) > 0 {
		rows = append(rows, text.RuleRow(text.Sunken))
	}
	return append(rows, next...)
}

func result(call *view.Call) string {
	switch {
	case call.Done && call.Output != "":
		return call.Output
	case call.Done && len(call.Progress) == 0:
		return call.Summary
	}
	return joinLines(call.Progress)
}

func arguments(call *view.Call) []*text.Row {
	var shell struct{ Cmd string }
	if call.Name == "bash" && json.Unmarshal(call.Args, &shell) == nil && shell.Cmd != "" {
		return text.Snippet("bash", shell.Cmd)
	}
	var indented bytes.Buffer
	if json.Indent(&indented, call.Args, "", "  ") != nil {
		return text.Plain(cmp.Or(string(call.Args), "no arguments"), mutedMono)
	}
	return text.Snippet("json", indented.String())
}

func (c *card) fold(gtx layout.Context, to folding) {
	c.folding, c.revision = to, -1
	c.toggled(gtx)
}
