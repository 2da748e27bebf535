package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func configWith(t *testing.T, file string, flags Flags, env map[string]string) *Config {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, ".env"), []byte(file), 0o644); err != nil {
		t.Fatal(err)
	}
	c, err := Open(flags, func(name string) string {
		if name == "NOOB_CONFIG_DIR" {
			return dir
		}
		return env[name]
	})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestEnvFileAsPeopleSaveIt(t *testing.T) {
	const clean = "NOOB_MODEL=a$b\\n#1\nNOOB_CTX=8192\nNOOB_READ_DEDUP=off\n"
	utf16 := "\xff\xfe" + strings.Join(strings.Split(clean, ""), "\x00") + "\x00"
	for _, file := range []string{
		clean, "\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), strings.ReplaceAll(clean, "\n", "\r"), utf16,
		"# caf\xe9\n\n  export noob_model = 'a$b\\n#1'  # why\nNOOB_CTX=1\nNOOB_CTX=\"8192\"\nNOOB_READ_DEDUP= No\t# off",
	} {
		if s := configWith(t, file, Flags{}, nil).Settings(); s.Model != `a$b\n#1` || s.Window != 8192 || s.ReadDedup || s.Problems != nil {
			t.Errorf("%q: %+v", file, s)
		}
	}
}

func TestPrecedenceAndProblems(t *testing.T) {
	c := configWith(t, "NOOB_MODEL=file\nNOOB_CTX=5000\nNOOB_MAX_ROUNDS=3\nNOOB_TOOL_CAPS=maybe\ndummy-pasted-key\n",
		Flags{Model: "flag"}, map[string]string{"NOOB_MODEL": "env", "NOOB_CTX": "6000", "NOOB_MAX_ROUNDS": " "})
	s := c.Settings()
	problems := strings.Join(s.Problems, "\n")
	if s.Model != "flag" || s.Window != 6000 || s.MaxRounds != 3 || !s.ToolCaps {
		t.Errorf("%+v", s)
	}
	if !strings.Contains(problems, "line 5 is not KEY=VALUE") || !strings.Contains(problems, "NOOB_TOOL_CAPS takes on or off") || strings.Contains(problems, "dummy") {
		t.Error(problems)
	}
}

func TestKeysWithNoEffectAreNamed(t *testing.T) {
	s := configWith(t, "NOOB_NET=off\nNOOB_THEME=ocean\nbase_url=a.test\nNOOB_API_TOKEN=dummy\nOTHER=dummy\nMODEL=a\nNOOB_MODEL=b\nNOOB_OLD=\n", Flags{}, nil).Settings()
	for i, want := range []string{"write it as NOOB_BASE_URL", "NOOB_NET is not a setting", "NOOB_THEME is read only from the environment"} {
		if len(s.Problems) != 3 || !strings.Contains(s.Problems[i], want) {
			t.Fatalf("%q", s.Problems)
		}
	}
}

func TestALimitOnALineThatCannotBeReadIsAtItsTightest(t *testing.T) {
	s := configWith(t, "NOOB_NETWORK: strict\nexport NOOB_TOOL_RULES=\"bash=deny\n# NOOB_BUDGET_USD 5\nNOOB_CACHE_TTL 1d\n", Flags{}, nil).Settings()
	if s.Sandbox.Network != NetworkOff || s.ToolRules["*"] != Ask || s.Spend.Limits.Dollars != 0 || len(s.Problems) != 5 {
		t.Errorf("%+v", s)
	}
}

func TestWindowAsPeopleWriteIt(t *testing.T) {
	for value, want := range map[string]int{"32768": 32768, "32k": 32768, "128 K": 131072, "32,768": 32768, "1_000_000": 1e6, "2k": 0, "32.768": 0, "3,27,68": 0} {
		if got := configWith(t, "NOOB_CTX="+value, Flags{}, nil).Settings().ChosenWindow(); got != want {
			t.Errorf("%s is %d", value, got)
		}
	}
}

func TestASavedKeyStaysWithItsEndpoint(t *testing.T) {
	sentTo := func(c *Config) (urls []string) {
		for _, url := range []string{"https://a.test/v1", "https://a.test:443/other", "http://a.test/v1", "https://b.test/v1", "http://127.0.0.1:8080/v1"} {
			if key, _ := c.Settings().KeyFor(url); key != "" {
				urls = append(urls, url)
			}
		}
		return urls
	}
	set := func(c *Config, name, value string) {
		setting, err := Find(name)
		if err != nil || c.Set(setting, value) != nil {
			t.Fatal(name, err)
		}
	}
	c := configWith(t, "NOOB_API_KEY=dummy\n", Flags{}, nil)
	want := func(urls string) {
		t.Helper()
		if got := fmt.Sprint(sentTo(c)); got != urls {
			t.Errorf("the key goes to %s", got)
		}
	}
	want("[http://127.0.0.1:8080/v1]")
	set(c, "base-url", "https://a.test/v1")
	want("[https://a.test/v1 https://a.test:443/other]")
	set(c, "base-url", "https://b.test/v1")
	want("[https://a.test/v1 https://a.test:443/other]")
	set(c, "api-key", "another dummy")
	want("[https://b.test/v1]")
	if info, _ := os.Stat(c.File()); info.Mode() != 0o600 {
		t.Errorf("a file with a key has mode %v", info.Mode())
	}
	if urls := sentTo(configWith(t, "", Flags{}, map[string]string{"NOOB_API_KEY": "dummy"})); len(urls) != 5 {
		t.Errorf("an exported key goes only to %v", urls)
	}
}

func FuzzSetEnv(f *testing.F) {
	f.Add("# note\r\nK=1\r\nOTHER='x y'\r\nk=2", `it's "#1"`)
	f.Add("A=1\rK=2\r", " padded # value")
	f.Fuzz(func(t *testing.T, text, value string) {
		before, _ := ParseEnv(text)
		changed, err := setEnv(text, "K", value)
		if err != nil {
			return
		}
		after, _ := ParseEnv(changed)
		got := after["K"]
		delete(before, "K")
		delete(after, "K")
		if got != value || fmt.Sprint(before) != fmt.Sprint(after) {
			t.Fatalf("setting %q in %q gave %q", value, text, changed)
		}
	})
}
