package guard

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const usersConfig = "[core]\n\tpager = less \\\n  -R\n[alias]\n\thi = \"!echo hi\" ; mine\n"

var additions = []string{
	"[remote \"o\"]\n\turl = ssh://[::1]/r\n\tuploadpack = evil\n",
	"[CORE]\r\nFsMonitor=evil\r\n",
	"[core] editor = evil\n",
	"[user]\nname = a\\\n[core]\npager = evil\n",
	"[user] # c\n[core.x]\nname = x\rpager = evil\n",
	"# comment \\\nst = evil\n",
	"[remote \"o\"]\nurl = \"ext::evil\"\nurl = ex\"t:\":evil\n",
	"[url \"evil\"]\ninsteadOf = https://\n",
}

// Git itself is the judge of what the filtered file means.
func FuzzFilterConfig(f *testing.F) {
	for _, addition := range additions {
		f.Add(addition)
	}
	f.Fuzz(func(t *testing.T, addition string) {
		path, filtered := filepath.Join(t.TempDir(), "config"), filterConfig(usersConfig, usersConfig+addition, "/p/.git", "/p")
		if err := os.WriteFile(path, []byte(filtered), 0o600); err != nil || !strings.HasPrefix(filtered, usersConfig) {
			t.Fatalf("the user's lines are gone from %q (%v)", filtered, err)
		}
		listed, _ := exec.Command("git", "config", "-z", "--list", "--file", path).Output()
		for entry := range strings.SplitSeq(string(listed), "\x00") {
			key, value, _ := strings.Cut(entry, "\n")
			section, _, _ := strings.Cut(key, ".")
			name := key[strings.LastIndex(key, ".")+1:]
			known := slices.Contains(harmless()[section], anyKey) || strings.Contains(strings.Join(harmless()[section], " "), name) || (strings.Contains(strings.Join(addressKeys, " "), section+"."+name) && !strings.HasPrefix(value, "ext::"))
			if !known && entry != "core.pager\nless   -R" && entry != "alias.hi\n!echo hi" {
				t.Fatalf("git reads %q from %q", entry, filtered)
			}
		}
	})
}
