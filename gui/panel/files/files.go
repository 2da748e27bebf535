// Package files is the panel of what the agent read and changed.
package files

import (
	"image"
	"image/color"
	"path"
	"strconv"
	"strings"

	"gioui.org/layout"
	"gioui.org/unit"

	"noob/gui/panel"
	"noob/gui/theme"
	"noob/gui/widget"
	"noob/proto"
	"noob/proto/view"
)

const (
	sideBySide unit.Dp = 760 // from this width the list stays beside the open file
	listWidth  unit.Dp = 260
)

// Panel lists the files, and shows the one that is opened.
type Panel struct {
	core       panel.Core
	generation int
	list       widget.Choices
	back       widget.Back
	open       *viewer
	undo       undoBar
}

// New returns the panel.
func New(core panel.Core, dock widget.Maximiser) *Panel {
	return &Panel{core: core, back: widget.Back{Dock: dock}}
}

func changed(f *view.File) bool { return len(f.Edits) > 0 || f.ByShell }

// Badge counts the changed files.
func (p *Panel) Badge(th *theme.Theme, s *view.State) (string, color.NRGBA) {
	n := 0
	for _, f := range s.Files {
		if changed(f) {
			n++
		}
	}
	if n == 0 {
		return "", th.Muted
	}
	return strconv.Itoa(n), th.Muted
}

// show opens a file, or none, and has the core watch just that.
func (p *Panel) show(s *view.State, f *view.File) {
	watch := &proto.FileWatch{Paths: []string{}}
	if p.open = nil; f != nil {
		p.open, watch.Paths = newViewer(f), []string{f.Path}
	}
	if s.Session.Can(proto.CapFiles) {
		p.core.Send(watch)
	}
}

// Layout implements panel.Panel.
func (p *Panel) Layout(gtx layout.Context, th *theme.Theme, s *view.State) layout.Dimensions {
	if p.generation != s.Generation {
		if p.open != nil {
			p.show(s, nil)
		}
		*p = Panel{core: p.core, generation: s.Generation, back: widget.Back{Dock: p.back.Dock}}
	}
	size := gtx.Constraints.Max
	gtx.Constraints = layout.Exact(p.undo.layout(gtx, th, s, p.core, p.open))
	p.layoutFiles(gtx, th, s)
	return layout.Dimensions{Size: size}
}

func (p *Panel) layoutFiles(gtx layout.Context, th *theme.Theme, s *view.State) layout.Dimensions {
	if len(s.Files) == 0 {
		return widget.Empty(gtx, th, widget.IconFile, "No files yet", "What the agent reads and changes is listed here. Click a file to see it, or its diff.")
	}
	size := gtx.Constraints.Max
	wide := size.X >= gtx.Dp(th.Scaled(sideBySide))
	if p.open != nil && p.back.Taken(gtx, &p.list) {
		p.show(s, nil)
	}
	if p.open == nil || wide {
		if i, opened := p.list.Update(gtx, len(s.Files)); opened {
			if p.show(s, s.Files[i]); !wide {
				p.back.Opened(gtx, &p.list)
			}
		}
	}
	p.list.Marked = p.open != nil
	list := func(gtx layout.Context) layout.Dimensions {
		return p.list.Layout(gtx, th, len(s.Files), func(gtx layout.Context, i int) layout.Dimensions { return layoutFile(gtx, th, s.Files[i]) })
	}
	if p.open == nil {
		return list(gtx)
	}
	p.open.update(gtx, p.core, s.Session.Can(proto.CapFiles))
	area := image.Rectangle{Max: size}
	if wide {
		x := gtx.Dp(th.Scaled(listWidth))
		widget.Place(gtx, image.Rect(0, 0, x, size.Y), list)
		area.Min.X = x + gtx.Dp(1)
		widget.Fill(gtx, image.Rect(x, 0, area.Min.X, size.Y), 0, th.Border)
	}
	widget.Place(gtx, area, func(gtx layout.Context) layout.Dimensions { return p.open.layout(gtx, th, &p.back) })
	return layout.Dimensions{Size: size}
}

func layoutFile(gtx layout.Context, th *theme.Theme, f *view.File) layout.Dimensions {
	icon, name := widget.IconFile.Sized(14, th.Muted), widget.Text(th, path.Base(f.Path))
	var notes []widget.Label
	switch {
	case f.Removed:
		icon, name, notes = widget.IconCanceled.Sized(14, th.Bad), name.In(th.Muted), append(notes, widget.Caption(th, "removed").In(th.Bad))
	case changed(f):
		if icon = widget.IconEdit.Sized(14, th.Warn); f.ByShell {
			notes = append(notes, widget.Caption(th, "by command"))
		}
		if f.Added > 0 {
			notes = append(notes, widget.Code(th, "+"+view.Count(f.Added)).In(th.Good))
		}
		if f.Deleted > 0 {
			notes = append(notes, widget.Code(th, "−"+view.Count(f.Deleted)).In(th.Bad))
		}
	case f.Read:
		notes = append(notes, widget.Caption(th, "read"))
	default:
		name, notes = name.In(th.Muted), append(notes, widget.Caption(th, "left context"))
	}
	parts := []layout.FlexChild{layout.Rigid(icon), layout.Flexed(1, nameAndFolder(th, name, f.Path))}
	for _, note := range notes {
		parts = append(parts, layout.Rigid(note.Layout))
	}
	return widget.Row(gtx, theme.S, parts...)
}

func nameAndFolder(th *theme.Theme, name widget.Label, file string) layout.Widget {
	folder, _ := path.Split(file)
	return widget.Annotated(th, name, strings.TrimSuffix(folder, "/"))
}
