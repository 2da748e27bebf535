package settings

import (
	"cmp"
	"slices"
	"strings"

	"gioui.org/layout"

	"noob/gui/panel"
	"noob/gui/text"
	"noob/gui/theme"
	"noob/gui/widget"
	"noob/proto"
	"noob/proto/view"
)

// fewSkills are listed without a filter.
const fewSkills = 8

type skillsPage struct {
	core      panel.Core
	list      answer[proto.Skills]
	body      answer[proto.Output]
	installed answer[proto.Output]
	change    answer[proto.Output]
	shown     []proto.Skill // those that pass the filter
	reading   proto.Skill   // the one in document
	news      string        // what the core said of the last change

	source, filter  widget.Field
	install, toggle widget.Button
	remove          confirm
	rows            widget.Choices
	document        text.Document
}

func (p *skillsPage) show() { p.changed("") }

func (p *skillsPage) changed(news string) {
	if p.news = news; p.change.err != nil {
		p.news = ""
	}
	known := map[string]bool{}
	for _, skill := range p.list.value.Skills {
		known[skill.Name] = true
	}
	p.list.ask(p.core, &proto.SkillCatalog{}, func() {
		skills := p.list.value.Skills
		slices.SortStableFunc(skills, func(a, b proto.Skill) int { return cmp.Compare(a.Name, b.Name) }) // or switching one would move it
		// The cursor goes to a new skill, or else stays with its own.
		name := p.reading.Name
		added := slices.IndexFunc(skills, func(s proto.Skill) bool { return !known[s.Name] })
		if added >= 0 {
			name = skills[added].Name
		}
		if added >= 0 || len(skills) <= fewSkills {
			p.filter.Replace("")
		}
		p.reading = proto.Skill{}
		p.refilter(name)
	})
}

// refilter puts the cursor on the skill of this name, if it passes.
func (p *skillsPage) refilter(name string) {
	words := widget.WordsOf(p.filter.Text())
	p.shown = slices.DeleteFunc(slices.Clone(p.list.value.Skills), func(s proto.Skill) bool { return !words.In(s.Name + "\n" + s.Description) })
	if at := slices.IndexFunc(p.shown, func(s proto.Skill) bool { return s.Name == name }); at >= 0 {
		p.rows.Cursor = at
	}
	p.rows.Reveal(p.rows.Cursor)
}

func (p *skillsPage) update(gtx layout.Context) {
	edited, submitted := p.source.Changed(gtx)
	if edited && p.source.Bad {
		p.source.Bad, p.installed.err = false, nil
	}
	if source := strings.TrimSpace(p.source.Text()); (p.install.Clicked(gtx) || submitted) && source != "" && !p.installed.waiting {
		p.installed.ask(p.core, &proto.SkillAdd{Source: source, Own: true}, func() {
			if p.source.Bad = p.installed.err != nil; !p.source.Bad {
				p.source.Replace("")
				p.changed(p.installed.value.Text)
			}
		})
	}
	if edited, _ := p.filter.Changed(gtx); edited {
		p.rows.Cursor = 0
		p.refilter("")
	}
	skills := p.shown
	at, _ := p.rows.Update(gtx, len(skills))
	if len(skills) == 0 {
		return
	}
	if skill := skills[at]; skill != p.reading {
		p.reading, p.remove.asking = skill, false
		p.body.ask(p.core, &proto.SkillRead{Name: skill.Name}, func() {
			if p.document.Reset(nil); p.body.err == nil {
				p.document.Reset(text.Markdown(p.body.value.Text))
			}
		})
	}
	if p.toggle.Clicked(gtx) {
		p.change.ask(p.core, &proto.SkillSwitch{Name: p.reading.Name, On: p.reading.Off}, func() { p.changed(p.change.value.Text) })
	}
	if p.remove.confirmed(gtx) {
		p.change.ask(p.core, &proto.SkillRemove{Name: p.reading.Name}, func() { p.changed(p.change.value.Text) })
	}
}

func (p *skillsPage) Layout(gtx layout.Context, th *theme.Theme, _ *view.State) layout.Dimensions {
	p.update(gtx)
	verb := "Install"
	if p.installed.waiting {
		verb = "Installing…"
	}
	source := func(gtx layout.Context) layout.Dimensions {
		return p.source.Layout(gtx, th, widget.IconPlus, "A git address, owner/name, or a folder with a SKILL.md")
	}
	install := widget.DisabledIf(p.installed.waiting || p.source.Len() == 0, p.install.Text(th, verb).As(widget.Primary).Layout)
	head := widget.Stack(theme.S, widget.Ends(source, install), complaint(th, p.installed.err, p.change.err, p.list.err),
		remark(th, widget.Sentence(p.news)), problems(th, p.list.value.Problems))
	return widget.Headed(gtx, th, widget.Padded(theme.L, theme.M, head), func(gtx layout.Context) layout.Dimensions {
		if !p.list.arrived {
			return widget.Blank(gtx)
		} else if len(p.list.value.Skills) == 0 {
			return widget.Empty(gtx, th, widget.IconSpark, "No skills", "One that you install here is offered in every project.")
		}
		p.rows.Marked, p.document.Margin = true, theme.L
		return beside(gtx, th, func(gtx layout.Context) layout.Dimensions { return p.layoutList(gtx, th) },
			func(gtx layout.Context) layout.Dimensions { return p.layoutSkill(gtx, th) })
	})
}

func (p *skillsPage) layoutList(gtx layout.Context, th *theme.Theme) layout.Dimensions {
	list := func(gtx layout.Context) layout.Dimensions {
		return p.rows.Layout(gtx, th, len(p.shown), func(gtx layout.Context, i int) layout.Dimensions {
			return widget.Column(gtx, 2, named(th, p.shown[i].Name, p.shown[i].Off), widget.Caption(th, p.shown[i].Description).Wrap(2).Layout)
		})
	}
	count := len(p.list.value.Skills)
	if count <= fewSkills {
		return list(gtx)
	}
	return widget.Noted(gtx, func(gtx layout.Context) layout.Dimensions {
		return p.filter.Layout(gtx, th, widget.IconSearch, "Filter "+view.Plural(count, "skill"))
	}, list)
}

// named is the name of something that can be switched off.
func named(th *theme.Theme, name string, off bool) layout.Widget {
	if !off {
		return widget.Text(th, name).Layout
	}
	return widget.Line(layout.Rigid(widget.Text(th, name).In(th.Muted).Layout), layout.Rigid(widget.Chip(th, "off", th.Warn)))
}

func (p *skillsPage) layoutSkill(gtx layout.Context, th *theme.Theme) layout.Dimensions {
	if len(p.shown) == 0 {
		return widget.Empty(gtx, th, widget.IconSearch, "No skill matches", "The filter looks at the name and the description.")
	}
	skill := p.reading
	bar := []layout.FlexChild{layout.Rigid(p.toggle.Switch(th, "Switch "+skill.Name, !skill.Off)), layout.Flexed(1, widget.Text(th, skill.Name).Bold().Layout)}
	if skill.Path != "" {
		bar = append(bar, layout.Rigid(p.remove.layout(th, "Remove", "Delete it")))
	}
	head := widget.Stack(theme.XS, widget.DisabledIf(p.change.waiting, widget.Line(bar...)),
		remark(th, cmp.Or(skill.Path, widget.Sentence(skill.Origin))), complaint(th, p.body.err))
	return widget.Headed(gtx, th, widget.Padded(theme.L, theme.S, head), func(gtx layout.Context) layout.Dimensions { return p.document.Layout(gtx, th) })
}
