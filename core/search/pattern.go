package search

import (
	"bytes"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"
)

// A Pattern finds matching lines. It looks for literal text that every match
// must hold, and runs the regular expression only on the lines that hold it.
type Pattern struct {
	re          *regexp.Regexp
	needles     []needle // a match holds at least one; empty when nothing is certain
	beyondASCII bool
}

// Compile takes RE2 syntax.
func Compile(expr string, ignoreCase bool) (*Pattern, error) {
	if ignoreCase {
		expr = "(?i)" + expr
	}
	re, err := regexp.Compile(expr)
	if err != nil {
		return nil, err
	}
	tree, err := syntax.Parse(expr, syntax.Perl)
	if err != nil {
		return nil, err
	}
	return &Pattern{re, required(tree), utf8.RuneCountInString(expr) < len(expr)}, nil
}

// Lines calls found with each matching line and its number, until found or keepGoing returns false.
func (p *Pattern) Lines(text []byte, keepGoing func() bool, found func(number int, line []byte) bool) {
	ahead := make([]int, len(p.needles)) // where each needle is next
	for i := range ahead {
		ahead[i] = -1
	}
	number, counted := 1, 0
	for from := 0; from < len(text) && keepGoing(); {
		at := from
		if len(p.needles) > 0 {
			at = len(text)
			for i := range p.needles {
				if ahead[i] < from {
					ahead[i] = from + p.needles[i].index(text[from:])
				}
				at = min(at, ahead[i])
			}
			if at == len(text) {
				return
			}
		}
		start, end := from+bytes.LastIndexByte(text[from:at], '\n')+1, at+indexByte(text[at:], '\n')
		if line := bytes.TrimSuffix(text[start:end], []byte("\r")); p.re.Match(line) {
			number, counted = number+bytes.Count(text[counted:start], []byte("\n")), start
			if !found(number, line) {
				return
			}
		}
		from = end + 1
	}
}

// mayMatch reports whether a part of a file could hold a match.
func (p *Pattern) mayMatch(part []byte) bool {
	return len(p.needles) == 0 || slices.ContainsFunc(p.needles, func(n needle) bool { return n.index(part) < len(part) })
}

// Locate returns where the first match in a line starts.
func (p *Pattern) Locate(line string) int {
	if at := p.re.FindStringIndex(line); at != nil {
		return at[0]
	}
	return 0
}

const (
	maxNeedles    = 32
	longestNeedle = 256
)

func required(re *syntax.Regexp) []needle {
	switch re.Op {
	case syntax.OpLiteral:
		text, fold := string(re.Rune), re.Flags&syntax.FoldCase != 0
		if strings.ContainsRune(text, utf8.RuneError) || (fold && len(text) != len(re.Rune)) {
			return nil // needles fold ASCII only
		}
		if fold {
			text = strings.ToLower(text)
		}
		return []needle{newNeedle(text[:min(len(text), longestNeedle)], fold)}
	case syntax.OpCapture, syntax.OpPlus:
		return required(re.Sub[0])
	case syntax.OpRepeat:
		if re.Min > 0 {
			return required(re.Sub[0])
		}
	case syntax.OpConcat:
		var best []needle
		for _, sub := range re.Sub {
			if needles := required(sub); shortest(needles) > shortest(best) {
				best = needles
			}
		}
		return best
	case syntax.OpAlternate:
		var all []needle
		for _, sub := range re.Sub {
			needles := required(sub)
			if all = append(all, needles...); needles == nil || len(all) > maxNeedles {
				return nil
			}
		}
		return all
	}
	return nil
}

func shortest(needles []needle) int {
	length := 0
	for i, n := range needles {
		if i == 0 || len(n.text) < length {
			length = len(n.text)
		}
	}
	return length
}
