package settings

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"gioui.org/layout"

	"noob/gui/panel"
	"noob/gui/theme"
	"noob/gui/widget"
	"noob/proto"
	"noob/proto/view"
)

// An input is a field whose text is saved on Enter, or when the focus leaves it.
type input struct {
	widget.Field
	settled string // the text that it was given, or that was last taken from it
}

func (in *input) put(text string) {
	if in.settled, in.Bad = text, false; in.Text() != text {
		in.SetText(text) // a long value shows its start
	}
}

func (in *input) dirty() bool { return in.Text() != in.settled }

func (in *input) take() string {
	in.settled = in.Text()
	return in.settled
}

// finished handles input, and reports that there is text to take.
func (in *input) finished(gtx layout.Context) bool {
	_, submitted := in.Changed(gtx)
	return submitted && in.Bad || in.dirty() && (submitted || !gtx.Focused(&in.Editor))
}

// A form is the core's settings, a row for each.
type form struct {
	core panel.Core
	list answer[proto.Settings]
	rows keyed[row]
	// saved, if set, is told of each change that the core took.
	saved func(proto.Setting)
	// refused is told of each value that the core would not take.
	refused func()
}

type row struct {
	setting proto.Setting
	input   input
	choices widget.Segments
	toggle  widget.Button
	reset   widget.Button
	change  deed
	ticked  bool // the last change was this row's, and was saved
}

// shown is the text that a field has while nobody types in it.
func (r *row) shown() string {
	if r.setting.Secret || r.setting.Source == "default" {
		return ""
	}
	return r.setting.Value
}

func (f *form) show() {
	f.list.ask(f.core, &proto.ConfigList{}, func() {
		for _, setting := range f.list.value.Settings {
			r := f.rows.of(setting.Name)
			if r.setting, r.input.Name = setting, setting.Label+" value"; !r.input.dirty() && !r.input.Bad && !r.change.waiting {
				r.input.put(r.shown())
			}
			if setting.Secret {
				r.input.Mask = '•'
			}
		}
	})
}

// save sets a value, or with none goes back to the default.
func (f *form) save(r *row, value string) {
	var cmd proto.Command = &proto.ConfigSet{Key: r.setting.Name, Value: value}
	if strings.TrimSpace(value) == "" {
		cmd = &proto.ConfigUnset{Key: r.setting.Name}
	}
	for _, other := range f.rows {
		other.ticked = false
	}
	r.change.ask(f.core, cmd, func() {
		if r.input.Bad = r.change.err != nil; r.input.Bad {
			if _, answered := errors.AsType[*proto.Failure](r.change.err); answered {
				f.refused()
			}
			return
		}
		r.ticked = true
		if f.show(); f.saved != nil {
			f.saved(r.setting)
		}
	})
}

func (f *form) leave() {
	for _, r := range f.rows {
		if r.ticked = false; r.input.dirty() && (r.input.Len() > 0 || !r.setting.Secret) {
			f.save(r, r.input.take())
		}
	}
}

func (f *form) escape() (undone bool) {
	for _, r := range f.rows {
		if r.input.dirty() || r.input.Bad {
			r.input.put(r.shown())
			r.change.err, undone = nil, true
		}
	}
	return undone
}

func (r *row) options() []string {
	if r.setting.Default == "" {
		return append([]string{""}, r.setting.Choices...)
	}
	return r.setting.Choices
}

func (r *row) isSwitch() bool { return slices.Equal(r.options(), []string{"on", "off"}) }

// chosen is the value in force, in the spelling of the choices.
func (r *row) chosen() string {
	value := strings.ToLower(r.setting.Value)
	return cmp.Or(map[string]string{"1": "on", "true": "on", "yes": "on", "0": "off", "false": "off", "no": "off"}[value], value)
}

func (f *form) update(gtx layout.Context) {
	for _, r := range f.rows {
		if i, clicked := r.choices.Clicked(gtx); clicked {
			f.save(r, r.options()[i])
		}
		switch {
		case r.toggle.Clicked(gtx):
			f.save(r, map[bool]string{true: "off", false: "on"}[r.chosen() == "on"])
		case r.reset.Clicked(gtx):
			r.input.put(r.shown())
			f.save(r, "")
		case !r.input.finished(gtx):
		case r.setting.Secret && r.input.Len() == 0: // an emptied field must not cost the saved key
			r.input.put("")
			r.change.err = nil
		default:
			f.save(r, r.input.take())
		}
	}
}

// group is the rows of some groups of settings.
func (f *form) group(th *theme.Theme, in func(group string) bool) (rows []layout.Widget) {
	for _, setting := range f.list.value.Settings {
		if in(setting.Group) {
			rows = append(rows, f.rows.of(setting.Name).layout(th))
		}
	}
	return rows
}

func (f *form) section(th *theme.Theme, title, group string) layout.Widget {
	return section(th, title, f.group(th, func(g string) bool { return g == group }))
}

// trouble is whatever is wrong with the settings as a whole, or nil.
func (f *form) trouble(th *theme.Theme) layout.Widget {
	if f.list.err != nil {
		return complaint(th, f.list.err)
	}
	return problems(th, f.list.value.Problems)
}

func (f *form) footer(th *theme.Theme) layout.Widget {
	if !f.list.arrived {
		return nil
	}
	return remark(th, "Saved in "+f.list.value.File)
}

func (r *row) layout(th *theme.Theme) layout.Widget {
	s := r.setting
	fixedBy := map[string]string{
		"flag": "a flag of the agent", "environment": s.Key + " in the agent's environment", "project": "this project's .noob/settings.env",
	}[s.Source]
	var control layout.Widget
	switch options := r.options(); {
	case r.isSwitch():
		control = r.toggle.Switch(th, "Switch "+s.Label, r.chosen() == "on")
	case s.Choices != nil:
		labels := make([]string, len(options))
		for i, option := range options {
			labels[i] = widget.Sentence(cmp.Or(option, "default"))
		}
		control = func(gtx layout.Context) layout.Dimensions {
			return r.choices.Layout(gtx, th, labels, slices.Index(options, r.chosen()))
		}
	default:
		control = r.layoutField(th)
	}
	var fixed layout.Widget
	if fixedBy != "" {
		fixed = widget.Caption(th, "Set by "+fixedBy+". Change it there.").In(th.Warn).Wrap(2).Layout
	}
	return labelled(th, s.Label, s.About, widget.DisabledIf(fixedBy != "", control), fixed, complaint(th, r.change.err))
}

func (r *row) layoutField(th *theme.Theme) layout.Widget {
	hint, icon := r.setting.Default, widget.Icon("")
	if r.setting.Secret && r.setting.Value != "" {
		hint, icon = "set; type another to replace it", widget.IconKey
	}
	if r.ticked && !r.input.dirty() {
		icon = widget.IconCheck
	}
	parts := []layout.FlexChild{layout.Flexed(1, func(gtx layout.Context) layout.Dimensions { return r.input.Layout(gtx, th, icon, hint) })}
	if r.setting.Source == "file" {
		parts = append(parts, layout.Rigid(r.reset.Icon(th, widget.IconClose, "Reset "+r.setting.Label).Layout))
	}
	return func(gtx layout.Context) layout.Dimensions {
		return widget.Row(gtx, 0, widget.Fixed(th.Scaled(controlWidth), func(gtx layout.Context) layout.Dimensions { return widget.Row(gtx, 2, parts...) }))
	}
}

// An advancedPage has the settings that no other page shows, those of a newer core too.
type advancedPage struct {
	form
	page widget.Page
}

func (p *advancedPage) Layout(gtx layout.Context, th *theme.Theme, _ *view.State) layout.Dimensions {
	p.update(gtx)
	elsewhere := []string{proto.GroupEndpoint, proto.GroupModel, proto.GroupAgents, proto.GroupSandbox, proto.GroupNetwork, proto.GroupSpending}
	rows := p.group(th, func(group string) bool { return !slices.Contains(elsewhere, group) })
	return scroll(gtx, th, &p.page, p.trouble(th), p.section(th, "Spending", proto.GroupSpending), section(th, "Other settings", rows), p.footer(th))
}
