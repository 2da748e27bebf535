package tool

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"unicode/utf8"

	"noob/core/search"
	"noob/core/textfile"
)

var grepTool = &tool{
	name:        "grep",
	description: "Search file contents by regex.",
	params:      []param{{"pattern", text, true}, {"path", text, false}, {"glob", text, false}, {"ignore_case", boolean, false}},
	readOnly:    true,
	brief:       "pattern",
	run:         grep,
}

const (
	maxMatches    = 100
	maxGrepBytes  = 16 << 10
	maxWalkedSize = 8 << 20
)

func grep(ctx context.Context, s *Set, c *Call) (Result, error) {
	expr := c.args.text("pattern")
	r, matched, err := s.grepFor(ctx, expr, c)
	if meant, how := otherReading(expr); !matched && meant != expr {
		if second, matched, _ := s.grepFor(ctx, meant, c); matched {
			second.Text += "\n[" + how + "]"
			return second, nil
		}
	}
	return r, err
}

// otherReading is what a model may have meant by a pattern that found nothing.
func otherReading(expr string) (meant, how string) {
	switch {
	case strings.Contains(expr, `\|`):
		return strings.ReplaceAll(expr, `\|`, "|"), `\| was read as |`
	case strings.ContainsAny(expr, "([") && !strings.ContainsAny(expr, `\|^$?`):
		return regexp.QuoteMeta(expr), "the pattern was read as plain text"
	}
	return expr, ""
}

func (s *Set) grepFor(ctx context.Context, expr string, c *Call) (r Result, matched bool, err error) {
	pattern, err := search.Compile(expr, c.args.boolean("ignore_case"))
	if err != nil {
		return r, false, invalid(err.Error(), `put \ before ( [ { * + ? to match them; there is no lookaround`)
	}
	g := &search.Grep{Pattern: pattern, Limit: s.limit(maxMatches), MaxSize: maxWalkedSize}
	top, found, err := s.search(ctx, g, c.args)
	if err != nil {
		return r, false, err
	}
	var out strings.Builder
	shown, room := 0, s.byteLimit(maxGrepBytes)
	for i, m := range found.Matches {
		path := filepath.Join(top, m.Path)
		if i == 0 || m.Path != found.Matches[i-1].Path {
			s.Mask.LearnFile(path)
		}
		line := fmt.Sprintf("%s:%d: %s\n", s.Policy.Rel(path), m.Number, aroundMatch(pattern, s.Mask.Hide(m.Line), s.limit(maxLineWidth)))
		if out.Len()+len(line) > room && shown > 0 {
			found.More = true
			break
		}
		out.WriteString(line)
		shown++
	}
	tally := count(shown, "match", "matches")
	switch {
	case found.More:
		tally = "first " + tally
		out.WriteString("[" + tally + "; narrow the pattern, path or glob for the rest]")
	case found.Files == 0 && c.args.text("glob") != "":
		out.WriteString("no matches, since glob names no file; leave it out, or write it like *.py")
	case shown == 0:
		out.WriteString("no matches in " + count(found.Files, "file", "files") + "; try a shorter pattern or ignore_case")
	default:
		out.WriteString(tally)
	}
	if found.TooLarge > 0 {
		fmt.Fprintf(&out, "\n[%s over %d MiB not searched; use grep in bash]", count(found.TooLarge, "file", "files"), g.MaxSize>>20)
	}
	return Result{Text: out.String(), Summary: fmt.Sprintf("grep %s (%s)", c.Brief, tally)}, shown > 0, nil
}

// search runs g on the file or folder that the arguments name, which it returns.
func (s *Set) search(ctx context.Context, g *search.Grep, a args) (top string, found search.Found, err error) {
	top, info, err := s.statReadable(ctx, a.text("path"))
	switch {
	case err != nil:
		return "", found, err
	case info.Mode().IsRegular():
		g.MaxSize = textfile.MaxSize
		found, err = g.File(ctx, top)
		return top, found, err
	case !info.IsDir():
		return "", found, s.fileError(ctx, top, textfile.ErrSpecial)
	}
	glob := a.text("glob")
	matches, err := globMatcher(glob)
	if err != nil {
		return "", found, err
	}
	// Models give a glob from the project's top as readily as from path.
	fromProject, eitherWay := s.Policy.Rel(top)+"/", strings.Contains(glob, "/") && !strings.HasPrefix(glob, "!")
	found, err = g.Tree(ctx, s.tree(top), func(rel string) bool { return matches(rel) || (eitherWay && matches(fromProject+rel)) })
	return top, found, err
}

// aroundMatch cuts a long line so that the match stays in it.
func aroundMatch(pattern *search.Pattern, line string, width int) string {
	if len(line) <= width {
		return line
	}
	if at := pattern.Locate(line) - width/4; at > width/2 {
		for !utf8.RuneStart(line[at]) && at < len(line)-1 {
			at++
		}
		line = "…" + line[at:]
	}
	return textfile.Shorten(line, width)
}
