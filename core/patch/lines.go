package patch

import (
	"slices"
	"strings"

	"noob/core/textfile"
	"noob/proto"
)

// Lines splits text into lines without their endings.
func Lines(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(textfile.LF(text), "\n"), "\n")
}

// Changed describes the lines between the unchanged head and tail of a file.
func Changed(before, after string) *proto.FileEdit {
	skipped, before, after := aroundChange(before, after)
	was, now := Lines(before), Lines(after)
	head, tail := commonEnds(was, now)
	// An empty Before means an insertion, so a replaced blank line needs a neighbour with it.
	if len(was)-head-tail == 1 && was[head] == "" && len(now) > head+tail {
		if head > 0 {
			head--
		} else if tail > 0 {
			tail--
		}
	}
	return &proto.FileEdit{
		Span:   proto.Span{Start: skipped + head + 1, End: skipped + len(now) - tail},
		Before: strings.Join(was[head:len(was)-tail], "\n"),
		After:  strings.Join(now[head:len(now)-tail], "\n"),
	}
}

// aroundChange drops most of the lines that two texts share at either end, and counts those at the start.
func aroundChange(a, b string) (skipped int, restOfA, restOfB string) {
	const block = 4 << 10 // one that is shared stays, so the change keeps its neighbours
	for len(a) > 2*block && len(b) > 2*block && a[:2*block] == b[:2*block] {
		cut := strings.LastIndexByte(a[:block], '\n') + 1
		if cut == 0 {
			break
		}
		skipped, a, b = skipped+strings.Count(a[:cut], "\n"), a[cut:], b[cut:]
	}
	for len(a) > 4*block && len(b) > 4*block && a[len(a)-2*block:] == b[len(b)-2*block:] {
		cut := block - 1 - strings.IndexByte(a[len(a)-block:], '\n')
		if cut == 0 || cut == block {
			break
		}
		a, b = a[:len(a)-cut], b[:len(b)-cut]
	}
	return skipped, a, b
}

const maxNearest = 24

// Nearest returns the lines of text that most resemble old, and the number of
// the first. It returns none if nothing does.
func Nearest(text, old string) (first int, lines []string) {
	have, want := Lines(text), Lines(strings.Trim(old, "\r\n"))
	want = want[:min(len(want), maxNearest)]
	at := map[string][]int{}
	for i, line := range want {
		at[strings.TrimSpace(line)] = append(at[strings.TrimSpace(line)], i)
	}
	if len(want) == 0 || len(have) == 0 {
		return 0, nil
	}
	// Each line votes for where old would start: by length if it is in old, and by likeness to old's longest.
	longest := slices.Index(want, slices.MaxFunc(want, func(a, b string) int { return len(strings.TrimSpace(a)) - len(strings.TrimSpace(b)) }))
	model := strings.TrimSpace(want[longest])
	votes := make([]float64, len(have))
	pairs := pairsOf(model)
	for i, line := range have {
		line = strings.TrimSpace(line)
		for _, j := range at[line] {
			votes[max(i-j, 0)] += float64(len(line))
		}
		if score := pairs.likeness(line); score > 0.4 {
			votes[max(i-longest, 0)] += score * float64(len(model))
		}
	}
	best := slices.Max(votes)
	if best == 0 {
		return 0, nil
	}
	start := slices.Index(votes, best)
	return max(start, 1), have[max(start-1, 0):min(start+len(want)+1, len(have))]
}

// A pairSet holds the neighbouring bytes of a text.
type pairSet struct {
	has  [1 << 16]bool
	size int
}

func pairsOf(text string) *pairSet {
	set := &pairSet{size: max(len(text)-1, 1)}
	for i := 1; i < len(text); i++ {
		set.has[int(text[i-1])<<8|int(text[i])] = true
	}
	return set
}

// likeness is Dice's coefficient: 0 for nothing in common, 1 for the same text.
func (s *pairSet) likeness(text string) float64 {
	shared := 0
	for i := 1; i < len(text); i++ {
		if s.has[int(text[i-1])<<8|int(text[i])] {
			shared++
		}
	}
	return 2 * float64(min(shared, s.size)) / float64(s.size+max(len(text)-1, 0))
}

// Likeness scores two short texts from 0 to 1, whatever their letter case.
func Likeness(a string) func(b string) float64 {
	set := pairsOf(strings.ToLower(a))
	return func(b string) float64 { return set.likeness(strings.ToLower(b)) }
}
