package window

import (
	"testing"

	"gioui.org/io/system"
	"gioui.org/layout"

	"noob/gui/theme"
	"noob/gui/uitest"
	"noob/gui/widget"
)

func TestTheTitleBarMovesAndClosesTheWindow(t *testing.T) {
	var bar titleBar
	var asked system.Action
	ui := uitest.New(t, 800, 600, func(gtx layout.Context, th *theme.Theme) {
		asked |= bar.Layout(gtx, th, "shop - NO0B", func(gtx layout.Context, th *theme.Theme) { widget.Text(th, "the body").Layout(gtx) })
	})
	ui.WantTidy()
	moves := func(label string) bool {
		action, _ := ui.Router.ActionAt(layout.FPt(uitest.Center(ui.Find(label))))
		return action == system.ActionMove
	}
	if !moves("shop - NO0B") || moves("the body") || moves("Close the window") {
		t.Error("the title, and only that, should drag the window")
	}
	if ui.Click("Close the window"); asked != system.ActionClose {
		t.Errorf("asked for %v", asked)
	}
}
