package window

import (
	"fmt"
	"image"
	"image/color"
	"slices"

	"gioui.org/layout"
	"gioui.org/op"
	"gioui.org/unit"

	"noob/gui/dock"
	"noob/gui/panel"
	"noob/gui/panel/activity"
	"noob/gui/panel/agents"
	"noob/gui/panel/context"
	"noob/gui/panel/files"
	"noob/gui/panel/output"
	"noob/gui/panel/plan"
	"noob/gui/panel/session"
	"noob/gui/theme"
	"noob/gui/widget"
	"noob/proto/view"
)

const outputID = "output"

func (w *Window) tabs() []dock.Tab {
	conversation := panel.Func(func(gtx layout.Context, th *theme.Theme, s *view.State) layout.Dimensions {
		return w.aboveFoot(gtx, th, theme.L, func(gtx layout.Context) layout.Dimensions {
			switch {
			case w.replaying():
				return widget.Empty(gtx, th, widget.IconClock, "Opening the session…", view.Plural(len(w.client.State.Calls), "call")+" so far")
			case w.tap != nil && len(s.Items) == 0 && !s.Turn.Running:
				return w.tap.Empty(gtx, th)
			case w.tap == nil && w.firstRun.Showing(s):
				return w.firstRun.Layout(gtx, th, s)
			}
			return w.output.Layout(gtx, th, s)
		})
	})
	return []dock.Tab{
		{ID: outputID, Title: "Output", Icon: widget.IconChat, Panel: conversation},
		{ID: "plan", Title: "Plan", Icon: widget.IconPlan, Panel: plan.New()},
		{ID: "agents", Title: "Agents", Icon: widget.IconAgents, Panel: agents.New(w.client, w.openAgent)},
		{ID: "activity", Title: "Activity", Icon: widget.IconActivity, Panel: activity.New(maximiser{w, "activity"})},
		{ID: "files", Title: "Files", Icon: widget.IconFile, Panel: files.New(w.client, maximiser{w, "files"})},
		{ID: "hardware", Title: "Hardware", Icon: widget.IconChip, Panel: w.hardware},
		{ID: "context", Title: "Context", Icon: widget.IconContext, Panel: context.New()},
		{ID: "session", Title: "Session", Icon: widget.IconPlot, Panel: session.New()},
	}
}

// A maximiser lets the panel of one tab fill the window.
type maximiser struct {
	w  *Window
	id string
}

func (m maximiser) Maximised() bool  { return m.w.dock.Maximised() }
func (m maximiser) Maximise(on bool) { m.w.dock.Maximise(m.id, on) }

func (w *Window) newOutput() *output.Panel {
	p := output.New()
	if w.tap == nil {
		p.Yield = w.prompt.Type
	}
	return p
}

// aboveFoot draws body over the prompt and any fault, which a frame shows only once.
func (w *Window) aboveFoot(gtx layout.Context, th *theme.Theme, margin unit.Dp, body layout.Widget) layout.Dimensions {
	if w.footDrawn {
		return body(gtx)
	}
	w.footDrawn = true
	size := gtx.Constraints.Max
	width := max(min(size.X-2*gtx.Dp(margin), gtx.Dp(output.MaxWidth)), 0)
	gtx.Constraints = layout.Constraints{Min: image.Pt(width, 0), Max: image.Pt(width, size.Y)}
	foot, dims := widget.Measure(gtx, func(gtx layout.Context) layout.Dimensions { return w.layoutFoot(gtx, th) })
	top := size.Y - dims.Size.Y - gtx.Dp(min(margin, theme.M))
	widget.Place(gtx, image.Rect(0, 0, size.X, max(top, 0)), body)
	defer op.Offset(image.Pt((size.X-width)/2, top)).Push(gtx.Ops).Pop()
	foot.Add(gtx.Ops)
	return layout.Dimensions{Size: size}
}

// An agentTab shows one sub-agent's own conversation.
type agentTab struct {
	id     string
	agent  *view.Agent
	output *output.Panel
}

func (w *Window) openAgent(agent *view.Agent) {
	i := slices.IndexFunc(w.agents, func(t agentTab) bool { return t.agent == agent })
	if i < 0 {
		// Agent ids start again when a session is resumed, so they cannot name the tab.
		i = len(w.agents)
		w.agents = append(w.agents, agentTab{id: fmt.Sprint("agent tab ", i), agent: agent, output: w.newOutput()})
	}
	t := w.agents[i]
	transcript := panel.Func(func(gtx layout.Context, th *theme.Theme, _ *view.State) layout.Dimensions {
		body := func(gtx layout.Context) layout.Dimensions { return t.output.Layout(gtx, th, agent.View) }
		if w.conversation() != t.output {
			return body(gtx)
		}
		return w.aboveFoot(gtx, th, theme.L, body)
	})
	w.dock.Add(dock.Tab{ID: t.id, Title: agent.ID, Icon: widget.IconAgents, Panel: badged{transcript, agent}}, outputID)
}

// badged is a sub-agent's transcript, whose tab says how it stands.
type badged struct {
	panel.Panel
	agent *view.Agent
}

func (b badged) Badge(th *theme.Theme, s *view.State) (string, color.NRGBA) {
	_, ink, word := agents.Condition(th, s, b.agent)
	return word, ink
}

func (w *Window) closeAgents() {
	for _, t := range w.agents {
		w.dock.Remove(t.id)
	}
	w.agents = nil
}

// promptInDock reports whether a transcript is in sight for the prompt to stand under.
func (w *Window) promptInDock() bool { return w.dock.Visible(outputID) || w.conversation() != w.output }

// conversation is the transcript that the prompt stands under, and that its keys scroll.
func (w *Window) conversation() *output.Panel {
	for _, t := range w.agents {
		if w.dock.Visible(t.id) && !w.dock.Visible(outputID) {
			return t.output
		}
	}
	return w.output
}
