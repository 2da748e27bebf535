// Package activity is the panel that logs every tool call, and every slip that the core mended.
package activity

import (
	"fmt"
	"image"
	"image/color"
	"strconv"
	"time"

	"gioui.org/layout"
	"gioui.org/op"
	"gioui.org/text"

	"noob/gui/theme"
	"noob/gui/widget"
	"noob/proto"
	"noob/proto/view"
)

// How many of a running command's latest lines show under its row.
const liveLines = 3

// Panel lists the calls, or shows one of them in full.
type Panel struct {
	generation   int
	list         widget.Choices
	back         widget.Back
	open         *detail
	rows         []row
	calls, mends int // how many of each are among the rows
}

// A row is a mend, or else the call with this index.
type row struct {
	mend *view.Mend
	call int
}

func (p *Panel) addRows(s *view.State) {
	for p.calls < len(s.Calls) || p.mends < len(s.Mends) {
		if p.mends < len(s.Mends) && s.Mends[p.mends].Calls <= p.calls {
			p.rows, p.mends = append(p.rows, row{mend: &s.Mends[p.mends]}), p.mends+1
		} else {
			p.rows, p.calls = append(p.rows, row{call: p.calls}), p.calls+1
		}
	}
}

// New returns the panel.
func New(dock widget.Maximiser) *Panel { return &Panel{generation: -1, back: widget.Back{Dock: dock}} }

// Badge counts the calls under way.
func (p *Panel) Badge(th *theme.Theme, s *view.State) (string, color.NRGBA) {
	n := 0
	for _, call := range s.Calls[max(len(s.Calls)-99, 0):] {
		if !call.Done && !call.Waiting {
			n++
		}
	}
	if n == 0 {
		return "", th.Muted
	}
	return strconv.Itoa(n), th.Accent
}

// Layout implements panel.Panel.
func (p *Panel) Layout(gtx layout.Context, th *theme.Theme, s *view.State) layout.Dimensions {
	if p.generation != s.Generation {
		*p = Panel{generation: s.Generation, back: widget.Back{Dock: p.back.Dock}}
		p.list.Follow = true
	}
	if p.addRows(s); len(p.rows) == 0 {
		return widget.Empty(gtx, th, widget.IconActivity, "No tool calls yet", "Every call is logged here, with any slip that was mended. Click a call for its arguments and its full result.")
	}
	if p.open != nil && p.back.Taken(gtx, &p.list) {
		p.open = nil
	}
	if p.open == nil {
		if i, opened := p.list.Update(gtx, len(p.rows)); opened && p.rows[i].mend == nil {
			p.open = newDetail(s.Calls[p.rows[i].call])
			p.back.Opened(gtx, &p.list)
		}
	}
	if p.open != nil {
		return p.open.layout(gtx, th, &p.back)
	}
	return p.list.Layout(gtx, th, len(p.rows), func(gtx layout.Context, i int) layout.Dimensions {
		if mend := p.rows[i].mend; mend != nil {
			return layoutMend(gtx, th, mend)
		}
		return layoutCall(gtx, th, s.Calls, p.rows[i].call)
	})
}

// An outcome is how a call stands. The word is empty for a success.
type outcome struct {
	icon widget.Icon
	ink  color.NRGBA
	word string
}

func outcomeOf(th *theme.Theme, call *view.Call) outcome {
	switch {
	case call.Waiting:
		return outcome{widget.IconPending, th.Muted, "waiting"}
	case !call.Done:
		return outcome{widget.IconRunning, th.Accent, "running"}
	case call.Error == nil:
		return outcome{widget.IconDone, th.Good, ""}
	}
	switch call.Error.Kind {
	case proto.KindCanceled:
		return outcome{widget.IconCanceled, th.Muted, "canceled"}
	case proto.KindDenied:
		return outcome{widget.IconShield, th.Warn, "denied"}
	case proto.KindTimeout:
		return outcome{widget.IconClock, th.Bad, "timed out"}
	case proto.KindExitStatus:
		return outcome{widget.IconFailed, th.Bad, fmt.Sprint("exit ", call.Error.Code)}
	}
	return outcome{widget.IconFailed, th.Bad, "failed"}
}

func clock(at int64) string {
	if at == 0 {
		return ""
	}
	return time.UnixMilli(at).Format(time.TimeOnly)
}

func isNarrow(gtx layout.Context, th *theme.Theme) bool {
	return gtx.Constraints.Max.X < gtx.Dp(th.Scaled(380))
}

func stamp(gtx layout.Context, th *theme.Theme, at int64) layout.FlexChild {
	label := widget.Code(th, clock(at)).In(th.Muted)
	if isNarrow(gtx, th) && at != 0 {
		label.Text = label.Text[:len("15:04")]
	}
	return layout.Rigid(label.Layout)
}

func layoutMend(gtx layout.Context, th *theme.Theme, mend *view.Mend) layout.Dimensions {
	return widget.Row(gtx, theme.S, stamp(gtx, th, mend.At), layout.Rigid(widget.IconTool.Sized(14, th.Warn)),
		layout.Flexed(1, widget.Caption(th, "Mended: "+mend.Detail).Wrap(4).Layout))
}

func duration(gtx layout.Context, th *theme.Theme, call *view.Call) widget.Label {
	if call.Done {
		return widget.Code(th, view.Millis(call.ElapsedMS)).In(th.Muted)
	} else if call.Waiting {
		return widget.Code(th, "")
	}
	return widget.Code(th, widget.Stopwatch(gtx, call.StartedAt)).In(th.Accent)
}

func layoutCall(gtx layout.Context, th *theme.Theme, calls []*view.Call, i int) layout.Dimensions {
	call := calls[i]
	result := outcomeOf(th, call)
	parts := []layout.FlexChild{
		stamp(gtx, th, call.StartedAt),
		layout.Rigid(result.icon.Sized(14, result.ink)),
		layout.Flexed(1, func(gtx layout.Context) layout.Dimensions {
			return widget.Row(gtx, theme.S, layout.Rigid(widget.Text(th, call.Name).Layout),
				layout.Flexed(1, widget.Code(th, widget.Subject(call)).In(th.Muted).Layout))
		}),
	}
	if call.Overlapped && !isNarrow(gtx, th) {
		parts = append(parts, layout.Rigid(widget.Caption(th, "parallel").In(th.Gauges[theme.Violet]).Layout))
	}
	if call.Error != nil || call.Waiting {
		parts = append(parts, layout.Rigid(widget.Caption(th, result.word).In(result.ink).Layout))
	}
	parts = append(parts, widget.Fixed(th.Scaled(44), duration(gtx, th, call).Aligned(text.End).Layout))

	lines := []layout.Widget{func(gtx layout.Context) layout.Dimensions { return widget.Row(gtx, theme.S, parts...) }}
	if !call.Done && len(call.Progress) > 0 {
		lines = append(lines, liveOutput(th, call.Progress[max(len(call.Progress)-liveLines, 0):]))
	}
	dims := widget.Column(gtx, 6, lines...)
	if call.Overlapped {
		markOverlap(gtx, th, dims.Size.Y, i > 0 && together(calls[i-1], call), i+1 < len(calls) && together(call, calls[i+1]))
	}
	return dims
}

// together reports whether a call began before the one listed above it ended.
func together(above, below *view.Call) bool {
	const slackMS = 20 // an end is stamped when it is reported
	return above.Overlapped && below.Overlapped && (!above.Done || below.StartedAt <= above.StartedAt+above.ElapsedMS+slackMS)
}

// markOverlap draws a bar in the margin, joined to those of the rows it ran beside.
func markOverlap(gtx layout.Context, th *theme.Theme, height int, up, down bool) {
	bar := image.Rect(0, 0, gtx.Dp(2), height)
	if up {
		bar.Min.Y -= gtx.Dp(widget.RowPadding)
	}
	if down {
		bar.Max.Y += gtx.Dp(widget.RowPadding)
	}
	defer op.Offset(image.Pt(-gtx.Dp(7), 0)).Push(gtx.Ops).Pop()
	widget.Fill(gtx, bar, 0, th.Gauges[theme.Violet])
	widget.Describe(gtx, image.Pt(bar.Dx(), height), "Overlapped")
}

func liveOutput(th *theme.Theme, lines []string) layout.Widget {
	labels := make([]layout.Widget, len(lines))
	for i, line := range lines {
		labels[i] = widget.Code(th, line).In(th.Muted).Layout
	}
	return func(gtx layout.Context) layout.Dimensions {
		box := widget.Box{Fill: th.Sunken, Radius: theme.XS, Inset: widget.Pad(theme.S, 6)}
		return box.Layout(gtx, func(gtx layout.Context) layout.Dimensions { return widget.Column(gtx, 2, labels...) })
	}
}
