package skill

import (
	"fmt"
	"slices"

	"noob/core/lookup"
	"noob/core/textfile"
)

const (
	indexedDescription = 200
	maxIndex           = 4000
	howToSearch        = "to search the skills, give skill some words as the name"
)

// Line is the skill's entry in an index that has room.
func (s Skill) Line() string { return s.line(indexedDescription) }

func (s Skill) line(length int) string {
	if length == 0 {
		return s.Name
	}
	return s.Name + ": " + textfile.Shorten(s.Description, length)
}

func listed(skills []Skill) []Skill {
	return slices.DeleteFunc(slices.Clone(skills), func(s Skill) bool { return s.Unlisted })
}

// Index has a line for each skill that the model is told of. Past its size the descriptions
// get shorter together, the project's last of all. Then the names at the end are only counted.
func Index(skills []Skill) (lines []string) {
	skills = listed(skills)
	var own, others int // the length of a description
	line := func(s Skill) string {
		if s.Origin == FromProject {
			return s.line(own)
		}
		return s.line(others)
	}
	fitting := func() (count int) {
		for size := 0; count < len(skills); count++ {
			if size += len(line(skills[count])) + 1; size > maxIndex {
				break
			}
		}
		return count
	}
	// In few steps, since a session must be told of each line that grows.
	for _, length := range []*int{&own, &others} {
		for _, *length = range [...]int{indexedDescription, 150, 100, 60, 0} {
			if fitting() == len(skills) {
				break
			}
		}
	}
	shown := skills[:fitting()]
	for _, s := range shown {
		lines = append(lines, line(s))
	}
	switch {
	case len(shown) < len(skills):
		return append(lines, fmt.Sprintf("(and %d more; %s)", len(skills)-len(shown), howToSearch))
	case slices.ContainsFunc(shown, func(s Skill) bool { return line(s) == s.Name }):
		return append(lines, "("+howToSearch+")")
	}
	return lines
}

// Search returns the skills that some words are about, the best first.
func Search(skills []Skill, words string) []Skill {
	return lookup.Best(listed(skills), words, func(s Skill) (string, string) { return s.Name, s.Description })
}
