package repomap

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"path"
	"slices"
	"sort"
	"strings"
	"unicode"

	"noob/core/textfile"
)

// A Map is an outline, and how much of the whole it is.
type Map struct {
	Text         string
	Shown, Total int // definitions; with a query, those that match
	Files        int // all the source files looked at
}

type candidate struct {
	file   *file
	symbol int
	score  float32
}

func byScore(a, b candidate) int {
	if a.score != b.score {
		return cmp.Compare(b.score, a.score)
	}
	return cmp.Or(cmp.Compare(a.file.Path, b.file.Path), a.symbol-b.symbol)
}

// best sorts those that have a chance of being shown. They come in the order of their paths, which settles ties.
func best(candidates []candidate) []candidate {
	const most = 20000
	if len(candidates) > most {
		scores := make([]float32, len(candidates))
		for i, c := range candidates {
			scores[i] = c.score
		}
		slices.Sort(scores)
		top := scores[len(scores)-most:]
		least, ties := top[0], sort.Search(most, func(i int) bool { return top[i] > top[0] })
		candidates = slices.DeleteFunc(candidates, func(c candidate) bool {
			if c.score == least {
				ties--
			}
			return c.score < least || (c.score == least && ties < 0)
		})
	}
	slices.SortFunc(candidates, byScore)
	return candidates
}

func render(files []*file, query string, limit int) Map {
	words := strings.FieldsFunc(strings.ToLower(textfile.Head(query, 200)), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	candidates := match(files, words[:min(len(words), 8)])
	m := Map{Total: len(candidates), Files: len(files)}
	if candidates = best(candidates); len(words) == 0 {
		candidates = spread(candidates)
	}
	var order []*file
	chosen := map[*file]map[int]bool{}
	for _, c := range candidates {
		lines, cost := c.withHolders(chosen[c.file])
		if chosen[c.file] == nil {
			cost += len(c.file.Path) + 1
		}
		if limit -= cost; limit < 0 {
			break
		}
		if chosen[c.file] == nil {
			order, chosen[c.file] = append(order, c.file), map[int]bool{}
		}
		for _, at := range lines {
			chosen[c.file][at] = true
		}
		m.Shown++
	}
	if len(words) == 0 { // neighbours read better together
		slices.SortFunc(order, byPath)
	}
	var text strings.Builder
	for _, f := range order {
		text.WriteString(f.Path + "\n")
		for _, at := range slices.Sorted(maps.Keys(chosen[f])) {
			text.WriteString(f.Symbols[at].line())
		}
	}
	m.Text = text.String()
	return m
}

func (s symbol) line() string {
	return fmt.Sprintf("%s%d: %s\n", strings.Repeat(" ", int(s.Depth)+1), s.Line, s.Signature)
}

// withHolders returns the symbol and the classes around it, less those already shown, and their bytes.
func (c candidate) withHolders(shown map[int]bool) (lines []int, cost int) {
	symbols := c.file.Symbols
	for at, depth := c.symbol, int(symbols[c.symbol].Depth); at >= 0 && depth >= 0; at-- {
		if int(symbols[at].Depth) != depth {
			continue
		}
		if depth--; !shown[at] {
			lines, cost = append(lines, at), cost+len(symbols[at].line())
		}
	}
	return lines, cost
}

// spread lowers each further symbol of a file and of a folder, so that no one part fills the map.
func spread(candidates []candidate) []candidate {
	inFile, inFolder := map[*file]float64{}, map[string]float64{}
	for i, c := range candidates {
		folder := path.Dir(c.file.Path)
		candidates[i].score /= float32(math.Sqrt((1 + inFile[c.file]/2) * (1 + inFolder[folder]/6)))
		inFile[c.file]++
		inFolder[folder]++
	}
	slices.SortFunc(candidates, byScore)
	return candidates
}

// match returns the symbols that have the most of the words: in their name, or
// failing that their signature, their class or their path. Without words it returns all.
func match(files []*file, words []string) (candidates []candidate) {
	most, joined := min(len(words), 1), strings.Join(words, "")
	if len(words) == 0 {
		count := 0
		for _, f := range files {
			count += len(f.Symbols)
		}
		candidates = make([]candidate, 0, count)
	}
	for _, f := range files {
		where, holder := strings.ToLower(f.Path), ""
		for at, s := range f.Symbols {
			if len(words) == 0 {
				candidates = append(candidates, candidate{f, at, f.scores[at]})
				continue
			}
			name, signature := strings.ReplaceAll(strings.ToLower(s.Name), "_", ""), strings.ToLower(s.Signature)
			if s.Depth == 0 {
				holder = name
			}
			found, fit := 0, float32(1)
			for _, word := range words {
				switch found++; {
				case name == word:
					fit *= 100
				case strings.Contains(name, word):
					fit *= 10
				case strings.Contains(signature, word), strings.Contains(holder, word), strings.Contains(where, word):
				default:
					found--
				}
			}
			if found < most {
				continue
			}
			if found > most {
				most, candidates = found, candidates[:0]
			}
			if name == joined {
				fit *= 1000
			}
			candidates = append(candidates, candidate{f, at, f.scores[at] * fit})
		}
	}
	return candidates
}
