package tool

import (
	"context"
	"fmt"
	"os"
	"strings"

	"noob/core/textfile"
	"noob/proto"
)

var readTool = &tool{
	name:        "read",
	description: "Read a file or image. offset is a line.",
	params:      []param{{"path", text, true}, {"offset", integer, false}, {"limit", integer, false}},
	readOnly:    true,
	brief:       "path",
	run:         read,
}

const (
	maxReadLines = 500
	maxLineWidth = 500
	maxReadBytes = 40 << 10
	tinyFile     = 1 << 10
)

func read(ctx context.Context, s *Set, c *Call) (Result, error) {
	path, err := s.Policy.CheckRead(c.args.text("path"))
	if err != nil {
		return Result{}, err
	}
	if isImageName(path) {
		return s.readImage(ctx, path)
	}
	file, err := textfile.Read(path)
	if err != nil {
		return Result{}, s.fileError(ctx, path, err)
	}
	s.Mask.LearnFile(path)
	name, total := s.Policy.Rel(path), lineCount(file.Text)
	first, wanted := max(c.args.integer("offset"), 1), s.limit(maxReadLines)
	// Small models ask for one line of three, and conclude that the rest is not there.
	if limit := c.args.integer("limit"); limit > 0 && (first > 1 || len(file.Text) > tinyFile) {
		wanted = min(wanted, limit)
	}
	if first > max(total, 1) {
		return Result{}, invalid(fmt.Sprintf("%s has only %s", name, count(total, "line", "lines")), "use a smaller offset")
	}
	body, shown, cut := s.excerpt(file.Text, first, wanted)
	last := first + shown - 1
	r := Result{Summary: fmt.Sprintf("read %s (%d of %d lines)", name, shown, total), Events: []proto.Event{
		&proto.FileOpen{Path: name, Lines: total, CallID: c.ID},
		&proto.FileSpan{Path: name, Span: proto.Span{Start: first, End: last, Kind: "selection"}, CallID: c.ID},
	}}

	now := sighting{hash: hashOf(file.Raw), whole: shown == total && cut == 0}
	before, _ := s.seen.get(path)
	switch {
	case total == 0:
		r.Text = name + " is empty"
	case s.Settings.ReadDedup && now.whole && before == now && c.args["offset"] == nil && c.args["limit"] == nil:
		r.Text = fmt.Sprintf("%s is unchanged: its %s are above. Use them, or read it once more to see them again.", name, count(total, "line", "lines"))
		r.Summary, now.whole = fmt.Sprintf("read %s (unchanged, %d lines)", name, total), false
	default:
		r.Text = fmt.Sprintf("%s lines %d-%d of %d\n%s", name, first, last, total, body)
		if cut > 0 {
			r.Text += fmt.Sprintf("[%s cut at …; see the rest with bash]\n", count(cut, "long line is", "long lines are"))
		}
		if last < total {
			r.Text += fmt.Sprintf("[%s not shown: read with offset %d]\n", count(total-last, "more line is", "more lines are"), last+1)
		}
		now.whole = now.whole || (before.hash == now.hash && before.whole)
	}
	r.readPath, r.read = path, now
	return r, nil
}

// excerpt returns up to wanted lines from the first, and how many of them were too wide.
func (s *Set) excerpt(text string, first, wanted int) (body string, shown, cut int) {
	var out strings.Builder
	out.Grow(min(len(text)+1, maxReadBytes))
	number, room := 0, s.byteLimit(maxReadBytes)
	for line := range strings.Lines(text) {
		if number++; number < first {
			continue
		}
		line = strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
		wide := false
		if width := s.limit(maxLineWidth); len(line) > width {
			masked := s.Mask.Hide(line) // first, or the cut could leave half a secret
			line = textfile.Shorten(masked, width)
			wide = line != masked
		}
		if shown == wanted || (shown > 0 && out.Len()+len(line) >= room) {
			break
		}
		out.WriteString(line)
		out.WriteByte('\n')
		if shown++; wide {
			cut++
		}
	}
	return out.String(), shown, cut
}

func lineCount(text string) int {
	if text == "" {
		return 0
	}
	return strings.Count(strings.TrimSuffix(text, "\n"), "\n") + 1
}

// Attach reads a file or lists a folder that the user mentioned, as the model would have.
func (s *Set) Attach(ctx context.Context, path string) Result {
	c := &Call{tool: readTool, args: args{"path": path, "offset": 1}, ReadOnly: true}
	if info, err := os.Stat(s.Policy.Abs(path)); err == nil && info.IsDir() {
		c.tool = lsTool
	}
	return s.Run(ctx, c)
}
