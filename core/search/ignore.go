package search

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"noob/core/gitdir"
	"noob/core/textfile"
)

// A rule is one line of an ignore file. The last that matches decides.
type rule struct {
	pattern     string
	below       string // for a pattern with a slash, the folder that it starts from
	literalEnd  string // what any match ends with, which settles most paths cheaply
	foldersOnly bool
	includes    bool
}

type rules []rule

func (rs rules) equal(other rules) bool {
	return len(rs) == len(other) && (len(rs) == 0 || &rs[0] == &other[0] || slices.Equal(rs, other))
}

func (rs rules) ignore(path string, isFolder bool) bool {
	name := path[strings.LastIndexByte(path, '/')+1:]
	for i := len(rs) - 1; i >= 0; i-- {
		r, subject := &rs[i], name
		if (r.foldersOnly && !isFolder) || !strings.HasSuffix(path, r.literalEnd) {
			continue
		}
		if r.below != "" {
			subject = path[len(r.below):]
		}
		if doublestar.MatchUnvalidated(r.pattern, subject) {
			return !r.includes
		}
	}
	return false
}

// rulesAbove gathers the rules in force in dir. If they ignore dir itself, the
// caller asked for it by name, and only its own apply.
func rulesAbove(dir string) (rs rules) {
	top := gitdir.Root(dir)
	if top == "" {
		return rs.withThoseIn(dir)
	}
	rs = rs.withFile(usersIgnoreFile(), top)
	if _, common := gitdir.Of(top); common != "" {
		rs = rs.withFile(filepath.Join(common, "info", "exclude"), top)
	}
	rs = rs.withThoseIn(top)
	at := top
	for name := range strings.FieldsFuncSeq(dir[len(top):], func(r rune) bool { return r == '/' }) {
		if at = filepath.Join(at, name); rs.ignore(at, true) {
			rs = nil
		}
		rs = rs.withThoseIn(at)
	}
	return rs
}

func usersIgnoreFile() string {
	home, _ := os.UserHomeDir()
	userConfig := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), home+"/.config"), "git")
	named := []string{userConfig + "/ignore"}
	for _, config := range []string{userConfig + "/config", home + "/.gitconfig"} {
		if file, err := textfile.Read(config); err == nil && strings.Contains(strings.ToLower(file.Text), "excludesfile") {
			named = append(named, gitdir.Values(file.Text, "core", "excludesfile")...)
		}
	}
	path := named[len(named)-1]
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(home, rest)
	}
	return path
}

func isIgnoreFile(entry fs.DirEntry) bool {
	return entry.Name() == ".gitignore" || entry.Name() == ".ignore"
}

func (rs rules) withThoseIn(dir string) rules {
	return rs.withFile(dir+"/.gitignore", dir).withFile(dir+"/.ignore", dir)
}

var literalBraces = strings.NewReplacer(`\{`, `\{`, `\}`, `\}`, "{", `\{`, "}", `\}`)

func (rs rules) withFile(path, dir string) rules {
	file, err := textfile.Read(path)
	if err != nil {
		return rs
	}
	rs = slices.Clip(rs)
	for line := range strings.Lines(file.Text) {
		if line = strings.TrimRight(line, "\r\n"); !strings.HasSuffix(line, `\ `) {
			line = strings.TrimRight(line, " ")
		}
		if line == "" || line[0] == '#' {
			continue
		}
		var r rule
		line, r.includes = strings.CutPrefix(line, "!")
		if line, r.foldersOnly = strings.CutSuffix(line, "/"); strings.Contains(line, "/") {
			r.below = strings.TrimSuffix(dir, "/") + "/"
		}
		if strings.HasSuffix(line, "/**") {
			line += "/*" // to git, that is what a folder holds and not the folder
		}
		r.pattern = literalBraces.Replace(strings.TrimPrefix(line, "/"))
		if r.literalEnd = r.pattern[strings.LastIndexAny(r.pattern, `*?]\/`)+1:]; doublestar.ValidatePattern(r.pattern) {
			rs = append(rs, r)
		}
	}
	return rs
}
