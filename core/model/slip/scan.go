package slip

import (
	"strings"

	"noob/core/textfile"
)

const thinkCloser = "</think>"

// markers start the things that do not belong in an answer.
var markers = []string{
	"<tool_call>", "<function=", "<function_call>", "<tools>", "<|python_tag|>",
	"[TOOL_CALLS]", "<|tool_call>", "<|start|>", "<|channel|>", thinkCloser,
}

// A scanner finds markers outside Markdown's quotations: fences, code spans,
// indented code and block quotes. It can be called again as its text grows.
type scanner struct {
	at      int
	fence   string // the open fence
	span    string // the backticks of the open code span
	quote   bool   // this line is a block quote, or indented code
	midLine bool
	indent  int
}

// next stops at the next marker and returns it. With none it stops at the end,
// or, unless the text is whole, ahead of what may yet become one.
func (s *scanner) next(text string, whole bool) (marker string) {
	for s.at < len(text) {
		rest, size := text[s.at:], 1
		switch c := rest[0]; c {
		case '\n':
			s.span, s.quote, s.midLine, s.indent = "", false, false, 0
		case ' ', '\t':
			if !s.midLine {
				s.indent += map[byte]int{' ': 1, '\t': 4}[c]
				s.quote = s.indent >= 4
			}
		case '`', '~':
			if size = len(rest) - len(strings.TrimLeft(rest, rest[:1])); size == len(rest) && !whole {
				return ""
			}
			s.delimit(rest[:size])
		case '>':
			s.quote = s.quote || !s.midLine
		case '<', '[':
			if s.fence != "" || s.span != "" || s.quote {
				break
			}
			for _, marker := range markers {
				if strings.HasPrefix(rest, marker) {
					return marker
				} else if !whole && strings.HasPrefix(marker, rest) {
					return ""
				}
			}
		}
		s.midLine = s.midLine || !strings.Contains(blanks, rest[:1])
		s.at += size
	}
	return ""
}

func (s *scanner) delimit(run string) {
	switch {
	case s.fence != "":
		if !s.midLine && strings.HasPrefix(run, s.fence) {
			s.fence = ""
		}
	case len(run) >= 3 && !s.midLine:
		s.fence = run
	case run == s.span:
		s.span = ""
	case s.span == "" && run[0] == '`':
		s.span = run
	}
}

// A Preview decides what can be shown of a text that is still arriving. It holds
// back whatever may turn out to be a call, and shows a leading thought as reasoning.
type Preview struct {
	text   strings.Builder
	start  int    // of the part that has not been sorted yet
	closer string // ends the open thought
	begun  bool   // the answer has started
	scan   scanner
}

var (
	// The start of a reply that may be a call with no marker, and what may grow into that.
	bareCall    = textfile.Pattern("^(```\\w*\\s*)?(\\[\\s*)?\\{")
	almostABare = textfile.Pattern("^(`{0,2}|```\\w*\\s*(\\[\\s*)?|\\[\\s*)$")
)

const maxBareOpener = 64

// Add takes the next piece and returns what is now fit to show.
func (p *Preview) Add(piece string) (reasoning, text string) {
	p.text.WriteString(piece)
	for !p.begun {
		rest := p.text.String()[p.start:]
		if p.closer == "" {
			if !p.open(rest) {
				return reasoning, ""
			}
			continue
		}
		thought, _, closed := strings.Cut(rest, p.closer)
		if !closed {
			thought = rest[:len(rest)-overlap(rest, p.closer)]
		}
		if reasoning, p.start = reasoning+thought, p.start+len(thought); !closed {
			return reasoning, ""
		}
		p.start, p.closer = p.start+len(p.closer), ""
	}
	answer, shown := p.text.String()[p.start:], p.scan.at
	p.scan.next(answer, false)
	return reasoning, answer[shown:p.scan.at]
}

// open starts a thought or the answer, once it is clear which this is.
func (p *Preview) open(rest string) (decided bool) {
	head := strings.TrimLeft(rest, blanks)
	for _, tags := range thinkTags {
		if p.start == 0 && strings.HasPrefix(head, tags[0]) {
			p.start, p.closer = len(rest)-len(head)+len(tags[0]), tags[1]
			return true
		} else if strings.HasPrefix(tags[0], head) {
			return false
		}
	}
	if opening := head[:min(len(head), maxBareOpener)]; bareCall().MatchString(opening) || almostABare().MatchString(opening) {
		return false
	}
	if p.begun = true; p.start > 0 {
		p.start += len(rest) - len(head)
	}
	return true
}

// overlap is the length of the longest end of text that starts tag.
func overlap(text, tag string) int {
	n := min(len(text), len(tag)-1)
	for n > 0 && !strings.HasSuffix(text, tag[:n]) {
		n--
	}
	return n
}
