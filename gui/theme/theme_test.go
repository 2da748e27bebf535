package theme

import (
	"fmt"
	"image/color"
	"math"
	"reflect"
	"testing"

	"gioui.org/text"
)

func TestEveryForegroundIsLegibleOnEveryBackground(t *testing.T) {
	if got := Contrast(rgb(0), rgb(0xffffff)); math.Abs(got-21) > 0.01 {
		t.Fatalf("black on white = %.2f, want 21", got)
	}
	for _, p := range Palettes() {
		backgrounds := map[string]color.NRGBA{
			"Window": p.Window, "Surface": p.Surface, "Raised": p.Raised, "Sunken": p.Sunken, "Hover": p.Hover,
			"Selection": p.Selection, "Match": p.Match, "Added": p.Added, "Deleted": p.Deleted,
			"OnAccent": p.OnAccent, // contrast is symmetric
		}
		foregrounds := map[string]color.NRGBA{
			"Text": p.Text, "Muted": p.Muted, "Accent": p.Accent, "Good": p.Good, "Warn": p.Warn, "Bad": p.Bad,
		}
		for field, value := range reflect.ValueOf(p.Syntax).Fields() {
			foregrounds[field.Name] = value.Interface().(color.NRGBA)
		}
		for i, c := range p.Gauges {
			foregrounds[fmt.Sprint("gauge ", i)] = c
		}
		for bgName, bg := range backgrounds {
			for fgName, fg := range foregrounds {
				if got := Contrast(fg, bg); got < 4.5 || fg.A != 0xff || bg.A != 0xff {
					t.Errorf("%s: %s on %s = %.2f, want opaque colours at 4.5 or more", p.Name, fgName, bgName, got)
				}
			}
		}
	}
}

func TestBundledFontsAnswerToTheirNames(t *testing.T) {
	found := map[string]int{}
	for _, face := range collection() {
		found[string(face.Font.Typeface)]++
	}
	if want := map[string]int{bundled + "Inter": 4, bundled + "JetBrains Mono": 3}; !reflect.DeepEqual(found, want) {
		t.Errorf("faces = %v, want %v", found, want)
	}
}

func TestSizesFollowThePaneSize(t *testing.T) {
	look := Look{TextSize: DefaultTextSize, PaneSize: 2 * DefaultPaneSize}
	if look.SmallSize() != 24 || look.CodeSize() != 13 || look.Scaled(28) != 56 {
		t.Errorf("at twice the size, SmallSize = %v and Scaled(28) = %v", look.SmallSize(), look.Scaled(28))
	}
}

func TestMonospaceHasNoLigatures(t *testing.T) {
	for _, th := range []*Theme{{Shaper: FullShaper()}, New()} {
		glyphs := func(s string) (ids []text.GlyphID) {
			th.Shaper.LayoutString(text.Parameters{Font: Mono, PxPerEm: 13 << 6, MaxWidth: 1000}, s)
			for g, ok := th.Shaper.NextGlyph(); ok; g, ok = th.Shaper.NextGlyph() {
				ids = append(ids, g.ID)
			}
			return ids
		}
		if joined, apart := glyphs("!="), append(glyphs("!"), glyphs("=")...); !reflect.DeepEqual(joined, apart) {
			t.Errorf("!= is drawn as %v, its characters as %v", joined, apart)
		}
	}
}
