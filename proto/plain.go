package proto

import (
	"strings"
	"unicode"
)

// Plain makes untrusted text safe to show: control characters other than tab
// and newline, which a terminal would obey, become visible symbols, as do
// those that reorder the text after them. Carriage returns are dropped.
func Plain(text string) string {
	if isPlainASCII(text) {
		return text
	}
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\r':
			return -1
		case '\u202a' <= r && r <= '\u202e', '\u2066' <= r && r <= '\u2069':
			return unicode.ReplacementChar
		case r == '\n' || r == '\t' || !unicode.IsControl(r):
			return r
		case r < ' ':
			return '␀' + r
		}
		return unicode.ReplacementChar
	}, text)
}

func isPlainASCII(text string) bool {
	for i := range len(text) {
		if c := text[i]; c > '~' || (c < ' ' && c != '\n' && c != '\t') {
			return false
		}
	}
	return true
}
