package mcp

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"noob/core/lookup"
	"noob/core/textfile"
	"noob/proto"
)

const (
	mostFound   = 8
	mostClosest = 5
)

// A Catalog is what a server offers.
type Catalog struct {
	Server       string
	Instructions string
	Tools        []Tool
}

// find also takes a name with its server's in front, as other agents spell it.
func (c Catalog) find(name string) (Tool, bool) {
	bare := strings.TrimLeft(strings.TrimPrefix(strings.TrimPrefix(name, "mcp__"), c.Server), "._:/")
	for _, spelling := range []string{name, bare} {
		if at := indexByName(c.Tools, spelling, func(t Tool) string { return t.Name }); at >= 0 {
			return c.Tools[at], true
		}
	}
	return Tool{}, false
}

// Has reports whether a name means one of the tools.
func (c Catalog) Has(name string) bool {
	_, ok := c.find(name)
	return ok
}

// Prepare returns the tool's own name and its arguments, mended and checked. Its error is a *Failure that says how to call it.
func (c Catalog) Prepare(name string, args json.RawMessage) (string, json.RawMessage, error) {
	t, ok := c.find(name)
	if !ok {
		return "", nil, &Failure{*proto.Fail(proto.KindNotFound, fmt.Sprintf("%q has no tool %.80q", c.Server, name), "call one of these"), c.Describe(name, "", 1500)}
	}
	checked, err := t.check(args)
	if err != nil {
		misfit := proto.Fail(proto.KindInvalidArgument, "the args do not fit the tool, so it was not called", "call it again as described here")
		return "", nil, &Failure{*misfit, textfile.OneLine(err.Error(), 400) + "\n" + t.details(3<<10)}
	}
	return t.Name, json.RawMessage(compact(checked)), nil
}

// Describe tells a model of the tools in at most limit bytes. A query that names a tool gets all about it,
// and other words get the tools that they fit. Where the tools are too many to explain, those that fit the task are.
func (c Catalog) Describe(query, task string, limit int) string {
	if t, ok := c.find(query); ok {
		return t.details(limit)
	}
	if found := explain(c.search(query, mostFound), limit); found != "" {
		return strings.TrimSpace(found)
	}
	text := ""
	if c.Instructions != "" && strings.TrimSpace(query) == "" {
		text = textfile.Head(strings.TrimSpace(c.Instructions), limit/6) + "\n\n"
	}
	if all := explainAll(c.Tools, limit-len(text)); all != "" || len(c.Tools) == 0 {
		return strings.TrimSpace(text + all)
	}
	if closest := explain(c.search(task, mostClosest), (limit-len(text))/2); closest != "" {
		text += "Closest to the task:\n" + closest + "\n"
	}
	return textfile.Head(text+survey(c.Tools, limit-len(text)), limit)
}

func (c Catalog) search(words string, most int) []Tool {
	found := lookup.Best(c.Tools, words, func(t Tool) (string, string) { return t.Name, t.Description })
	return found[:min(len(found), most)]
}

// lines has one for each tool, or is empty if they do not fit.
func lines(tools []Tool, limit int, line func(Tool) string) string {
	var text strings.Builder
	for _, t := range tools {
		if text.WriteString(strings.TrimSpace(line(t)) + "\n"); text.Len() > limit {
			return ""
		}
	}
	return text.String()
}

// explainAll says as much of each tool as lets all of them fit.
func explainAll(tools []Tool, limit int) string {
	for _, length := range []int{240, 120, 60} {
		if text := lines(tools, limit, func(t Tool) string { return t.signature(true) + " " + textfile.OneLine(t.Description, length) }); text != "" {
			return text
		}
	}
	return ""
}

// explain leaves out the last tools until the rest fit.
func explain(tools []Tool, limit int) (text string) {
	for ; text == "" && len(tools) > 0; tools = tools[:len(tools)-1] {
		text = explainAll(tools, limit)
	}
	return text
}

// survey names the tools or, where even that takes too much, gives the words to search them by.
func survey(tools []Tool, limit int) string {
	const named, worded = "All the tools:\n", "Too many to list. Search by these words of their names:\n"
	for _, line := range []func(Tool) string{func(t Tool) string { return t.signature(false) }, func(t Tool) string { return textfile.OneLine(t.Name, 128) }} {
		if text := lines(tools, limit-len(named), line); text != "" {
			return named + strings.TrimSpace(text)
		}
	}
	uses := map[string]int{}
	for _, t := range tools {
		for _, word := range lookup.Words(textfile.Head(t.Name, 128)) {
			uses[word]++
		}
	}
	words := slices.Sorted(maps.Keys(uses))
	slices.SortStableFunc(words, func(a, b string) int { return uses[b] - uses[a] })
	text := worded
	for _, word := range words {
		singular, isPlural := strings.CutSuffix(word, "s")
		if (!isPlural || uses[singular] == 0) && len(text)+len(word) < limit {
			text += word + " "
		}
	}
	return strings.TrimSpace(text)
}
