package markdown

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"noob/core/surface/term/ink"
)

func render(width int, pieces ...string) (rows []ink.Line) {
	var s Stream
	for _, piece := range pieces {
		rows = append(rows, s.Write(piece, width)...)
		s.Open(width)
	}
	return append(rows, s.Close(width)...)
}

func text(rows []ink.Line) string {
	var lines []string
	for _, row := range rows {
		lines = append(lines, strings.TrimRight(row.String(), " "))
	}
	return strings.Join(lines, "\n")
}

const wide = "| Name | 説明 | n |\n|:--|--|--:|\n| `a\\|b` | 日本語 🚀 | 1 |\n| c | some longer words here | 200 |\n"

var cases = []struct {
	width        int
	source, want string
}{
	{40, "# Title\ntext with **bold**, `a_b` and Vec<T>\n\n\n## Next", "Title\ntext with bold, a_b and Vec<T>\n\nNext"},
	{20, "- one two three four five\n    - nested\n10. ten\n- [x] done", "• one two three four\n  five\n    • nested\n10. ten\n[x] done"},
	{20, "> quoted words that go on\n---\n    __init__", "│ quoted words that\n│ go on\n────────────────────\n    __init__"},
	{20, "[docs](https://example.org/a/long/address) &#27;[2J \x1b[H", "docs\n(https://example.org/a/long/address)\n␛[2J ␛[H"},
	{20, "1. run\r\n   ```sh\r\n   ls **/*\r\n\r\n   ```\r\nafter", "1. run\n   ─── sh\n   ls **/*\n\n   ───\nafter"},
	{20, "1. ```sh\n   ls *\n   ```\n*after*", "1.\n   ─── sh\n   ls *\n   ───\nafter"},
	{20, "````\n```\n# not a heading", "───\n```\n# not a heading\n───"},
	{10, "日本語の文章です。次の文", "日本語の文\n章です。次\nの文"},
	{20, "{\n  \"__a__\": \"\\\\*b*\"\n}\n*c*", "{\n  \"__a__\": \"\\\\*b*\"\n}\nc"},
	{99, "a/__version__.py, **__name__**, _x_.go, b/_y_ and _z_/; _it_. __two words__, _a b_", "a/__version__.py, __name__, _x_.go, b/_y_ and _z_/; it. two words, a b"},
	{20, "a | b\nplain", "a | b\nplain"},
	{40, "a|b\n-|-\n`x | y`|z\n`|`", "a     │ b\n──────┼──\nx | y │ z\n`     │ `"},
	{40, wide, "Name │ 説明                   │   n\n─────┼────────────────────────┼────\na|b  │ 日本語 🚀              │   1\nc    │ some longer words here │ 200"},
	{25, wide, "Name │ 説明         │   n\n─────┼──────────────┼────\na|b  │ 日本語 🚀    │   1\n─────┼──────────────┼────\nc    │ some longer  │ 200\n     │ words here   │"},
	{18, wide, "Name: a|b\n説明: 日本語 🚀\nn: 1\n───\nName: c\n説明: some longer\n  words here\nn: 200"},
}

func TestRendering(t *testing.T) {
	for _, c := range cases {
		if got := text(render(c.width, c.source)); got != c.want {
			t.Errorf("%q at %d columns:\n%s\nwant:\n%s", c.source, c.width, got, c.want)
		}
	}
}

func TestHowTextArrivesChangesNothing(t *testing.T) {
	document := "- " + strings.Repeat("plain words and 漢字 ", 20) + "**bold that goes on for more than two rows " + strings.Repeat("and on ", 20) +
		"to here** " + strings.Repeat("more [a b c](d) words ", 200) + "\n```go\n/* a\nb */ x := `c\nd`\n```\n"
	for _, c := range slices.Backward(cases[7:]) {
		document += c.source + "\n\n"
	}
	random, theme := rand.New(rand.NewPCG(3, 4)), ink.NewTheme([]string{"TERM=xterm-256color"})
	for range 4 {
		var pieces []string
		for piece := range slices.Chunk([]rune(document), 3+random.IntN(60)) {
			pieces = append(pieces, string(piece))
		}
		width := 20 + random.IntN(100)
		got, want := render(width, pieces...), render(width, document)
		for i := range max(len(got), len(want)) {
			if i >= min(len(got), len(want)) || theme.Paint(got[i]) != theme.Paint(want[i]) {
				t.Fatalf("at %d columns, from row %d:\n%.200s\nwant:\n%.200s", width, i, text(got[i:]), text(want[i:]))
			}
		}
	}
}

func TestMarkupThatClosesLateOrNotAtAll(t *testing.T) {
	theme := ink.NewTheme([]string{"TERM=xterm-256color"})
	paint := func(pieces ...string) (all string) {
		for _, row := range render(10, pieces...) {
			all += theme.Paint(row) + "\n"
		}
		return all
	}
	for _, opener := range []string{"*", "**", "_", "(_", "`a`__", "`", "[", "<", "snake_"} {
		for _, closer := range []string{"*", ".**a", "_)", "_case", "__", "```", "](b)", ">"} {
			source := "so " + opener + "one 漢字 two three four five six" + closer + " end"
			if got, want := paint(strings.Split(source, "")...), paint(source); got != want {
				t.Errorf("%q streams as:\n%s\nand whole is:\n%s", source, got, want)
			}
		}
	}
}

func TestLittleOfALongParagraphStaysOpen(t *testing.T) {
	var s Stream
	for range 1000 {
		if s.Write("word ", 40); len(s.Open(40)) > openRows+1 {
			t.Fatalf("open:\n%s", text(s.Open(40)))
		}
	}
}

func FuzzStream(f *testing.F) {
	for _, c := range cases {
		f.Add(c.source, uint8(c.width), uint8(7))
	}
	f.Fuzz(func(t *testing.T, source string, width, cut uint8) {
		at := min(int(cut), len(source))
		for _, row := range ink.Chop(render(int(width)+1, source[:at], source[at:]), 2) {
			if strings.ContainsFunc(row.String(), func(r rune) bool { return r < ' ' || 0x7f <= r && r < 0xa0 }) {
				t.Errorf("a control character in %q", row)
			}
		}
	})
}
