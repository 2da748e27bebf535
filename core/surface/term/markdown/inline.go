package markdown

import (
	"strings"
	"sync"
	"unicode"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/parser"
	gtext "github.com/yuin/goldmark/v2/text"
	"github.com/yuin/goldmark/v2/util"

	"noob/core/surface/term/ink"
	"noob/proto/view"
)

// inlines knows no HTML, so Vec<T> stays as it is.
var inlines = sync.OnceValue(func() parser.Parser {
	return parser.New(
		parser.WithDefaultParsers(false),
		parser.WithBlockParsers(util.Prioritized(parser.NewParagraphParser(), 1)),
		parser.WithInlineParsers(
			util.Prioritized(parser.NewCodeSpanParser(), 1), util.Prioritized(parser.NewLinkParser(), 2),
			util.Prioritized(parser.NewAutoLinkParser(), 3), util.Prioritized[parser.InlineParser](names{}, 4),
			util.Prioritized(parser.NewEmphasisParser(), 5)))
})

// names keeps the underscores of __init__.py and the like.
type names struct{}

func (names) Trigger() []byte { return []byte{'_'} }

func (names) Parse(_ ast.Node, block gtext.Reader, _ parser.Context) ast.Node {
	line, _ := block.PeekLine()
	size := view.NameAt(block.PrecedingCharacter(), line)
	if size == 0 {
		return nil
	}
	block.Advance(size)
	return ast.NewText(gtext.NewSingleLineValueFromString(string(line[:size]), gtext.NewDecoder()))
}

// markup holds the characters that can change how the text after them is shown.
const markup = "*_`[<\\&"

func inline(text string, style ink.Style) ink.Line {
	if text = strings.TrimSpace(text); !strings.ContainsAny(text, markup) {
		return style.Of(text)
	}
	source := []byte(text)
	return spans(inlines().Parse(source), source, style)
}

// mayOpen reports whether rendered text still has a character that later text could make into markup.
func mayOpen(row ink.Line) bool {
	for i := range row {
		inWord := false
		for _, r := range row[i : i+1].String() {
			if strings.ContainsRune("*`[<", r) || r == '_' && !inWord {
				return true
			}
			inWord = r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r)
		}
	}
	return false
}

func spans(parent ast.Node, source []byte, style ink.Style) (line ink.Line) {
	labelled := func(n ast.Node, address string) ink.Line {
		label := spans(n, source, style|ink.Underline)
		if label.String() == address || address == "" {
			return label
		}
		return ink.Join(label, ink.Dim.Of(" ("+address+")"))
	}
	for child := range parent.Children() {
		var part ink.Line
		switch n := child.(type) {
		case *ast.Text:
			part = style.Of(n.Value.Value(source))
		case *ast.CodeSpan:
			part = style.In(ink.Accent).Of(n.Value.Value(source))
		case *ast.Emphasis:
			part = spans(n, source, style|ink.Italic)
		case *ast.Strong:
			part = spans(n, source, style|ink.Bold)
		case *ast.AutoLink:
			part = (style | ink.Underline).Of(n.Label.Value(source))
		case *ast.Link:
			part = labelled(n, n.Destination.Value(source))
		case *ast.Image:
			part = labelled(n, n.Destination.Value(source))
		default:
			part = spans(n, source, style)
		}
		line = append(line, part...)
	}
	return line
}
