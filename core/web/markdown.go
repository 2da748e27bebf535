package web

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/JohannesKaufmann/dom"
	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"golang.org/x/net/html"

	"noob/core/textfile"
	"noob/proto"
)

// These non-characters carry < and > past the converter, which would write them as entities.
const lessThan, greaterThan = "\ufdd0", "\ufdd1"

// toMarkdown returns a page's title and main text, with links made absolute.
func toMarkdown(page string, address *url.URL) (string, error) {
	root, err := html.Parse(strings.NewReader(page))
	if err != nil {
		return "", proto.Fail(proto.KindError, "the page's HTML cannot be read: "+err.Error(), "try another source")
	}
	title := ""
	if node := first(root, "title"); node != nil {
		title = textfile.OneLine(dom.CollectText(node), 200)
	}
	if node := first(root, "base"); node != nil {
		if u, err := address.Parse(dom.GetAttributeOr(node, "href", "")); err == nil {
			address = u
		}
	}
	prune(root, address)
	prose := commonmark.NewCommonmarkPlugin(
		commonmark.WithLinkEmptyContentBehavior(commonmark.LinkBehaviorSkip),
		commonmark.WithLinkEmptyHrefBehavior(commonmark.LinkBehaviorSkip),
		commonmark.WithListEndComment(false),
	)
	tables := table.NewTablePlugin(
		table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal),
		table.WithHeaderPromotion(true),
		table.WithNewlineBehavior(table.NewlineBehaviorPreserve),
	)
	markdown, err := converter.NewConverter(
		converter.WithEscapeMode(converter.EscapeModeDisabled), // a model reads it, and backslashes would get into its code
		converter.WithPlugins(base.NewBasePlugin(), prose, tables),
	).ConvertNode(mainPart(root))
	if err != nil {
		return "", proto.Fail(proto.KindError, "the page cannot be turned into text: "+err.Error(), "try another source")
	}
	text := strings.NewReplacer(lessThan, "<", greaterThan, ">").Replace(string(markdown))
	if title != "" && text != "" && !strings.HasPrefix(text, "# ") {
		text = "# " + title + "\n\n" + text
	}
	return text, nil
}

func first(root *html.Node, tag string) *html.Node {
	return dom.FindFirstNode(root, func(n *html.Node) bool { return n.Type == html.ElementNode && n.Data == tag })
}

// mainPart is what the page marks as its content, unless most of the text is elsewhere.
func mainPart(root *html.Node) *html.Node {
	main := dom.FindFirstNode(root, func(n *html.Node) bool {
		return n.Type == html.ElementNode && (n.Data == "main" || dom.GetAttributeOr(n, "role", "") == "main")
	})
	if main == nil || 4*textLength(main) < textLength(root) {
		return root
	}
	return main
}

func textLength(node *html.Node) (length int) {
	for n := range node.Descendants() {
		if n.Type == html.TextNode {
			length += len(strings.TrimSpace(n.Data))
		}
	}
	return length
}

// prune removes what a reader would not see or skips, and what only costs tokens.
func prune(parent *html.Node, address *url.URL) {
	for _, n := range slices.Collect(parent.ChildNodes()) {
		if n.Type != html.ElementNode {
			n.Data = strings.ReplaceAll(strings.ReplaceAll(n.Data, "<", lessThan), ">", greaterThan)
			continue
		}
		if isClutter(n) {
			parent.RemoveChild(n)
			continue
		}
		if n.Data == "img" {
			n.Type, n.Data, n.DataAtom, n.Attr = html.TextNode, dom.GetAttributeOr(n, "alt", ""), 0, nil
		}
		for i, attribute := range n.Attr {
			switch attribute.Key {
			case "href":
				n.Attr[i].Val = ""
				if u, err := address.Parse(strings.TrimSpace(attribute.Val)); err == nil && strings.HasPrefix(u.Scheme, "http") && !strings.HasPrefix(attribute.Val, "#") {
					n.Attr[i].Val = u.String()
				}
			case "title":
				n.Attr[i].Val = ""
			case "colspan", "rowspan": // each cell spanned is written out
				span, _ := strconv.Atoi(attribute.Val)
				n.Attr[i].Val = strconv.Itoa(min(max(span, 1), 16))
			}
		}
		prune(n, address)
	}
}

func isClutter(n *html.Node) bool {
	switch n.Data {
	case "head", "script", "style", "noscript", "template", "nav", "footer", "svg", "button", "select", "dialog":
		return true
	case "html", "body": // often hidden until a script has run
		return false
	}
	role, style := dom.GetAttributeOr(n, "role", ""), strings.ReplaceAll(dom.GetAttributeOr(n, "style", ""), " ", "")
	hidden, isHidden := dom.GetAttribute(n, "hidden")
	isHidden = (isHidden && hidden != "until-found") || strings.Contains(style, "display:none") || dom.GetAttributeOr(n, "aria-hidden", "") == "true"
	return (isHidden && role != "tabpanel") || role == "navigation" || role == "banner" || role == "contentinfo" || dom.HasClass(n, "headerlink")
}
