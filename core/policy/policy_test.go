package policy

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"noob/core/config"
)

func TestOtherAgentsSignInsAreHiddenWhereverTheyAre(t *testing.T) {
	p := New("/srv/project", "/srv/config", &config.Settings{}, []string{"HOME=/srv/home", "CODEX_HOME=/srv/codex", "XDG_DATA_HOME=/srv/data"})
	for path, want := range map[string]bool{
		"/srv/home/.claude.json": true, "/srv/codex/auth.json": true, "/srv/data/opencode/auth.json": true,
		"/srv/codex/AGENTS.md": false, "/srv/home/.claude/skills": false, "/srv/project/auth.json": false,
	} {
		if p.IsHidden(path) != want {
			t.Errorf("%s is hidden: %v", path, !want)
		}
	}
}

func TestFollowingLinksFolderByFolderEndsWhereRealDoes(t *testing.T) {
	random, root := rand.New(rand.NewPCG(1, 2)), Real(t.TempDir())
	somewhere := func() string {
		path := root
		for range 1 + random.IntN(4) {
			path = filepath.Join(path, string(rune('a'+random.IntN(4))))
		}
		return path
	}
	for i := range 40 { // what collides with something earlier is left out
		if i%2 == 0 {
			_ = os.Mkdir(somewhere(), 0o755)
		} else {
			_ = os.Symlink(somewhere()+"/x", somewhere())
		}
	}
	p, linked := &Policy{folders: map[string]location{}}, 0
	for range 500 {
		path := somewhere()
		if got, want := p.realOf(path), Real(path); got != want {
			t.Fatalf("%s leads to %s, not %s", path, want, got)
		} else if got != path {
			linked++
		}
	}
	if linked == 0 {
		t.Fatal("no path had a link in it")
	}
}

func BenchmarkNew(b *testing.B) {
	home := Real(b.TempDir())
	for b.Loop() {
		New(home+"/project", home+"/.config/noob", &config.Settings{}, []string{"HOME=" + home})
	}
}
