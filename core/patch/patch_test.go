package patch

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

var replacements = []struct{ name, text, old, updated, want string }{
	{"exact", "a\nb\nc", "b", "B", "a\nB\nc"},
	{"CRLF", "a\r\nb\r\nc\r\n", "a\nb\n", "a\nx\ny\n", "a\r\nx\r\ny\r\nc\r\n"},
	{"a new line in CRLF", "a\r\nb\r\n", "a", "a\nx", "a\r\nx\r\nb\r\n"},
	{"from a line's ending", "a\r\nb\r\n", "\nb", "", "a\r\n"},
	{"CRLF from the model", "a\nb\n", "a\r\nb", "a\r\nc", "a\nc\n"},
	{"mixed endings", "a\r\nb\nc\r\nd\n", "a\nb\nc\nd", "a\nb\nC\nd", "a\r\nb\nC\r\nd\n"},
	{"trailing space in the file", "a  \nb\t\nc \n", "a\nb\nc", "a\nB\nc", "a  \nB\nc \n"},
	{"trailing space in old", "foobar\nfoo\n", "foo ", "x", "foobar\nx\n"},
	{"typography", "say “hi” — now… ok\n", `"hi" - now...`, "bye", "say bye ok\n"},
	{"shifted", "def f():\n    if a:\n        b()\n", "if a:\n    b()", "if a:\n    if z:\n        b()", "def f():\n    if a:\n        if z:\n            b()\n"},
	{"spaces for tabs", "{\n\tif a {\n\t\tb()\n\t}\n}\n", "    if a {\n        b()\n    }", "    if a {\n        for {\n            b()\n        }\n    }", "{\n\tif a {\n\t\tfor {\n\t\t\tb()\n\t\t}\n\t}\n}\n"},
	{"one line, spaces for tabs", "\t\tx()\n", "    x()", "    if y {\n      x()\n    }", "\t\tif y {\n\t\t\tx()\n\t\t}\n"},
	{"too deep", "a:\n  b\n  c\n", "    b\n    c\n", "    b\n  d\n", "a:\n  b\nd\n"},
	{"from inside a line", "\tx := f(a,\n\t\tb)\n", "f(a,\n  b)", "g(a,\n  c)", "\tx := g(a,\n\t\tc)\n"},
	{"exact wins", "a \na\nb\n", "a\nb", "x", "a \nx\n"},
}

func TestReplace(t *testing.T) {
	for _, c := range replacements {
		if got, err := Replace(c.text, c.old, c.updated, false); err != nil || got.Text != c.want {
			t.Errorf("%s: %q, %v; want %q", c.name, got.Text, err, c.want)
		}
	}
	if got, _ := Replace("aaa\r\na", "a", "b\n", true); got.Text != "b\r\nb\r\nb\r\n\r\nb\r\n" || got.Count != 4 {
		t.Errorf("all: %+v", got)
	}
}

func TestReplaceRefusesToGuess(t *testing.T) {
	for _, c := range []struct {
		text, old string
		all       bool
		lines     string
	}{
		{"x\ny\nx\n", "x", false, "[1 3]"},
		{"aaa", "aa", false, "[1 1]"},
		{"a \nb\na\t\nb\n", "a\nb", false, "[1 3]"},
		{"  a\n  b\n\ta\n\tb\n", "a\nb", true, "[1 3]"},
	} {
		var ambiguous *AmbiguousError
		if _, err := Replace(c.text, c.old, "z", c.all); !errors.As(err, &ambiguous) || fmt.Sprint(ambiguous.Lines) != c.lines {
			t.Errorf("%q in %q: %+v", c.old, c.text, err)
		}
	}
	for text, old := range map[string]string{"if a:\n    b\nc\n": "if a:\nb\nc", "wait…\n": "t.", "x = foo\n": "  foo", "a\n\nb\n": " \t"} {
		if got, err := Replace(text, old, "z", false); !errors.Is(err, ErrNoMatch) {
			t.Errorf("%q in %q: %q, %v", old, text, got.Text, err)
		}
	}
}

func TestEditsLeaveOtherBytesAlone(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 7))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	for range 5000 {
		var lines, quoted []string
		for i := range 2 + random.IntN(8) {
			body := fmt.Sprintf("%s<%d>%s", pick("", "\t", "  "), i, pick("", "é", "\xff", "’"))
			lines, quoted = append(lines, body+pick("", " ")+pick("\n", "\r\n")), append(quoted, strings.ReplaceAll(body, "’", "'")+"\n")
		}
		from := random.IntN(len(lines))
		to := from + 1 + random.IntN(len(lines)-from)
		changed := from + random.IntN(to-from)
		updated := slices.Clone(quoted)
		updated[changed] = "new\n"
		got, err := Replace(strings.Join(lines, ""), strings.Join(quoted[from:to], ""), strings.Join(updated[from:to], ""), false)
		head, tail := strings.Join(lines[:changed], ""), strings.Join(lines[changed+1:], "")
		if err != nil || (got.Text != head+"new\n"+tail && got.Text != head+"new\r\n"+tail) {
			t.Fatalf("line %d of %q: %q, %v", changed, lines, got.Text, err)
		}
	}
}

func TestRewriteKeepsConventions(t *testing.T) {
	for _, c := range [][3]string{
		{"", "a\r\nb", "a\r\nb"},
		{"a\r\nb\r\n", "x\ny\n", "x\r\ny\r\n"},
		{"a\nb\n", "x\r\n", "x\n"},
		{"a\r\nb\nc\r\n", "b\nnew\na\n", "b\nnew\r\na\r\n"},
		{"a\r\nb", "a\nc\n", "a\r\nc"},
	} {
		if got := Rewrite(c[0], c[1]); got != c[2] {
			t.Errorf("%q over %q: %q", c[1], c[0], got)
		}
	}
}

func TestChanged(t *testing.T) {
	long := strings.Repeat("a line\n", 9000)
	for texts, want := range map[[2]string]string{
		{"a\nb\nc\n", "a\nB\nB\nc\n"}:              `2-3 "b" "B\nB"`,
		{"a\r\nb\r\n", "a\r\n"}:                    `2-1 "b" ""`,
		{long + "a\n" + long, long + "b\n" + long}: `9001-9001 "a" "b"`,
		{"", "x\n"}:               `1-1 "" "x"`,
		{"a\n\nb\n", "a\nx\nb\n"}: `1-2 "a\n" "a\nx"`,
	} {
		if e := Changed(texts[0], texts[1]); fmt.Sprintf("%d-%d %q %q", e.Span.Start, e.Span.End, e.Before, e.After) != want {
			t.Errorf("%q: %+v", texts, e)
		}
	}
}

func TestNearest(t *testing.T) {
	text := "package a\n\nfunc one() {\n}\n\nfunc total(items []int) int {\n\treturn sum(items)\n}\n\nfunc last() {}\n"
	if first, lines := Nearest(text, "func total(xs []int) int {\n\treturn sum(xs)\n}"); first != 5 || len(lines) != 5 || !strings.Contains(lines[1], "total") {
		t.Errorf("%d %q", first, lines)
	}
	if _, lines := Nearest(text, "zzzz qqqq"); lines != nil {
		t.Errorf("%q", lines)
	}
}

func FuzzReplace(f *testing.F) {
	for _, c := range replacements {
		f.Add(c.text, c.old, c.updated)
	}
	f.Fuzz(func(t *testing.T, text, old, updated string) {
		Nearest(text, old)
		got, err := Replace(text, old, updated, false)
		plain := !strings.Contains(text+old+updated, "\r") && old != "" && strings.Index(text, old) == strings.LastIndex(text, old) && strings.Contains(text, old)
		if plain && (err != nil || got.Text != strings.Replace(text, old, updated, 1)) {
			t.Fatalf("%q, %v", got.Text, err)
		}
		if same, err := Replace(text, old, old, false); err == nil && same.Level == Exact && strings.Contains(old, "\n") && same.Text != text {
			t.Fatalf("replacing text by itself gave %q", same.Text)
		}
	})
}
