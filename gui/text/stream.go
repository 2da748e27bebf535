package text

import (
	"slices"
	"strings"
	"sync"

	"gioui.org/unit"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	source "github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"noob/gui/theme"
)

// window is the most source that is parsed at once. A longer block is cut in
// parts, at places that depend only on its text.
const window = 6 << 10

// HTML is shown as the text it is, so it has no block parser.
var markdown = sync.OnceValue(func() parser.Parser {
	blocks := slices.DeleteFunc(parser.DefaultBlockParsers(), func(v util.PrioritizedValue) bool {
		return v.Value == parser.NewHTMLBlockParser()
	})
	p := parser.NewParser(
		parser.WithBlockParsers(blocks...),
		parser.WithInlineParsers(append(parser.DefaultInlineParsers(), util.Prioritized(names{}, 450))...), // ahead of emphasis
		parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...),
	)
	return goldmark.New(goldmark.WithParser(p), goldmark.WithExtensions(extension.GFM)).Parser()
})

// Markdown is a whole file of GitHub Markdown, with its paragraphs reflowed.
func Markdown(src string) []*Row {
	_, rows := (&Stream{reflow: true}).Finish(src)
	return rows
}

// A Stream turns Markdown into rows while it grows, parsing again only the
// last block. Line breaks are kept, as in a chat. However the text arrives,
// the rows end up the same.
type Stream struct {
	Gap   unit.Dp // above the first row
	Aside bool    // small and muted, behind a bar

	reflow     bool
	references []parser.Reference
	defines    bool // the source has link reference definitions

	taken   int // source that is settled
	settled int // the rows made of it
	seam    seam
	fence   *fence // the code block that the settled source ends in
}

// A seam says how the unsettled source goes on from the settled.
type seam struct {
	item    bool // it starts with a further item of a list,
	number  int  // which has this number
	midText bool // it starts inside a block,
	midLine bool // and inside a line
	table   *table
	context string // parsed ahead of it, but not shown
}

// Update takes all the source so far. The first keep rows stand, and rows follow them.
func (s *Stream) Update(src string) (keep int, rows []*Row) {
	keep = s.settled
	for {
		var open []*Row
		before, more := len(rows), false
		if s.fence == nil {
			rows, open, more = s.parse(rows, src[s.taken:])
		} else {
			var taken int
			rows, taken, more = s.fence.settle(rows, src[s.taken:])
			if s.taken += taken; more {
				s.fence = nil
			} else {
				open = s.fence.finish(nil, src[s.taken:])
			}
		}
		if s.settled += len(rows) - before; !more {
			return keep, append(rows, open...)
		}
	}
}

// Finish is the last Update. It also resolves links whose address is defined elsewhere in the source.
func (s *Stream) Finish(src string) (keep int, rows []*Row) {
	if keep, rows = s.Update(src); !s.defines {
		return keep, rows
	}
	// Definitions seen while streaming may have been cut short.
	*s = Stream{Gap: s.Gap, Aside: s.Aside, reflow: s.reflow}
	context := parser.NewContext()
	markdown().Parse(source.NewReader([]byte(src[max(len(src)-64*window, 0):])), parser.WithContext(context))
	s.references = context.References()
	return s.Update(src)
}

// A part is a top-level block or list item: what can be settled on its own.
type part struct {
	node  ast.Node
	start int // of its first line
	row   int // its first
	seam  seam
}

// parse settles what it can of one window, and returns the rest of it as open
// rows unless there is more to do.
func (s *Stream) parse(rows []*Row, rest string) (settled, open []*Row, more bool) {
	shown, full := rest, len(rest) > window
	if full {
		if shown = rest[:strings.LastIndexByte(rest[:window], '\n')+1]; shown == "" {
			shown = rest[:cutAt(rest, window-4)]
		}
	}
	src := s.seam.context + shown
	b, parts := s.build(src)
	lastLine := strings.LastIndexByte(src, '\n') + 1 // a block that starts on it may yet turn out otherwise
	for i, p := range slices.Backward(parts) {
		if p.start >= lastLine {
			continue
		}
		if p.node.Kind() == ast.KindFencedCodeBlock && i == len(parts)-1 {
			opener, _, _ := strings.Cut(src[p.start:], "\n")
			s.fence, _ = openFence(b.lastFence.row, opener, leadingSpaces(opener))
			s.advance(p.start+len(opener)+1, seam{})
			return append(rows, b.rows[:p.row+1]...), nil, true
		}
		if p.start > b.skip && (i == 0 || p.start > parts[i-1].start) {
			s.advance(p.start, p.seam)
			// What is open is parsed again in a window of its own, should it outgrow this one.
			return append(rows, b.rows[:p.row]...), b.rows[p.row:], full
		}
	}
	if !full {
		return rows, b.rows, false
	}
	return append(rows, s.cut(b, src, parts)...), nil, true
}

func (s *Stream) advance(to int, next seam) {
	s.taken += to - len(s.seam.context)
	s.seam = next
}

// cut settles a window that one block fills.
func (s *Stream) cut(b *builder, src string, parts []part) []*Row {
	next := seam{midText: !strings.HasSuffix(strings.TrimRight(src, " \t\r"), "\n\n")}
	var last ast.Node
	if len(parts) > 0 {
		p := parts[len(parts)-1]
		for last = p.node; last.LastChild() != nil && last.LastChild().Type() == ast.TypeBlock && last.Kind() != gfm.KindTable; {
			last = last.LastChild()
		}
		next.item, next.number = p.node.Kind() == ast.KindListItem, p.seam.number+1
	}
	switch n := last.(type) {
	case *gfm.Table:
		if n.Parent().Kind() == ast.KindDocument {
			next.table = b.lastTable
			next.context = "x" + strings.Repeat("|x", len(n.Alignments)-1) + "|\n" + strings.Repeat("|-", len(n.Alignments)) + "|\n"
		}
	case *ast.FencedCodeBlock:
		start := strings.LastIndexByte(src[:min(n.Pos(), len(src))], '\n') + 1
		opener, _, _ := strings.Cut(src[start:], "\n")
		lines, indent := n.Lines(), strings.IndexAny(opener, "`~")
		if lines.Len() > 0 && lines.At(lines.Len()-1).Stop == len(src) && indent >= 0 && !strings.Contains(opener[:indent], ">") {
			s.fence, _ = openFence(b.lastFence.row, opener, indent)
			s.fence.slack += indent
			s.advance(len(src), seam{item: next.item, number: next.number})
			return b.rows[:len(b.rows)-1]
		}
	}
	if !strings.HasSuffix(src, "\n") {
		// Behind a word, the rest of the line cannot pass for the start of a block.
		next = seam{midText: true, midLine: true, context: "x "}
		if n := len(b.rows); n > 0 && strings.HasSuffix(src, " ") && b.rows[n-1].chunk == nil {
			b.rows[n-1].Text += " "
		}
	}
	s.advance(len(src), next)
	return b.rows
}

func (s *Stream) build(src string) (*builder, []part) {
	b := &builder{source: []byte(src), skip: len(s.seam.context), soft: "\n"}
	if s.reflow {
		b.soft = " "
	}
	if s.Aside {
		b.next = Row{Style: Style{Face: Small, Ink: Muted}, quote: 1}
	}
	context := parser.NewContext()
	for _, reference := range s.references {
		context.AddReference(reference)
	}
	root := markdown().Parse(source.NewReader(b.source), parser.WithContext(context))
	s.defines = s.defines || len(context.References()) > 0

	var parts []part
	for n := root.FirstChild(); n != nil; n = n.NextSibling() {
		list, ok := n.(*ast.List)
		if !ok {
			parts = append(parts, s.buildBlock(b, src, n))
			continue
		}
		at := seam{number: list.Start}
		if n == root.FirstChild() && s.seam.item {
			at = seam{item: true, number: s.seam.number}
		}
		for item := n.FirstChild(); item != nil; item = item.NextSibling() {
			parts = append(parts, s.begin(b, src, item, at))
			b.item(item, list.IsOrdered(), at.number)
			at = seam{item: true, number: at.number + 1}
		}
	}
	return b, parts
}

func (s *Stream) begin(b *builder, src string, n ast.Node, at seam) part {
	start := strings.LastIndexByte(src[:min(max(n.Pos(), 0), len(src))], '\n') + 1
	switch {
	case s.settled+len(b.rows) == 0:
		b.next.Gap = s.Gap
	case at.item:
		b.next.Gap = theme.XS
	case start == 0 && s.seam.midText:
		b.next.Gap, b.next.joined = 0, s.seam.midLine
	default:
		b.next.Gap = theme.M
	}
	return part{node: n, start: start, row: len(b.rows), seam: at}
}

func (s *Stream) buildBlock(b *builder, src string, node ast.Node) part {
	p := s.begin(b, src, node, seam{})
	switch n := node.(type) {
	case *gfm.Table:
		if p.start == 0 && s.seam.table != nil {
			b.table(n, s.seam.table)
		} else {
			b.table(n, nil)
		}
	case *ast.FencedCodeBlock:
		opener, body, _ := strings.Cut(src[p.start:], "\n")
		f, header := openFence(b.take(), opener, leadingSpaces(opener))
		b.lastFence = f
		rows, taken, closed := f.settle(append(b.rows, header), body)
		if b.rows = rows; !closed {
			b.rows = f.finish(rows, body[taken:])
		}
	default:
		b.block(node)
	}
	return p
}
