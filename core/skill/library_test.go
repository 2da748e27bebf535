package skill

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"noob/core/config"
	"noob/core/policy"
)

type place struct {
	*Library
	t    testing.TB
	root string
}

func newPlace(t testing.TB, single ...string) place {
	root := policy.Real(t.TempDir())
	p := policy.New(root+"/project", root+"/config", &config.Settings{}, []string{"HOME=" + root + "/home", "PATH=" + os.Getenv("PATH")})
	return place{Open(root+"/config", p, single), t, root}
}

func (p place) write(path, text string) {
	path = filepath.Join(p.root, path)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
		p.t.Fatal(err)
	}
}

func (p place) skill(dir, name string) {
	p.write(dir+"/SKILL.md", "\ufeff---\r\nname: "+name+"\r\ndescription: "+dir+"\r\n---\r\n")
}

func (p place) link(target, path string) {
	p.write(filepath.Dir(path)+"/.keep", "")
	if err := os.Symlink(filepath.Join(p.root, target), filepath.Join(p.root, path)); err != nil {
		p.t.Fatal(err)
	}
}

func (p place) exists(path string) bool {
	_, err := os.Lstat(filepath.Join(p.root, path))
	return err == nil
}

func (p place) active() (found string, problems []string) {
	active, problems := p.Active()
	for _, s := range active {
		if s.Origin != BuiltIn {
			found += s.Name + "=" + s.Description + " "
		}
	}
	return found, problems
}

func (p place) install(source string) error {
	located, err := p.Locate(source)
	if err == nil {
		_, err = p.Install(context.Background(), located, p.Own)
	}
	return err
}

func TestTheFirstRootWins(t *testing.T) {
	p := newPlace(t, "extra", "missing")
	dirs := []string{"project/.noob/skills/x", "project/.claude/skills/x", "project/.agents/skills/x", "config/skills/x", "project/extra", "home/.agents/skills/x"}
	for _, dir := range dirs {
		p.skill(dir, "coding")
	}
	for _, dir := range dirs {
		if found, problems := p.active(); found != "coding="+dir+" " || !strings.Contains(fmt.Sprint(problems), "missing is named as a skill") {
			t.Errorf("wanted %s, got %s, %q", dir, found, problems)
		}
		os.RemoveAll(filepath.Join(p.root, dir))
	}
	if all, _ := p.All(); len(all) != 2 || all[0].Origin != BuiltIn || all[1].Name != "web-search" {
		t.Errorf("the built-in skills are %+v", all)
	}
}

func TestLinksAreFollowedButNotToSecrets(t *testing.T) {
	p := newPlace(t)
	p.skill("elsewhere/a", "a")
	p.link("elsewhere/a", "config/skills/a")
	p.skill("home/.ssh/b", "b")
	p.link("home/.ssh/b", "project/.claude/skills/b")
	p.link("nowhere", "project/.claude/skills/c")
	p.link("home/.ssh/b/SKILL.md", "project/.claude/skills/d/SKILL.md")
	p.link("home/.ssh", "project/.agents/skills")
	if found, problems := p.active(); found != "a=elsewhere/a " || len(problems) != 3 || !strings.Contains(problems[0], "private") {
		t.Errorf("%s, %q", found, problems)
	}
	if deleted, err := p.Remove("a"); !deleted || err != nil || p.exists("config/skills/a") || !p.exists("elsewhere/a/SKILL.md") {
		t.Errorf("removing a link: %v, %v", deleted, err)
	}
}

func TestALoneFileIsASkillToo(t *testing.T) {
	p := newPlace(t)
	p.write("config/skills/README.md", "# My skills")
	p.write("config/skills/Review.md", "---\ndescription: lone\n---\n")
	if found, problems := p.active(); found != "review=lone " || problems != nil {
		t.Errorf("%s, %q", found, problems)
	}
	if err := errors.Join(p.Switch("review", false), p.Switch("review", true), p.Switch("review", false)); err != nil || !p.exists("config/skills.off/Review.md") {
		t.Fatal(err)
	}
	if _, err := p.Remove("review"); err != nil || p.exists("config/skills.off/Review.md") || !p.exists("config/skills/README.md") {
		t.Error(err)
	}
}

func TestSwitchingOffKeepsTheFiles(t *testing.T) {
	p := newPlace(t)
	p.skill("config/skills/own", "own")
	p.skill("project/.claude/skills/shared", "shared")
	before, _ := p.active()
	deleted, err := p.Remove("shared")
	if err = errors.Join(err, p.Switch("own", false)); err != nil || deleted || !p.exists("config/skills.off/own/SKILL.md") {
		t.Fatal(deleted, err)
	}
	if found, _ := p.active(); found != "" {
		t.Errorf("still on: %s", found)
	}
	err = errors.Join(p.Switch("own", true), p.Switch("shared", true))
	if found, _ := p.active(); err != nil || found != before {
		t.Errorf("%s, %v", found, err)
	}
}

func TestInstallTakesOnlyTheSkill(t *testing.T) {
	p := newPlace(t)
	p.skill("many/skills/a", "a")
	p.skill("many/skills/b", "b")
	p.write("many/LICENSE", "shared")
	p.link("many/LICENSE", "many/skills/b/LICENSE")
	p.write("home/diary", "private")
	p.link("home/diary", "many/skills/b/diary")
	p.skill("home/Downloads", "lone")
	p.write("home/Downloads/taxes.pdf", "private")

	for source, want := range map[string]string{"many": "holds these skills: a, b", "many#c": "add #NAME", "many/LICENSE": "not a SKILL.md", "config": "no folder"} {
		if err := p.install(p.root + "/" + source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", source, err)
		}
	}
	if err := errors.Join(p.install(` "`+p.root+`/many#B" `), p.install("~/Downloads/SKILL.md")); err != nil {
		t.Fatal(err)
	}
	if !p.exists("config/skills/b/LICENSE") || p.exists("config/skills/b/diary") || !p.exists("config/skills/lone/SKILL.md") || p.exists("config/skills/lone/taxes.pdf") {
		t.Error("the wrong files were copied")
	}
	if err := p.install(p.root + "/many#b"); err == nil || !strings.Contains(err.Error(), "installed already") {
		t.Errorf("installing again: %v", err)
	}
}

func TestAFailedInstallLeavesNothing(t *testing.T) {
	p := newPlace(t)
	p.skill("big", "big")
	p.write("big/weights", "")
	if err := os.Truncate(p.root+"/big/weights", maxBytes+1); err != nil {
		t.Fatal(err)
	}
	for source, want := range map[string]string{p.root + "/big": "64 MiB", "file://" + p.root + "/big": "cannot clone"} {
		err := p.install(source)
		if left, _ := os.ReadDir(p.Own); err == nil || !strings.Contains(err.Error(), want) || len(left) > 0 {
			t.Errorf("%s: %v, and left %v", source, err, left)
		}
	}
}

func TestSources(t *testing.T) {
	for text, want := range map[string]Source{
		"owner/repo":                  {Git: "https://github.com/owner/repo"},
		"owner/repo#pdf":              {Git: "https://github.com/owner/repo", pick: "pdf"},
		"github.com/owner/repo/":      {Git: "https://github.com/owner/repo"},
		"git@example.com:o/r.git":     {Git: "git@example.com:o/r.git"},
		"https://example.com/o/r.git": {Git: "https://example.com/o/r.git"},
		"--upload-pack=x":             {},
		"ext::sh -c x":                {},
		"https://github.com/o/r/blob/main/skills/pdf/SKILL.md": {Git: "https://github.com/o/r", branch: "main", within: "skills/pdf"},
	} {
		if got, err := newPlace(t).Locate(text); got != want || (err != nil) != (want == Source{}) {
			t.Errorf("%s: %#v, %v", text, got, err)
		}
	}
}

func BenchmarkList200Skills(b *testing.B) {
	p := newPlace(b)
	for i := range 200 {
		p.write(fmt.Sprint("config/skills/s", i, "/SKILL.md"), "---\ndescription: "+strings.Repeat("Use it well. ", 20)+"\nlicense: MIT\n---\n"+strings.Repeat("A step.\n", 1000))
	}
	for b.Loop() {
		p.Active()
	}
}

func TestASourceWithSeveralSkillsMayStillMeanOne(t *testing.T) {
	p := newPlace(t)
	p.skill("copies/.claude/skills/notes", "notes")
	p.skill("copies/skills/notes", "notes")
	p.skill("websearch-skill/skills/web-search", "web-search")
	p.skill("websearch-skill/skills/tor", "tor")
	if err := errors.Join(p.install(p.root+"/copies"), p.install(p.root+"/websearch-skill")); err != nil {
		t.Fatal(err)
	}
	if s, _ := p.Find("notes"); s.Description != "copies/skills/notes" || !p.exists("config/skills/web-search") {
		t.Errorf("the wrong ones were installed: %+v", s)
	}
}
