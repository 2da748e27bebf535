package settings

import (
	"fmt"
	"image"
	"image/color"
	"math"

	"gioui.org/io/pointer"
	"gioui.org/io/semantic"
	"gioui.org/layout"
	"gioui.org/op"
	giotext "gioui.org/text"

	"noob/gui/conf"
	"noob/gui/theme"
	"noob/gui/widget"
	"noob/proto/view"
)

// Appearance is the page for the window's own settings.
type Appearance struct {
	// CanFade is whether the desktop can show a translucent window.
	CanFade bool

	conf   *conf.Conf
	errs   map[string]error // by the key that was refused
	page   widget.Page
	themes keyed[widget.Button]
	steps  keyed[[2]widget.Button]
	colors keyed[input]
}

func (p *Appearance) show() { p.conf.Reload() }

func (p *Appearance) set(key string, changes map[string]string) bool {
	p.errs[key] = p.conf.Set(changes)
	return p.errs[key] == nil
}

func (p *Appearance) saveColor(key string) {
	field := p.colors.of(key)
	field.Bad = !p.set(key, map[string]string{key: field.take()})
}

func (p *Appearance) leave() {
	for key, field := range p.colors {
		if field.dirty() {
			p.saveColor(key)
		}
	}
}

func (p *Appearance) escape() (undone bool) {
	for _, field := range p.colors {
		if field.dirty() || field.Bad {
			field.put("") // the next frame gives it the saved colour
			undone = true
		}
	}
	return undone
}

// Layout implements panel.Panel.
func (p *Appearance) Layout(gtx layout.Context, th *theme.Theme, _ *view.State) layout.Dimensions {
	before := p.conf.Revision()
	number := func(n float32) string { return fmt.Sprintf("%.3g", n) }
	percent := func(n float32) string { return fmt.Sprintf("%.0f%%", n) }
	fading := "The text fades with the window."
	if !p.CanFade {
		fading = "This needs an X11 desktop with a compositor."
	}
	size := func(key, name, about string, now float32) layout.Widget {
		return labelled(th, name, about, p.stepper(gtx, th, key, name, stepping{now, 1, conf.MinFontSize, conf.MaxFontSize, number}), complaint(th, p.errs[key]))
	}
	sections := []layout.Widget{
		problems(th, p.conf.Problems),
		section(th, "Theme", append([]layout.Widget{p.layoutThemes(gtx, th)}, p.layoutColors(gtx, th)...)),
		section(th, "Text", []layout.Widget{
			size(conf.FontSize, "Conversation", "Ctrl and + or − change both sizes, anywhere.", float32(th.TextSize)),
			size(conf.PaneFontSize, "Panels", "Tabs, lists and buttons.", float32(th.UISize())),
			labelled(th, "Prompt rows", "It grows from there as you type.",
				p.stepper(gtx, th, conf.PromptRows, "Prompt rows", stepping{float32(th.PromptRows), 1, 1, conf.MaxPromptRows, number}), complaint(th, p.errs[conf.PromptRows])),
		}),
		section(th, "Window", []layout.Widget{labelled(th, "Opacity", fading, widget.DisabledIf(!p.CanFade,
			p.stepper(gtx, th, conf.Opacity, "Opacity", stepping{100 * p.conf.WindowOpacity(), 5, 100 * conf.MinOpacity, 100, percent})), complaint(th, p.errs[conf.Opacity]))}),
		remark(th, "Saved in "+p.conf.Path()),
	}
	if p.conf.Revision() != before {
		gtx.Execute(op.InvalidateCmd{})
	}
	return scroll(gtx, th, &p.page, sections...)
}

type stepping struct {
	now, by, least, most float32
	write                func(float32) string
}

func (p *Appearance) stepper(gtx layout.Context, th *theme.Theme, key, name string, s stepping) layout.Widget {
	buttons := p.steps.of(key)
	for i, by := range []float32{-s.by, s.by} {
		if buttons[i].Clicked(gtx) {
			p.set(key, map[string]string{key: s.write(min(max(float32(math.Round(float64(s.now+by))), s.least), s.most))})
		}
	}
	return widget.Line(
		layout.Rigid(widget.DisabledIf(s.now <= s.least, buttons[0].Icon(th, widget.IconMinus, name+" down").As(widget.Normal).Layout)),
		widget.Fixed(th.Scaled(40), widget.Text(th, s.write(s.now)).Mono().Aligned(giotext.Middle).Layout),
		layout.Rigid(widget.DisabledIf(s.now >= s.most, buttons[1].Icon(th, widget.IconPlus, name+" up").As(widget.Normal).Layout)))
}

func (p *Appearance) layoutThemes(gtx layout.Context, th *theme.Theme) layout.Widget {
	custom, _ := p.conf.CustomPalette()
	var tiles []layout.Widget
	for _, palette := range append(theme.Palettes(), custom) {
		button := p.themes.of(palette.Name)
		if button.Clicked(gtx) {
			p.set(conf.Theme, p.conf.ThemeChanges(palette.Name))
		}
		tiles = append(tiles, func(gtx layout.Context) layout.Dimensions {
			return button.Layout(gtx, func(gtx layout.Context) layout.Dimensions { return themeTile(gtx, th, &palette, button) })
		})
	}
	return widget.Stack(theme.S, func(gtx layout.Context) layout.Dimensions { return widget.Grid(gtx, th.Scaled(88), tiles...) }, complaint(th, p.errs[conf.Theme]))
}

// themeTile is a window in miniature, over the theme's name.
func themeTile(gtx layout.Context, th *theme.Theme, p *theme.Palette, button *widget.Button) layout.Dimensions {
	chosen := p.Name == th.Name
	semantic.Button.Add(gtx.Ops)
	semantic.SelectedOp(chosen).Add(gtx.Ops)
	pointer.CursorPointer.Add(gtx.Ops)
	edge, name := th.Track, widget.Caption(th, widget.Sentence(p.Name)).Aligned(giotext.Middle)
	switch {
	case gtx.Focused(&button.Clickable):
		edge = th.Text
	case chosen:
		edge = th.Accent
	case button.Hovered():
		edge = th.Muted
	}
	if chosen {
		name = name.In(th.Text).Bold()
	}
	return widget.Column(gtx, 6, func(gtx layout.Context) layout.Dimensions {
		area := image.Rect(0, 0, gtx.Constraints.Max.X, gtx.Dp(64))
		widget.Fill(gtx, area, theme.PanelRadius, edge)
		widget.Fill(gtx, area.Inset(gtx.Dp(2)), theme.Radius, p.Window)
		pane := area.Inset(gtx.Dp(7))
		widget.Fill(gtx, pane, theme.XS, p.Surface)
		pane = pane.Inset(gtx.Dp(7))
		for i, line := range []struct {
			ink   color.NRGBA
			tenth int
		}{{p.Accent, 4}, {p.Text, 10}, {p.Muted, 7}, {p.Good, 3}} {
			bar := image.Rect(0, 0, pane.Dx()*line.tenth/10, gtx.Dp(theme.XS))
			widget.Fill(gtx, bar.Add(pane.Min.Add(image.Pt(0, i*gtx.Dp(10)+gtx.Dp(1)))), 2, line.ink)
		}
		return layout.Dimensions{Size: area.Max}
	}, name.Layout)
}

// layoutColors gives the rows of the custom theme, while it is in use.
func (p *Appearance) layoutColors(gtx layout.Context, th *theme.Theme) []layout.Widget {
	if th.Name != conf.Custom {
		return nil
	}
	palette, _ := p.conf.CustomPalette()
	var cells, notes []layout.Widget
	for _, key := range conf.MainColors {
		field, ink := p.colors.of(key), conf.Color(palette, key)
		if field.Name = "Colour of " + key; field.finished(gtx) {
			p.saveColor(key)
		} else if !field.dirty() && !field.Bad {
			field.put(conf.Hex(ink))
		}
		if contrast := theme.Contrast(ink, palette.Surface); key != "panel" && contrast < theme.Legible {
			notes = append(notes, widget.Caption(th, fmt.Sprintf("%s is hard to read on the panel: its contrast is %.1f, and %.1f is legible.", widget.Sentence(key), contrast, theme.Legible)).In(th.Warn).Wrap(2).Layout)
		}
		if field.Bad {
			notes = append([]layout.Widget{complaint(th, p.errs[key])}, notes...)
		}
		swatch := func(gtx layout.Context) layout.Dimensions {
			area := image.Rect(0, 0, gtx.Dp(theme.M), gtx.Dp(theme.M))
			widget.Fill(gtx, area, 3, ink)
			widget.Outline(gtx, area, 3, th.Disabled())
			return layout.Dimensions{Size: area.Max}
		}
		cells = append(cells, widget.Stack(theme.XS, widget.Line(layout.Rigid(swatch), layout.Rigid(widget.Caption(th, widget.Sentence(key)).Layout)),
			func(gtx layout.Context) layout.Dimensions { return field.Layout(gtx, th, "", "#rrggbb") }))
	}
	cells = append(cells, widget.Blank) // evens out the rows
	grid := func(gtx layout.Context) layout.Dimensions { return widget.Grid(gtx, th.Scaled(110), cells...) }
	return []layout.Widget{widget.Stack(theme.S, append([]layout.Widget{grid}, notes...)...)}
}
