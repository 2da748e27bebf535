package text

import (
	"bufio"
	"bytes"
	"html"
	"strings"

	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	markup "github.com/yuin/goldmark/renderer/html"
	source "github.com/yuin/goldmark/text"

	"noob/proto"
	"noob/proto/view"
)

// An inliner flattens a block's inline nodes to text and spans.
type inliner struct {
	source []byte
	skip   int    // source before this is not shown
	soft   string // what a soft line break becomes
	text   strings.Builder
	spans  []span
}

func (in *inliner) write(s string, style span) {
	style.start = int32(in.text.Len())
	in.text.WriteString(strings.ReplaceAll(proto.Plain(s), "\t", " "))
	if style.end = int32(in.text.Len()); style.end > style.start && (style.mark != 0 || style.ink != 0) {
		in.spans = appendSpan(in.spans, style)
	}
}

func (in *inliner) children(parent ast.Node, style span) {
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		in.node(n, style)
	}
}

func (in *inliner) node(node ast.Node, style span) {
	switch n := node.(type) {
	case *ast.Text:
		in.textNode(n, style)
	case *ast.String:
		in.write(string(n.Value), style)
	case *ast.CodeSpan:
		style.mark |= literal
	case *ast.Emphasis:
		style.mark |= [...]mark{1: italic, 2: bold}[n.Level]
	case *gfm.Strikethrough:
		style.mark |= struck
	case *ast.Link:
		style = linked(style, unescape(n.Destination))
	case *ast.Image: // never fetched: its description links to it
		if style = linked(style, unescape(n.Destination)); !n.HasChildren() {
			in.write("image", style)
		}
	case *ast.AutoLink:
		url := string(n.URL(in.source))
		if n.AutoLinkType == ast.AutoLinkEmail && !strings.HasPrefix(url, "mailto:") {
			url = "mailto:" + url
		}
		in.write(string(n.Label(in.source)), linked(style, url))
	case *ast.RawHTML:
		tag := string(n.Segments.Value(in.source))
		if strings.EqualFold(strings.Trim(tag, "</ >"), "br") {
			tag = "\n"
		}
		in.write(tag, style)
	}
	in.children(node, style)
}

func (in *inliner) textNode(n *ast.Text, style span) {
	value := in.source[min(max(n.Segment.Start, in.skip), n.Segment.Stop):n.Segment.Stop]
	if style.mark&literal != 0 {
		in.write(strings.ReplaceAll(string(value), "\n", " "), style)
	} else {
		in.write(unescape(value), style)
	}
	if n.HardLineBreak() {
		in.write("\n", span{})
	} else if n.SoftLineBreak() {
		in.write(in.soft, style)
	}
}

// linked leaves text as it is when its address is not one that may be opened.
func linked(style span, url string) span {
	if openable(url) {
		style.ink, style.url = Accent, url
	}
	return style
}

// unescape resolves backslashes and entities, which goldmark does only on the way to HTML.
func unescape(value []byte) string {
	if !bytes.ContainsAny(value, `\&`) {
		return string(value)
	}
	var out strings.Builder
	w := bufio.NewWriterSize(&out, 64)
	markup.DefaultWriter.Write(w, value)
	_ = w.Flush() // a Builder does not fail
	return html.UnescapeString(out.String())
}

// names keeps the underscores of __init__.py and the like.
type names struct{}

func (names) Trigger() []byte { return []byte{'_'} }

func (names) Parse(_ ast.Node, block source.Reader, _ parser.Context) ast.Node {
	line, segment := block.PeekLine()
	size := view.NameAt(block.PrecendingCharacter(), line)
	if size == 0 {
		return nil
	}
	block.Advance(size)
	return ast.NewTextSegment(segment.WithStop(segment.Start + size))
}
