package widget

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Words are what was typed into a filter.
type Words []string

// WordsOf splits the text of a filter.
func WordsOf(text string) Words { return strings.Fields(strings.ToLower(text)) }

// In reports whether text holds all the words, in any letter case.
func (w Words) In(text string) bool {
	text = strings.ToLower(text)
	return !slices.ContainsFunc(w, func(word string) bool { return !strings.Contains(text, word) })
}

// Sentence gives text a capital letter.
func Sentence(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	if size == 0 {
		return ""
	}
	return string(unicode.ToUpper(first)) + text[size:]
}
