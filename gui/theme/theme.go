// Package theme holds the window's colours, spacing and type.
//
// Everything that draws reads its Theme on every frame, so changing Palette or
// TextSize takes effect on the next one. A cache of shaped or coloured text
// keeps the Look it was made with and starts again when that differs.
package theme

import (
	"fmt"
	"sync"

	"gioui.org/font"
	"gioui.org/font/opentype"
	"gioui.org/text"
	"gioui.org/unit"
	typeface "github.com/go-text/typesetting/font"

	"noob/assets/fonts"
)

// The spacing scale.
const (
	XS unit.Dp = 4
	S  unit.Dp = 8
	M  unit.Dp = 12
	L  unit.Dp = 16
	XL unit.Dp = 24
)

// Corner radii.
const (
	Radius      unit.Dp = 6 // controls, rows and cards
	PanelRadius unit.Dp = 8
)

// The sizes of text until the user picks others.
const (
	DefaultTextSize unit.Sp = 14
	DefaultPaneSize unit.Sp = 13
)

// The bundled families go by names of their own, or an installed copy would win.
// Naming the emoji family is what makes the fallback choose its colour glyphs.
const (
	bundled                 = "Bundled "
	sansFaces font.Typeface = bundled + "Inter, emoji"
	monoFaces font.Typeface = bundled + "JetBrains Mono, emoji"
)

// The fonts. Set Style to font.Italic on a copy for italics.
var (
	Sans     = font.Font{Typeface: sansFaces}
	SansBold = font.Font{Typeface: sansFaces, Weight: font.SemiBold}
	Mono     = font.Font{Typeface: monoFaces}
	MonoBold = font.Font{Typeface: monoFaces, Weight: font.Bold}
)

// A Look is all that a user can change of a Theme. It is comparable.
type Look struct {
	Palette
	TextSize   unit.Sp // of prose, and of the code in it
	PaneSize   unit.Sp // of rows and controls; the other sizes follow it
	PromptRows int     // the least that the prompt shows
}

// A Theme belongs to one window's goroutine, as its Shaper does.
type Theme struct {
	Look
	Shaper *text.Shaper
}

// New returns the dark theme in the bundled fonts alone, which draw alike everywhere.
func New() *Theme {
	return &Theme{
		Look:   Look{Palette: Dark, TextSize: DefaultTextSize, PaneSize: DefaultPaneSize},
		Shaper: text.NewShaper(text.NoSystemFonts(), text.WithCollection(collection())),
	}
}

// FullShaper falls back to the system's fonts for what the bundled ones lack, such
// as CJK and emoji. It can take seconds, when it has to index them first.
func FullShaper() *text.Shaper { return text.NewShaper(text.WithCollection(collection())) }

var collection = sync.OnceValue(func() []font.FontFace {
	var all []font.FontFace
	for _, data := range [][]byte{
		fonts.Inter, fonts.InterItalic, fonts.InterSemiBold, fonts.InterSemiBoldItalic,
		fonts.Mono, fonts.MonoItalic, fonts.MonoBold,
	} {
		faces, err := opentype.ParseCollection(data)
		if err != nil {
			panic(fmt.Sprintf("a bundled font is damaged: %v", err))
		}
		if faces[0].Font.Typeface == "JetBrains Mono" {
			// Its ligatures would disguise what a command or a diff really says.
			faces[0].Face.Face().GSUB = typeface.GSUB{}
		}
		faces[0].Font.Typeface = bundled + faces[0].Font.Typeface
		all = append(all, faces[0])
	}
	return all
})

// UISize is for rows, tabs, buttons and menus.
func (l *Look) UISize() unit.Sp { return l.PaneSize }

// SmallSize is for captions and secondary figures.
func (l *Look) SmallSize() unit.Sp { return l.scaled(12) }

// CodeSize is for monospace text beside prose.
func (l *Look) CodeSize() unit.Sp { return l.TextSize * DefaultPaneSize / DefaultTextSize }

// TitleSize is for headings.
func (l *Look) TitleSize() unit.Sp { return l.scaled(16) }

// FigureSize is for the one number that a gauge is about.
func (l *Look) FigureSize() unit.Sp { return l.scaled(20) }

// Scaled grows a length that has to hold a row or a control, given for the default size.
func (l *Look) Scaled(length unit.Dp) unit.Dp { return unit.Dp(l.scaled(unit.Sp(length))) }

// WithProse grows a length that has to hold prose, given for the default size.
func (l *Look) WithProse(length unit.Dp) unit.Dp {
	return length * unit.Dp(l.TextSize/DefaultTextSize)
}

func (l *Look) scaled(size unit.Sp) unit.Sp { return size * l.UISize() / DefaultPaneSize }
