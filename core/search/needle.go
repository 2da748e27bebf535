package search

import (
	"bytes"
	"strings"
)

// A needle is literal text to look for.
type needle struct {
	text  []byte // in lower case when folded
	fold  bool
	rare  int // the index of its least common byte
	other int // of the least common of the rest, if there is one
}

// Bytes of source code from most to least common; others count as rarer still.
const byFrequency = " e\ttrnisao0,lc.du)(pfm/x=g_h\"1b:vy2"

func newNeedle(text string, fold bool) needle {
	n := needle{text: []byte(text), fold: fold}
	rarity := func(b byte) uint { return uint(strings.IndexByte(byFrequency, b)) }
	for i, b := range n.text {
		if rarity(b) > rarity(n.text[n.rare]) {
			n.rare = i
		}
	}
	for i, b := range n.text {
		if n.other == n.rare || (i != n.rare && rarity(b) >= rarity(n.text[n.other])) {
			n.other = i
		}
	}
	return n
}

func (n *needle) isAt(text []byte, start int) bool {
	window := text[start : start+len(n.text)]
	return (n.fold && bytes.EqualFold(window, n.text)) || bytes.Equal(window, n.text)
}

// index returns where the needle first is, or len(text).
func (n *needle) index(text []byte) int {
	var fold byte
	if n.fold {
		fold = 'a' - 'A'
	}
	for from := 0; from+len(n.text) <= len(text); from++ {
		places := len(text) - len(n.text) + 1 - from
		skipped, found := findPair(text[from+n.rare:][:places], text[from+n.other:][:places], n.text[n.rare]|fold, n.text[n.other]|fold, fold)
		if from += skipped; !found {
			return from + n.indexByRareByte(text[from:])
		} else if n.isAt(text, from) {
			return from
		}
	}
	return len(text)
}

// indexByRareByte is index for what findPair leaves.
func (n *needle) indexByRareByte(text []byte) int {
	lower := n.text[n.rare]
	upper := lower
	if n.fold && 'a' <= lower && lower <= 'z' {
		upper -= 'a' - 'A'
	}
	nextLower, nextUpper := -1, -1
	if upper == lower {
		nextUpper = len(text)
	}
	for from := n.rare; from < len(text); {
		if nextLower < from {
			nextLower = from + indexByte(text[from:], lower)
		}
		if nextUpper < from {
			// Looking no further than the other case keeps many calls on one text linear.
			if nextUpper = from + indexByte(text[from:nextLower], upper); nextUpper == len(text) {
				break
			}
		}
		at := min(nextLower, nextUpper)
		start := at - n.rare
		if start+len(n.text) > len(text) {
			break
		}
		if n.isAt(text, start) {
			return start
		}
		from = at + 1
	}
	return len(text)
}

func indexByte(text []byte, b byte) int {
	if i := bytes.IndexByte(text, b); i >= 0 {
		return i
	}
	return len(text)
}
