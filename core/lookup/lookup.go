// Package lookup finds the skills or tools that some words are about, where a small window cannot show them all.
package lookup

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"

	"noob/core/textfile"
)

const (
	maxText  = 2 << 10 // of a query or a description
	inName   = 3       // what a word in a name is worth, against one in a description
	minShare = 0.4     // of the best score, below which a match is noise
)

// Best returns the items that fit a query, the best first. A word counts for more the fewer items have it.
func Best[T any](items []T, query string, describe func(T) (name, about string)) []T {
	wanted := stems(query)
	if len(wanted) == 0 {
		return nil
	}
	type match struct {
		item   T
		worths []float64 // of each wanted word
		length int
		score  float64
	}
	matches, holders := make([]match, len(items)), make([]float64, len(wanted))
	for i, item := range items {
		name, about := describe(item)
		named, told := stems(name), stems(about)
		matches[i] = match{item: item, worths: make([]float64, len(wanted)), length: len(named)}
		for j, word := range wanted {
			if matches[i].worths[j] = max(inName*likeness(word, named), likeness(word, told)); matches[i].worths[j] > 0 {
				holders[j]++
			}
		}
	}
	for i, m := range matches {
		for j, worth := range m.worths {
			matches[i].score += worth * math.Log(1+float64(len(items))/max(holders[j], 1))
		}
	}
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Or(cmp.Compare(b.score, a.score), a.length-b.length) })
	var best []T
	for _, m := range matches {
		if m.score > minShare*matches[0].score {
			best = append(best, m.item)
		}
	}
	return best
}

// likeness is 1 for a word among others, and a half where one starts the other, as with config and configuration.
func likeness(word string, among []string) (best float64) {
	for _, other := range among {
		if other == word {
			return 1
		}
		if min(len(word), len(other)) >= 4 && (strings.HasPrefix(word, other) || strings.HasPrefix(other, word)) {
			best = 0.5
		}
	}
	return best
}

// Words splits text in lower case, also inside snake_case and camelCase, and between ideographs.
func Words(text string) (words []string) {
	start, last := -1, ' '
	for i, r := range text + " " {
		inWord := unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)
		if start >= 0 && (!inWord || (unicode.IsUpper(r) && unicode.IsLower(last)) || isIdeograph(r) || isIdeograph(last)) {
			words, start = append(words, strings.ToLower(text[start:i])), -1
		}
		if last = r; inWord && start < 0 {
			start = i
		}
	}
	return words
}

func isIdeograph(r rune) bool { return r > unicode.MaxLatin1 && unicode.Is(unicode.Han, r) }

// stems returns each telling word once, without its ending. GitHub gives git, hub and github.
func stems(text string) []string {
	text = textfile.Head(text, maxText)
	words := slices.DeleteFunc(append(Words(text), Words(strings.ToLower(text))...), isFiller)
	for i, word := range words {
		for _, ending := range [...]string{"s", "ing", "ion", "ed", "e", "i", "y"} {
			if stem, cut := strings.CutSuffix(word, ending); cut && len(stem) >= 3 {
				word = stem
			}
		}
		words[i] = word
	}
	slices.Sort(words)
	return slices.Compact(words)
}

func isFiller(word string) bool {
	switch word {
	case "a", "an", "and", "are", "as", "at", "be", "by", "can", "do", "for", "from", "i", "in", "is", "it", "me", "mcp", "my", "of", "on", "or", "our",
		"please", "skill", "that", "the", "then", "this", "to", "tool", "tools", "use", "using", "we", "what", "when", "which", "with", "you":
		return true
	}
	return false
}
