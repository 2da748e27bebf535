package theme

import (
	"image/color"
	"math"
)

// Legible is the least contrast that text may have.
const Legible = 4.5

// Contrast is the ratio that WCAG 2 defines, from 1 to 21.
func Contrast(a, b color.NRGBA) float64 {
	return max(luminance(a), luminance(b)) / min(luminance(a), luminance(b))
}

// IsDark reports whether text of this colour belongs on a light background.
func IsDark(c color.NRGBA) bool { return 2*int(c.R)+7*int(c.G)+int(c.B) < 10*0x68 }

func luminance(c color.NRGBA) float64 {
	linear := func(v uint8) float64 {
		s := float64(v) / 255
		if s <= 0.04045 {
			return s / 12.92
		}
		return math.Pow((s+0.055)/1.055, 2.4)
	}
	return 0.2126*linear(c.R) + 0.7152*linear(c.G) + 0.0722*linear(c.B) + 0.05
}

func (p Palette) tinted(name string, surface, text, muted, accent color.NRGBA) Palette {
	p.Name, p.Text, p.Muted, p.Accent, p.Gauges[Blue] = name, text, muted, accent, accent
	p.Syntax.Comment, p.Syntax.Operator, p.Syntax.Function = muted, Mix(muted, text, 0.3), accent
	return p.On(surface)
}

// On returns the palette for panels of another colour. The other backgrounds
// follow, and each foreground moves as little as it must to stay legible.
func (p Palette) On(surface color.NRGBA) Palette {
	black, white := rgb(0), rgb(0xffffff)
	ink, shade := white, float32(0.4)
	if Contrast(surface, black) > Contrast(surface, white) {
		ink, shade = black, 0.06
	}
	foregrounds := []*color.NRGBA{
		&p.Text, &p.Muted, &p.Accent, &p.Good, &p.Warn, &p.Bad, &p.Syntax.Keyword, &p.Syntax.String, &p.Syntax.Number,
		&p.Syntax.Comment, &p.Syntax.Function, &p.Syntax.Type, &p.Syntax.Operator,
	}
	for i := range p.Gauges {
		foregrounds = append(foregrounds, &p.Gauges[i])
	}
	clearOf := func(backgrounds ...color.NRGBA) {
		for _, c := range foregrounds {
			for _, background := range backgrounds {
				for from, share := *c, float32(0.02); share <= 1 && Contrast(*c, background) < Legible; share += 0.02 {
					*c = Mix(from, ink, share)
				}
			}
		}
	}
	clearOf(surface) // they tint the backgrounds
	p.Surface, p.Window, p.Sunken = surface, Mix(surface, black, shade), Mix(surface, black, shade/2)
	p.Raised, p.Hover = Mix(surface, p.Text, 0.045), Mix(surface, p.Text, 0.08)
	p.Border, p.Track = Mix(surface, p.Text, 0.09), Mix(surface, p.Text, 0.15)
	p.Selection, p.Match = Mix(surface, p.Accent, 0.16), Mix(surface, p.Warn, 0.18)
	p.Added, p.Deleted, p.OnAccent = Mix(surface, p.Good, 0.11), Mix(surface, p.Bad, 0.14), p.Window
	clearOf(p.Window, p.Sunken, p.Raised, p.Hover, p.Selection, p.Match, p.Added, p.Deleted)
	return p
}
