package text

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"noob/proto"
)

func describe(rows []*Row) []string {
	var out []string
	for _, r := range rows {
		out = append(out, fmt.Sprintf("%d %v gap=%v in=%d q=%d joined=%v table=%v %q%q %v",
			r.kind, r.Style, r.Gap, r.indent, r.quote, r.joined, r.table != nil, r.marker, r.Text, r.spans))
	}
	return out
}

func copied(rows []*Row) string {
	d := Document{rows: rows}
	return d.textBetween(position{}, position{len(rows) - 1, len(rows[len(rows)-1].Text)})
}

func streamed(src string, step func() int) (rows []*Row) {
	var s Stream
	for end := 0; end < len(src); {
		end = min(end+step(), len(src))
		keep, more := s.Update(src[:end])
		rows = append(rows[:keep], more...)
	}
	keep, more := s.Finish(src)
	return append(rows[:keep], more...)
}

func wantSameRows(t *testing.T, src string, got, want []*Row) {
	t.Helper()
	g, w := append(describe(got), "end"), append(describe(want), "end")
	for i := range min(len(g), len(w)) {
		if g[i] != w[i] {
			t.Fatalf("row %d of %.600q:\n got %.300s\nwant %.300s", i, src, g[i], w[i])
		}
	}
}

func checkStream(t *testing.T, src string, seed uint64) {
	t.Helper()
	random := rand.New(rand.NewPCG(seed, 1))
	var once Stream
	_, want := once.Finish(src)
	wantSameRows(t, src, streamed(src, func() int { return 1 + random.IntN(4+len(src)/40) }), want)
	if len(src) < maxRow && !once.defines {
		whole, _ := new(Stream).build(src)
		wantSameRows(t, src, want, whole.rows)
	}
	for _, r := range want {
		if !utf8.ValidString(r.Text) || r.Text != proto.Plain(r.Text) || len(r.Text) > maxRow+1 && r.table == nil {
			t.Fatalf("unsafe row %.200q", r.Text)
		}
	}
}

var pieces = []string{
	"\n", "\n", "\n", "\n\n", "\n\n", "word ", "more words", "**bold** ", "*it*", "`code`", "~~no~~", "# ", "## ", "- ", "* ", "1. ", "7) ",
	"  ", "    ", "\t", "> ", "```", "```go\n", "\n```\n", "~~~\n", "---", "===", "| a | b |\n", "|---|--:|\n", "|", "- [x] ", "[ ] ",
	"[l](https://example.org)", "[ref]", "[ref]: https://example.org/r\n", "<div>", "<br>", "&amp;", "\\*", "漢字", "🙂", "\r\n", "\x1b[1m", "\xff",
}

func TestStreamEqualsOneParse(t *testing.T) {
	for seed := range uint64(3000) {
		random := rand.New(rand.NewPCG(seed, 0))
		var src strings.Builder
		for range random.IntN(30) {
			piece := pieces[random.IntN(len(pieces))]
			if seed%100 == 0 && random.IntN(12) == 0 {
				piece = strings.Repeat(piece+"x", 2*window/(len(piece)+1))
			}
			src.WriteString(piece)
		}
		checkStream(t, src.String(), seed)
	}
}

func FuzzStream(f *testing.F) {
	f.Add(sampleAnswer, uint64(1))
	f.Add(strings.Join(pieces, ""), uint64(2))
	f.Fuzz(checkStream)
}

func TestMarkdownReadsAsItsText(t *testing.T) {
	for src, want := range map[string]string{
		"a *b* `c  d` &amp; \\* <b>\nnext":               "a b c  d & * <b> next",
		"1. a\n1. b\n   - [x] c\n   - [ ] d\n\n> q":      "1. a\n2. b\n  - [x] c\n  - [ ] d\n\nq",
		"# T\n```go\nif x {\n\treturn\n}\n```\nend":      "T\n\nif x {\n\treturn\n}\n\nend",
		"| a | b |\n|-|-|\n| 1<br>2 | `x\\|y` |":         "a\tb\n1\n2\tx|y",
		"<script>\nalert(1)\n</script>\n\nbell \a":       "<script> alert(1) </script>\n\nbell ␇",
		"see [it][r]\n\n[r]: https://example.org/r\n\nz": "see it\n\nz",
	} {
		if got := copied(Markdown(src)); got != want {
			t.Errorf("%q:\n got %q\nwant %q", src, got, want)
		}
	}
}

func TestNamesKeepTheirUnderscores(t *testing.T) {
	got := copied(Markdown("See slugify/__version__.py, __name__ and src/_build_/x, _not_ __these two__."))
	if want := "See slugify/__version__.py, __name__ and src/_build_/x, not these two."; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOnlyWebAndMailAddressesBecomeLinks(t *testing.T) {
	var urls []string
	for _, s := range Markdown("[a](file:///etc/passwd) [b](javascript:x) [c](-v) [d](https://example.org) me@example.org [e][r]\n\n[r]: http://r.example")[0].spans {
		urls = append(urls, s.url)
	}
	if want := []string{"https://example.org", "mailto:me@example.org", "http://r.example"}; !slices.Equal(urls, want) {
		t.Errorf("links = %q", urls)
	}
}

func TestHugeBlocksSettleAsTheyGrowAndLoseNothing(t *testing.T) {
	const n = 3000
	for name, c := range map[string]struct{ head, unit, last string }{
		"fence":         {"```go\n", "x := word\n", "x := word"},
		"fence in list": {"1. see\n   ```go\n", "   # word\n", "# word"},
		"line in fence": {"```\n", "word,", ""},
		"paragraph":     {"", "a word\n", "a word"},
		"line":          {"", "word # ", ""},
		"list":          {"", "1. word\n", "3000. word"},
		"table":         {"a|b\n-|-\n", "word|1\n", "word\t1"},
		"quote":         {"", "> word\n", "word"},
	} {
		src := c.head + strings.Repeat(c.unit, n)
		var s Stream
		_, rows := s.Update(src)
		if open := len(src) - s.taken; open > window {
			t.Errorf("%s: %d bytes are still open", name, open)
		}
		text := copied(rows)
		if got := strings.Count(text, "word"); got != n || !strings.HasSuffix(text, "\n"+c.last) && c.last != "" {
			t.Errorf("%s: %d words, ending %q", name, got, text[len(text)-30:])
		}
		if c.last == "" && text != strings.TrimSpace(strings.Repeat(c.unit, n)) {
			t.Errorf("%s: the line does not copy as it was", name)
		}
		checkStream(t, src, 1)
	}
}

func TestColourCarriesAcrossLinesAndChunks(t *testing.T) {
	src := "```go\n" + strings.Repeat("var a = 1\n", 5) + "/*\n" + strings.Repeat("func inside\n", 40) + "*/\nfunc outside() {}\n```\n"
	for _, r := range streamed(src, func() int { return 7 }) {
		want, ok := map[string]Ink{"func inside": inkComment, "func outside() {}": inkKeyword}[r.Text]
		if ok && r.chunk.spansOf(r.line)[0].ink != want {
			t.Fatalf("%q is coloured %v", r.Text, r.chunk.spansOf(r.line))
		}
	}
}

func TestDiffShowsUnchangedLinesAsContext(t *testing.T) {
	same := "1\n2\n3\n4\n5\n6\n7\n8\n9\n"
	edit := &proto.FileEdit{Path: "a.txt", Span: proto.Span{Start: 10, End: 21}, Before: "old\n" + same + "gone", After: "new\n" + same + "a\nb"}
	var got []string
	for _, r := range Diff(edit) {
		got = append(got, fmt.Sprintf("%d%c%s", r.Line(), r.sign, r.Text))
	}
	want := "0-old,10+new,11 1,12 2,13 3,0 ⋯ 3 unchanged lines,17 7,18 8,19 9,0-gone,20+a,21+b"
	if strings.Join(got, ",") != want {
		t.Errorf("diff = %s", strings.Join(got, ","))
	}
	rows := Diff(&proto.FileEdit{Before: "limit := count - 1 // last", After: "limit := count // last"})
	if old := rows[0]; old.Text[old.changed[0]:old.changed[1]] != "- 1 " || rows[1].changed[0] != rows[1].changed[1] {
		t.Errorf("changed bytes: %v and %v", old.changed, rows[1].changed)
	}
	if added, deleted := DiffStat(edit); added != 3 || deleted != 2 {
		t.Errorf("stat = +%d -%d", added, deleted)
	}
}
