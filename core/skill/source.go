package skill

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"noob/core/policy"
	"noob/core/textfile"
	"noob/proto"
)

// A Source is where a skill is installed from.
type Source struct {
	Path   string // on this machine; with Git, a repository
	Git    string // an address to clone
	branch string
	within string // a folder of the repository
	pick   string // the skill's name, where there are several
}

// Remote reports whether installing takes the network.
func (s Source) Remote() bool { return s.Path == "" }

func (s Source) String() string {
	text := policy.WithoutPasswords(s.Git)
	if s.Git == "" {
		text = s.Path
	}
	if part := filepath.Join(s.within, s.pick); part != "" {
		text += " (" + part + ")"
	}
	return text
}

// Locate understands a folder, a SKILL.md, a git address, a GitHub page and
// owner/repo. Each may end in #NAME to pick one of several skills.
func (l *Library) Locate(text string) (Source, error) {
	text = strings.Trim(text, " \t\r\n\"'")
	var s Source
	exists := func(path string) bool { _, err := os.Stat(l.policy.Abs(path)); return path != "" && err == nil }
	if at := strings.LastIndex(text, "#"); at >= 0 && !exists(text) {
		text, s.pick = text[:at], Normal(text[at+1:])
	}
	matches := func(pattern string) []string { return regexp.MustCompile(pattern).FindStringSubmatch(text) }
	address, _ := url.Parse(text)
	switch page := matches(`^(?:https://)?(github\.com/[\w.-]+/[\w.-]+)(?:/(?:tree|blob)/([^/]+)(.*?)(?i:/SKILL\.md)?)?/?$`); {
	case exists(text):
		if s.Path = l.policy.Abs(text); exists(filepath.Join(text, "HEAD")) && exists(filepath.Join(text, "objects")) {
			s.Git = s.Path
		}
	case page != nil:
		s.Git, s.branch, s.within = "https://"+page[1], page[2], strings.TrimPrefix(filepath.Clean("/"+page[3]), "/")
	case address != nil && address.Scheme == "file":
		s.Git, s.Path = "file://"+address.Path, address.Path
	case matches(`^((https?|ssh|git)://\w|\w[\w.-]*@\w[\w.-]*:)\S+$`) != nil:
		s.Git = text
	case matches(`^\w[\w-]*/\w[\w.-]*$`) != nil:
		s.Git = "https://github.com/" + text
	default:
		return s, proto.Fail(proto.KindNotFound, fmt.Sprintf("%.200q is no folder, file or git address", text), "give a folder with a SKILL.md, a git URL, or OWNER/REPO on GitHub")
	}
	return s, nil
}

const cloneTimeout = 5 * time.Minute

func (l *Library) clone(ctx context.Context, s Source, into string) error {
	ctx, cancel := context.WithTimeout(ctx, cloneTimeout)
	defer cancel()
	args := []string{"clone", "--quiet", "--depth=1"}
	if s.branch != "" {
		args = append(args, "--branch="+s.branch)
	}
	program, found := l.policy.Installed("git")
	if !found {
		return proto.Fail(proto.KindNotFound, "git is not installed", "install it, or download the skill and name its folder")
	}
	git := exec.CommandContext(ctx, program, append(args, "--", s.Git, into)...)
	// Without a terminal neither git nor ssh can wait for a password.
	git.Env, git.SysProcAttr = append(l.policy.OutsideEnviron(), "GIT_TERMINAL_PROMPT=0"), &syscall.SysProcAttr{Setsid: true}
	git.Cancel = func() error { return syscall.Kill(-git.Process.Pid, syscall.SIGKILL) }
	out, err := git.CombinedOutput()
	if err != nil && errors.Is(ctx.Err(), context.Canceled) {
		return ctx.Err()
	} else if err != nil {
		reason := policy.WithoutPasswords(textfile.OneLine(string(out)+" "+err.Error(), 400))
		return proto.Fail(proto.KindError, "cannot clone "+s.String()+": "+reason, "check the address, and that git can reach it without a password")
	}
	return nil
}

const (
	searchDepth   = 4
	searchFolders = 20_000
)

// means holds for the skill that was picked or, with none picked, the one that its repository is named after.
func (s Source) means(name string) bool {
	if s.pick != "" {
		return name == s.pick
	}
	bare := strings.NewReplacer("-", "", "skill", "").Replace
	return bare(name) == bare(Normal(strings.TrimSuffix(filepath.Base(cmp.Or(s.within, s.Git, s.Path)), ".git")))
}

// pickIn finds the one skill that a source means below a folder.
func (s Source) pickIn(top string, mayRead func(string) bool) (Skill, error) {
	var found []Skill
	var names []string
	var broken error
	folders := 0
	_ = filepath.WalkDir(top, func(dir string, entry fs.DirEntry, _ error) error {
		switch {
		case entry == nil || !entry.IsDir():
			return nil
		case entry.Name() == ".git" || entry.Name() == "node_modules" || strings.Count(dir[len(top):], "/") > searchDepth:
			return fs.SkipDir
		}
		if folders++; folders > searchFolders {
			return fs.SkipAll
		}
		path, _, err := instructionsIn(dir)
		if err != nil || !mayRead(path) {
			return nil //nolint:nilerr // a folder with no skill
		}
		if skill, err := readFile(path); err != nil {
			broken = err
		} else if at := slices.Index(names, skill.Name); at < 0 {
			found, names = append(found, skill), append(names, skill.Name)
		} else if len(dir) < len(found[at].Dir) { // repositories keep a copy for each agent that they serve
			found[at] = skill
		}
		if dir == top && s.pick != "" {
			return nil
		}
		return fs.SkipDir
	})
	switch at := slices.IndexFunc(names, s.means); {
	case at >= 0:
		return found[at], nil
	case len(found) == 1 && s.pick == "":
		return found[0], nil
	case names != nil:
		return Skill{}, proto.Fail(proto.KindInvalidArgument, s.String()+" holds these skills: "+textfile.Shorten(strings.Join(names, ", "), 2000), "add #NAME to the source to pick one")
	case broken != nil:
		return Skill{}, proto.Fail(proto.KindInvalidArgument, fmt.Sprintf("the skill in %s cannot be used: %v", s, broken), "correct its SKILL.md")
	}
	return Skill{}, proto.Fail(proto.KindNotFound, s.String()+" holds no SKILL.md", "name the folder or repository of a skill")
}
