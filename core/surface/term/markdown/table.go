package markdown

import (
	"slices"
	"strings"

	"noob/core/surface/term/ink"
	"noob/core/textfile"
)

// A table is shown once it has ended, since its last row may widen a column.
type table struct {
	rules []string // under the header, with the colons that align a column
	rows  [][]cell // the header first
}

// A cell has a line for each <br>.
type cell []ink.Line

var codeSpan = textfile.Pattern("`[^`]*`")

// cells splits a row. Models often leave a | inside code unescaped, which shows as more cells than the table has columns.
func cells(line string, columns int) []string {
	line = strings.ReplaceAll(strings.TrimSpace(line), `\|`, "\n")
	if strings.Count(strings.Trim(line, "|"), "|") >= columns {
		line = codeSpan().ReplaceAllStringFunc(line, func(code string) string { return strings.ReplaceAll(code, "|", "\n") })
	}
	texts := strings.Split(strings.TrimSuffix(strings.TrimPrefix(line, "|"), "|"), "|")
	for i, text := range texts {
		texts[i] = strings.TrimSpace(strings.ReplaceAll(text, "\n", "|"))
	}
	return texts
}

// newTable returns nil unless the two lines start a table.
func newTable(header, under string) *table {
	t := &table{rules: cells(under, 0)}
	if !strings.Contains(under, "|") || strings.Trim(under, " \t|:-") != "" || !strings.Contains(under, "-") {
		return nil
	}
	t.add(header)
	return t
}

func (t *table) add(line string) {
	style := ink.Text
	if len(t.rows) == 0 {
		style = ink.Bold
	}
	var row []cell
	for _, text := range cells(line, len(t.rules)) {
		var c cell
		for part := range strings.SplitSeq(strings.ReplaceAll(strings.ReplaceAll(text, "<br/>", "<br>"), "<br />", "<br>"), "<br>") {
			c = append(c, inline(part, style))
		}
		row = append(row, c)
	}
	t.rows = append(t.rows, row)
}

const previewRows = 8

func (t *table) copy(preview bool) *table {
	body := t.rows[1:]
	if preview {
		body = ink.Last(body, previewRows)
	}
	return &table{t.rules, slices.Concat(t.rows[:1], body)}
}

const (
	gutter      = 3
	leastColumn = 10 // under this, wrapped cells are a word a row
)

// widths takes from the widest column until all fit, and returns nil if they cannot.
func (t *table) widths(room int) (widths []int) {
	for _, row := range t.rows {
		for i, c := range row {
			if i == len(widths) {
				widths = append(widths, 1)
			}
			for _, line := range c {
				widths[i] = max(widths[i], min(line.Width(), room+1))
			}
		}
	}
	over := gutter*(len(widths)-1) - room
	for _, width := range widths {
		over += width
	}
	for ; over > 0; over-- {
		widest := slices.Index(widths, slices.Max(widths))
		if widths[widest]--; widths[widest] < leastColumn {
			return nil
		}
	}
	return widths
}

func (t *table) render(room int) (out []ink.Line) {
	widths := t.widths(room)
	if widths == nil {
		return t.records(room)
	}
	dashes := make([]string, len(widths))
	for i, width := range widths {
		dashes[i] = strings.Repeat("─", width)
	}
	rows := make([][]ink.Line, len(t.rows))
	for i, row := range t.rows {
		rows[i] = t.renderRow(row, widths)
	}
	tall := slices.ContainsFunc(rows[1:], func(lines []ink.Line) bool { return len(lines) > 1 })
	for i, lines := range rows {
		if i == 1 || i > 1 && tall {
			out = append(out, ink.Rule.Of(strings.Join(dashes, "─┼─")))
		}
		out = append(out, lines...)
	}
	return out
}

func (t *table) renderRow(row []cell, widths []int) []ink.Line {
	wrapped, height := make([][]ink.Line, len(widths)), 1
	for i, c := range row {
		for _, line := range c {
			wrapped[i] = append(wrapped[i], ink.Chop(line.Wrap(widths[i], nil, nil), widths[i])...)
		}
		height = max(height, len(wrapped[i]))
	}
	out := make([]ink.Line, height)
	for y := range out {
		for i, width := range widths {
			var text ink.Line
			if y < len(wrapped[i]) {
				text = wrapped[i][y]
			}
			spare, before := width-text.Width(), 0
			if i < len(t.rules) && strings.HasSuffix(t.rules[i], ":") {
				if before = spare; strings.HasPrefix(t.rules[i], ":") {
					before /= 2
				}
			}
			if out[y] = append(out[y], ink.Join(ink.Space(before), text)...); i < len(widths)-1 {
				out[y] = append(out[y], ink.Join(ink.Space(spare-before), ink.Rule.Of(" │ "))...)
			}
		}
	}
	return out
}

// records lists each row's cells after their headers, for a screen too narrow for columns.
func (t *table) records(room int) (out []ink.Line) {
	header, body := t.rows[0], t.rows[1:]
	if len(body) == 0 {
		header, body = nil, t.rows
	}
	for n, row := range body {
		if n > 0 {
			out = append(out, ink.Rule.Of("───"))
		}
		for i, c := range row {
			var label ink.Line
			if i < len(header) && len(header[i][0]) > 0 {
				label = ink.Dim.Of(ink.Join(header[i]...).String() + ": ")
			}
			for _, line := range c {
				out, label = append(out, ink.Join(label, line).Wrap(room, nil, ink.Space(2))...), ink.Space(2)
			}
		}
	}
	return out
}
