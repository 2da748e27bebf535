package settings

import (
	"cmp"
	"slices"
	"strings"

	"gioui.org/layout"

	"noob/gui/theme"
	"noob/gui/widget"
	"noob/proto"
	"noob/proto/view"
)

// maxModels is how many of a server's models are listed before it takes a filter.
const maxModels = 8

type agentPage struct {
	form
	servers answer[proto.Servers]
	test    answer[proto.Findings]
	use     deed

	page              widget.Page
	filter            widget.Field
	models            keyed[widget.Button]
	look, check, call widget.Button
}

func (p *agentPage) show() {
	p.saved = func(setting proto.Setting) {
		if setting.Group == proto.GroupEndpoint {
			p.refresh()
		}
	}
	p.form.show()
	p.refresh()
}

func (p *agentPage) refresh() {
	if !p.test.waiting { // what it found was about another endpoint
		p.test.value, p.test.err = proto.Findings{}, nil
	}
	p.servers.ask(p.core, &proto.ModelList{})
}

func (p *agentPage) Layout(gtx layout.Context, th *theme.Theme, _ *view.State) layout.Dimensions {
	p.update(gtx)
	p.filter.Changed(gtx)
	if p.look.Clicked(gtx) {
		p.leave()
		p.refresh()
	}
	if check, call := p.check.Clicked(gtx), p.call.Clicked(gtx); check || call {
		p.leave()
		p.test.value = proto.Findings{}
		p.test.ask(p.core, &proto.ModelTest{Call: call})
	}
	endpoint := p.group(th, func(group string) bool { return group == proto.GroupEndpoint })
	if endpoint != nil {
		endpoint = append(endpoint, p.layoutTest(th))
	}
	return scroll(gtx, th, &p.page, p.trouble(th), section(th, "Endpoint", endpoint), p.layoutServers(gtx, th),
		p.section(th, "Model", proto.GroupModel), p.section(th, "Sub-agents", proto.GroupAgents), p.footer(th))
}

func (p *agentPage) layoutTest(th *theme.Theme) layout.Widget {
	about := "A tool call takes one real request."
	if p.test.waiting {
		about = "Testing…"
	}
	buttons := widget.Line(layout.Rigid(p.call.Text(th, "Try a tool call").Layout), layout.Rigid(p.check.Text(th, "Test").As(widget.Primary).Layout))
	below := []layout.Widget{complaint(th, p.test.err)}
	for _, f := range p.test.value.Findings {
		icon := widget.IconDone.In(th.Good)
		switch f.Verdict {
		case proto.VerdictWarn:
			icon = widget.IconAlert.In(th.Warn)
		case proto.VerdictFail:
			icon = widget.IconFailed.In(th.Bad)
		}
		below = append(below, func(gtx layout.Context) layout.Dimensions {
			return layout.Flex{Gap: gtx.Dp(theme.S)}.Layout(gtx, layout.Rigid(icon),
				widget.Fixed(th.Scaled(80), widget.Caption(th, widget.Sentence(f.Subject)).In(th.Text).Layout), layout.Flexed(1, widget.Caption(th, f.Text).Wrap(6).Layout))
		})
	}
	return labelled(th, "Connection", about, widget.DisabledIf(p.test.waiting, buttons), below...)
}

func (p *agentPage) layoutServers(gtx layout.Context, th *theme.Theme) layout.Widget {
	servers := p.servers.value.Servers
	rows := []layout.Widget{complaint(th, p.servers.err, p.use.err)}
	wanted := ""
	if slices.ContainsFunc(servers, func(s proto.Server) bool { return len(s.Models) > maxModels }) {
		wanted = strings.ToLower(strings.TrimSpace(p.filter.Text()))
		rows = append(rows, func(gtx layout.Context) layout.Dimensions {
			return p.filter.Layout(gtx, th, widget.IconSearch, "Filter the models")
		})
	}
	for _, server := range servers {
		rows = append(rows, p.layoutServer(gtx, th, server, wanted))
	}
	if len(servers) == 0 && p.servers.waiting {
		rows = append(rows, remark(th, "Looking…"))
	} else if len(servers) == 0 {
		rows = append(rows, remark(th, "No server was found. Start one, give its address above, or type /model start in the prompt to run a model."))
	}
	look := p.look.Text(th, "Look again").With(widget.IconRetry).As(widget.Quiet).Compact()
	return section(th, "Servers and models", rows, layout.Rigid(widget.DisabledIf(p.servers.waiting, look.Layout)))
}

func (p *agentPage) layoutServer(gtx layout.Context, th *theme.Theme, server proto.Server, wanted string) layout.Widget {
	heading := []layout.FlexChild{layout.Flexed(1, widget.Annotated(th, widget.Text(th, cmp.Or(server.Kind, "Server")), server.URL))}
	if server.InUse {
		heading = append(heading, layout.Rigid(widget.Chip(th, "endpoint", th.Accent)))
	}
	lines := []layout.Widget{widget.Line(heading...)}
	if server.Problem != "" {
		lines = append(lines, widget.Caption(th, widget.Sentence(server.Problem)).In(th.Warn).Wrap(4).Layout)
	}
	var models []proto.ServedModel
	for _, m := range server.Models {
		if m.InUse && len(models) >= maxModels {
			models = slices.Insert(models, 0, m)
		} else if m.InUse || strings.Contains(strings.ToLower(m.ID), wanted) {
			models = append(models, m)
		}
	}
	for _, m := range models[:min(len(models), maxModels)] {
		button := p.models.of(server.URL + " " + m.ID)
		if button.Clicked(gtx) {
			p.use.ask(p.core, &proto.ModelUse{URL: server.URL, Model: m.ID}, p.show)
		}
		lines = append(lines, layoutModel(th, m, widget.DisabledIf(p.use.waiting, button.Text(th, "Use").Compact().Layout)))
	}
	if more := len(models) - maxModels; more > 0 {
		lines = append(lines, remark(th, "and "+view.Count(more)+" more"))
	}
	return widget.Stack(6, lines...)
}

func layoutModel(th *theme.Theme, m proto.ServedModel, use layout.Widget) layout.Widget {
	var facts []string
	if m.Window > 0 {
		facts = append(facts, view.Short(m.Window)+" tokens")
	}
	if m.Vision {
		facts = append(facts, "sees images")
	}
	if m.NoTools {
		facts = append(facts, "no tool support")
	}
	icon := widget.IconSpark.Sized(14, th.Muted)
	if m.InUse {
		icon, use = widget.IconCheck.Sized(14, th.Good), widget.Caption(th, "in use").In(th.Good).Layout
	}
	line := widget.Line(layout.Rigid(icon), layout.Flexed(1, widget.Annotated(th, widget.Code(th, m.ID), strings.Join(facts, " · "))), layout.Rigid(use))
	return func(gtx layout.Context) layout.Dimensions {
		gtx.Constraints.Min.Y = gtx.Dp(th.Scaled(22))
		return line(gtx)
	}
}
