package output

import (
	"slices"
	"sort"

	"gioui.org/layout"

	"noob/gui/widget"
)

// A fold is a part whose first row stands for text that may be hidden.
type fold interface {
	// heading is what that row always says.
	heading() string
	// hidden is the text that unfold would show.
	hidden() []string
	unfold(gtx layout.Context)
}

// folds lets the search see into a panel's cards and reasoning.
type folds struct{ p *Panel }

func (f folds) at(row int) fold {
	entries := f.p.entries
	i := sort.Search(len(entries), func(i int) bool { return entries[i].first+entries[i].count > row })
	if i == len(entries) || entries[i].first != row {
		return nil
	}
	part, _ := entries[i].part.(fold)
	return part
}

func (f folds) Holds(row int, match func(string) bool) bool {
	part := f.at(row)
	return part != nil && (match(part.heading()) || slices.ContainsFunc(part.hidden(), match))
}

func (f folds) Unfold(gtx layout.Context, row int, match func(string) bool) bool {
	part := f.at(row)
	if part == nil || !slices.ContainsFunc(part.hidden(), match) {
		return false
	}
	part.unfold(gtx)
	return true
}

func (r *reasoning) heading() string           { return "" }
func (r *reasoning) unfold(gtx layout.Context) { r.toggle(gtx) }

func (r *reasoning) hidden() []string {
	if r.body != nil {
		return nil
	}
	return []string{r.item.Text()}
}

func (c *card) heading() string           { return c.call.Name + " " + widget.Subject(c.call) }
func (c *card) unfold(gtx layout.Context) { c.fold(gtx, opened) }

func (c *card) hidden() (texts []string) {
	switch call := c.call; {
	case c.folding == opened:
	case len(call.Edits) == 0 || call.Error != nil:
		texts = append(texts, string(call.Args), result(call))
	case c.folding == closed || c.cut:
		for _, edit := range call.Edits {
			texts = append(texts, edit.Before, edit.After)
		}
	}
	return texts
}
