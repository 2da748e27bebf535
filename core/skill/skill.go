// Package skill finds, installs and removes skills: folders with a SKILL.md
// whose instructions the model loads when a task calls for them.
package skill

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"noob/assets/skills"
	"noob/core/textfile"
)

// Where a skill comes from.
const (
	FromProject = "project"
	FromUser    = "user"
	BuiltIn     = "built in"
)

const (
	maxName        = 64
	maxDescription = 1024
	maxFrontMatter = 64 << 10
)

// A Skill is the front matter of one SKILL.md as it was when its library was listed.
type Skill struct {
	Name        string
	Description string
	File        string // empty for one that is built in
	Dir         string // empty too for one that is a lone NAME.md
	Origin      string
	Off         bool
	Unlisted    bool // the model is not told of it, and loads it only when the user names it
}

// parse reads the start of a SKILL.md. Its folder gives the name if the text has none.
func parse(text, folder string) (Skill, error) {
	head, _, found := splitFrontMatter(text)
	if !found {
		return Skill{}, errNoFrontMatter
	}
	if len(head) > maxFrontMatter {
		return Skill{}, fmt.Errorf("its front matter is over %d KiB", maxFrontMatter>>10)
	}
	front := fields(head)
	s := Skill{
		Name: Normal(cmp.Or(front["name"], folder)), Description: textfile.OneLine(front["description"], maxDescription),
		Unlisted: slices.Contains([]string{"true", "yes", "on"}, strings.ToLower(front["disable-model-invocation"])),
	}
	switch {
	case !isName(s.Name):
		return Skill{}, fmt.Errorf("its name %.80q is not up to %d letters, digits and hyphens", s.Name, maxName)
	case s.Description == "":
		return Skill{}, errors.New("it has no description")
	}
	return s, nil
}

// readFile reads no more than the front matter takes, as every skill is listed for every message.
func readFile(path string) (Skill, error) {
	text := readStart(path)
	if _, _, found := splitFrontMatter(text); !found {
		var err error
		if text, err = readWhole(path); err != nil {
			return Skill{}, err
		}
	}
	dir, name := filepath.Dir(path), filepath.Base(filepath.Dir(path))
	if file := filepath.Base(path); !strings.EqualFold(file, "SKILL.md") {
		dir, name = "", strings.TrimSuffix(file, filepath.Ext(file))
	}
	s, err := parse(text, name)
	s.Dir, s.File = dir, path
	return s, err
}

// Path is the skill's folder, or its lone file.
func (s Skill) Path() string { return cmp.Or(s.Dir, s.File) }

// readStart returns the first lines, or nothing: readWhole then says what is wrong.
func readStart(path string) string {
	file, _, err := textfile.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	start := make([]byte, 1<<10)
	n, _ := file.Read(start)
	decoded, err := textfile.Decode(start[:n])
	if err != nil {
		return ""
	}
	return decoded.Text[:strings.LastIndexByte(decoded.Text, '\n')+1]
}

func readWhole(path string) (string, error) {
	file, err := textfile.Read(path)
	if err != nil {
		return "", fmt.Errorf("SKILL.md %w", err)
	}
	return file.Text, nil
}

func readBuiltIn(name string) string {
	text, _ := skills.Files.ReadFile(name + "/SKILL.md")
	return string(text)
}

// Instructions returns the text below the front matter, and the line of SKILL.md where it starts.
func (s Skill) Instructions() (body string, line int, err error) {
	text := readBuiltIn(s.Name)
	if s.Origin != BuiltIn {
		text, err = readWhole(s.File)
	}
	text = textfile.LF(text)
	_, body, _ = splitFrontMatter(text)
	body = strings.TrimLeftFunc(body, unicode.IsSpace)
	return strings.TrimSpace(body), 1 + strings.Count(text[:len(text)-len(body)], "\n"), err
}

// Normal spells a name as skills are known by.
func Normal(name string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return strings.ContainsRune(" \t\r\n_:.", r) }), "-")
}

func isName(name string) bool {
	return name != "" && len(name) <= maxName && name[0] != '-' && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-") == ""
}
