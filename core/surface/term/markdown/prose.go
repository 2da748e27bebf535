package markdown

import (
	"strings"

	"noob/core/surface/term/ink"
	"noob/core/textfile"
)

// prose is a line of a paragraph, heading, list or quote.
type prose struct {
	lead, hang, text ink.Line
	columns          int
	heading, inList  bool
}

var opening = textfile.Pattern(`^((?:\s*> ?){0,4})([ \t]*)(?:([-*+]|\d{1,9}[.)])[ \t]+(\[[ xX]\] )?)?(?:(#{1,6}) +)?`)

// afterBullet returns the text of a list's item, and any other line whole.
func afterBullet(line string) string {
	if m := opening().FindStringSubmatch(line); m[3] != "" && m[1]+m[4]+m[5] == "" {
		return line[len(m[0]):]
	}
	return line
}

func (s *Stream) prose(line string) prose {
	m := opening().FindStringSubmatch(line)
	quotes, indent, bullet, box, level := strings.Count(m[1], ">"), ink.Text.Of(m[2]).Width(), m[3], m[4], len(m[5])
	margin := ink.Join(ink.Rule.Of(strings.Repeat("│ ", quotes)), ink.Space(min(indent, s.width/3)))
	var mark ink.Line
	switch {
	case box == "[ ] ":
		mark = ink.Dim.Of(box)
	case box != "":
		mark = ink.Good.Of("[x] ")
	case len(bullet) == 1:
		mark = ink.Dim.Of("• ")
	case bullet != "":
		mark = ink.Dim.Of(bullet + " ")
	}
	style := [...]ink.Style{ink.Text, ink.Accent | ink.Bold | ink.Underline, ink.Accent | ink.Bold, ink.Bold}[min(level, 3)]
	if quotes > 0 {
		style |= ink.Italic
	}
	lead := ink.Join(margin, mark)
	return prose{
		lead: lead, hang: ink.Join(margin, ink.Space(mark.Width())), text: inline(line[len(m[0]):], style),
		columns: max(min(s.width, proseWidth)-lead.Width(), 1), heading: level > 0, inList: bullet != "" || s.inList && indent > 0,
	}
}

func (s *Stream) paragraph(line string) {
	p := s.prose(line)
	if s.shown > 0 {
		_, p.text = p.text.Cut(s.shown)
		p.lead = p.hang
	} else if p.heading {
		s.gap = true
	}
	s.emit(p.text.Wrap(min(s.width, proseWidth), p.lead, p.hang)...)
	s.shown, s.inList = 0, p.inList
}
