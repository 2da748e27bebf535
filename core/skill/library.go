package skill

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"noob/assets/skills"
	"noob/core/policy"
	"noob/proto"
)

// A Library is the skills of one user in one project. It remembers nothing, so it sees every change at once.
type Library struct {
	Project string // the folder for installing into the project
	Own     string // the folder for installing for every project

	off    string
	single []string // folders that are one skill each
	policy *policy.Policy
}

// Open takes, beside the usual places, folders that are one skill each.
func Open(configDir string, p *policy.Policy, single []string) *Library {
	return &Library{
		Project: filepath.Join(p.Project, ".noob", "skills"), Own: filepath.Join(configDir, "skills"),
		off: filepath.Join(configDir, "skills.off"), single: single, policy: p,
	}
}

// Active lists the skills that are on, and says what was left out and why.
func (l *Library) Active() (active []Skill, problems []string) {
	all, problems := l.All()
	return slices.DeleteFunc(all, func(s Skill) bool { return s.Off }), problems
}

// All lists the skills, those that are off included. The first of a name wins.
func (l *Library) All() (all []Skill, problems []string) {
	// An empty folder among those switched off stands for a skill that is not ours to move.
	switchedOff, marked := foldersIn(l.off), map[string]bool{}
	for _, dir := range switchedOff {
		marked[filepath.Base(dir.path)] = isEmpty(dir.path)
	}
	seen := map[string]bool{}
	add := func(s Skill, origin string, off bool) {
		if s.Origin, s.Off = origin, off || marked[s.Name]; !seen[s.Name] {
			all, seen[s.Name] = append(all, s), true
		}
	}
	load := func(origin string, off bool, dirs ...folder) {
		for _, dir := range dirs {
			if s, err := l.read(dir, off); err == nil {
				add(s, origin, off)
			} else if !errors.Is(err, fs.ErrNotExist) && !dir.lone { // a lone file may be a README
				problems = append(problems, fmt.Sprintf("the skill in %s is left out: %v; correct its SKILL.md", l.policy.Rel(dir.path), err))
			}
		}
	}
	for _, root := range policy.SkillRoots {
		load(FromProject, false, foldersIn(filepath.Join(l.policy.Project, root))...)
	}
	load(FromUser, false, foldersIn(l.Own)...)
	for _, path := range l.single {
		dir := l.policy.Abs(path)
		if _, _, err := instructionsIn(dir); err != nil {
			problems = append(problems, fmt.Sprintf("%s is named as a skill but holds no SKILL.md; name the skill's own folder", path))
		}
		load(FromUser, false, folder{path: dir})
	}
	load(FromUser, false, foldersIn(filepath.Join(l.policy.Home, ".agents", "skills"))...)
	bundled, _ := skills.Files.ReadDir(".")
	for _, entry := range bundled {
		if s, err := parse(readBuiltIn(entry.Name()), entry.Name()); err == nil {
			add(s, BuiltIn, false)
		}
	}
	load(FromUser, true, switchedOff...)
	return all, problems
}

// A folder may hold a skill. So may a lone NAME.md in its place.
type folder struct {
	path string
	real string // the path without links, where that is known
	lone bool
}

func foldersIn(root string) (dirs []folder) {
	entries, _ := os.ReadDir(root) // most roots do not exist
	if len(entries) == 0 {
		return nil
	}
	realRoot := policy.Real(root)
	for _, entry := range entries {
		switch name := entry.Name(); {
		case name[0] == '.':
		case entry.IsDir():
			dirs = append(dirs, folder{path: root + "/" + name, real: realRoot + "/" + name})
		case strings.EqualFold(filepath.Ext(name), ".md") && !strings.EqualFold(name, "SKILL.md"):
			dirs = append(dirs, folder{path: root + "/" + name, lone: true})
		case !entry.Type().IsRegular():
			dirs = append(dirs, folder{path: root + "/" + name})
		}
	}
	return dirs
}

func isEmpty(dir string) bool {
	entries, err := os.ReadDir(dir)
	return err == nil && len(entries) == 0
}

func instructionsIn(dir string) (path string, isLink bool, err error) {
	for _, name := range []string{"SKILL.md", "skill.md", "Skill.md", "SKILL.MD"} {
		path = filepath.Join(dir, name)
		if info, err := os.Lstat(path); err == nil {
			return path, info.Mode()&fs.ModeSymlink != 0, nil
		}
	}
	return "", false, fs.ErrNotExist
}

func (l *Library) read(dir folder, forUser bool) (Skill, error) {
	path, isLink, err := instructionsIn(dir.path)
	if err != nil && dir.lone {
		path = dir.path
	} else if err != nil {
		return Skill{}, err
	}
	resolved := dir.real + "/" + filepath.Base(path)
	if isLink || dir.real == "" {
		resolved = policy.Real(path)
	}
	if !forUser && l.policy.IsHidden(resolved) {
		return Skill{}, errors.New("it leads to a private file")
	}
	return readFile(path)
}

// Find returns the skill of this name, on or off.
func (l *Library) Find(name string) (Skill, error) {
	all, _ := l.All()
	if at := slices.IndexFunc(all, func(s Skill) bool { return s.Name == Normal(name) }); at >= 0 {
		return all[at], nil
	}
	return Skill{}, proto.Fail(proto.KindNotFound, fmt.Sprintf("there is no skill %.80q", name), "/skills lists them")
}

// Switch turns a skill on or off in every project.
func (l *Library) Switch(name string, on bool) error {
	s, err := l.Find(name)
	if err != nil || s.Off != on {
		return err
	}
	switch root := filepath.Dir(s.Path()); {
	case on && root == l.off:
		return move(s.Path(), l.Own)
	case on:
		return os.Remove(filepath.Join(l.off, s.Name))
	case root == l.Own:
		return move(s.Path(), l.off)
	}
	return os.MkdirAll(filepath.Join(l.off, s.Name), 0o700)
}

func move(dir, root string) error {
	target := filepath.Join(root, filepath.Base(dir))
	if _, err := os.Lstat(target); err == nil {
		return proto.Fail(proto.KindDenied, target+" is in the way", "move or remove it first")
	}
	if err := os.MkdirAll(root, 0o700); err != nil {
		return err
	}
	return os.Rename(dir, target)
}

// Remove deletes a skill from one of noob's own folders. Any other is only
// switched off, as other programs may use it.
func (l *Library) Remove(name string) (deleted bool, err error) {
	s, err := l.Find(name)
	if err != nil {
		return false, err
	}
	root := filepath.Dir(s.Path())
	if !slices.Contains([]string{l.Project, l.Own, l.off}, root) || (root == l.Project && policy.Real(root) != root) {
		return false, l.Switch(name, false)
	}
	bin, err := os.MkdirTemp(root, ".removing-")
	if err != nil {
		return false, err
	}
	err = os.Rename(s.Path(), filepath.Join(bin, s.Name)) // in one step, and a link rather than what it leads to
	return err == nil, errors.Join(err, os.RemoveAll(bin))
}
