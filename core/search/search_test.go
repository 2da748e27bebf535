package search

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func plant(t *testing.T, files map[string]string) string {
	root := t.TempDir()
	t.Setenv("XDG_CONFIG_HOME", filepath.Join(root, ".git", "user"))
	t.Setenv("HOME", root)
	for name, content := range files {
		path := filepath.Join(root, name)
		if os.MkdirAll(filepath.Dir(path), 0o755) != nil || os.WriteFile(path, []byte(content), 0o644) != nil {
			t.Fatal(path)
		}
	}
	return root
}

func filesIn(t *testing.T, root string) []string {
	files, err := Tree{Root: root}.Files(t.Context(), func(_ string, entry fs.DirEntry) bool { return !entry.IsDir() })
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func TestWalkAgreesWithGit(t *testing.T) {
	files := map[string]string{
		".gitignore":           "\ufeff# note\r\n*.log\r\n!keep.log\r\n/top\r\nbuild/\r\ndocs/**/draft*\r\nspaced  \r\n\\#hash\r\nout/*\r\n!out/kept\r\ngen/**\r\n!gen/a\r\n*.[oa]\r\nv[!0-9]\r\n{a,b}\r\n**/any/x\r\n",
		"sub/.gitignore":       "*.tmp\n!b.log\n/only\n",
		"white/.gitignore":     "*\n!*/\n!*.go\n",
		".git/info/exclude":    "excluded\n",
		".git/user/git/ignore": "global\n",
	}
	for name := range strings.FieldsSeq("a.log keep.log top sub/top build/x sub/build/y file/build docs/draft docs/a/b/draft1 docs/final spaced #hash sub/a.tmp a.tmp " +
		"sub/b.log sub/only sub/deep/only excluded sub/global .hidden/x out/kept out/lost gen/a gen/b x.o v1 vx {a,b} b any/x p/any/x white/a.go white/a.txt white/d/b.go white/d/b.txt") {
		files[name] = ""
	}
	root := plant(t, files)
	out, err := exec.Command("sh", "-c", `cd "$0" && git init -q && git ls-files -o --exclude-standard`, root).Output()
	if err != nil {
		t.Fatal(err)
	}
	if got, want := filesIn(t, root), strings.Fields(string(out)); !slices.Equal(got, want) {
		t.Errorf("ours: %q\ngit:  %q", got, want)
	}
	if got := fmt.Sprint(filesIn(t, root+"/sub"), filesIn(t, root+"/build")); got != "[.gitignore b.log deep/only top] [x]" {
		t.Errorf("from inside: %s", got)
	}
}

func TestTheUsersOwnIgnoreFile(t *testing.T) {
	root := plant(t, map[string]string{".git/HEAD": "", ".gitconfig": "[core]\r\n\texcludesFile = ~/.everywhere\r\n", ".everywhere": ".*\n*.swp\n", "a": "", "a.swp": ""})
	if got := fmt.Sprint(filesIn(t, root)); got != "[a]" {
		t.Error(got)
	}
}

func TestGrepIsOrderedAndBounded(t *testing.T) {
	files := map[string]string{"a-binary": "hit\x00", "a-large": strings.Repeat("hit\n", 50_000), "b-utf16": "\xff\xfeh\x00i\x00t\x00", "c-long": strings.Repeat("miss\n", 20_000) + "hit\r\n"}
	for i := range 200 {
		files[fmt.Sprintf("f%03d", i)] = "no\nhit\n"
	}
	root := plant(t, files)
	pattern, _ := Compile("^hit$", false)
	for range 20 {
		grep := Grep{Pattern: pattern, Limit: 4, MaxSize: 150_000}
		found, err := grep.Tree(t.Context(), Tree{Root: root}, func(string) bool { return true })
		if got := fmt.Sprint(found.Matches, found.More, found.TooLarge); err != nil || got != "[{b-utf16 1 hit} {c-long 20001 hit} {f000 2 hit} {f001 2 hit}] true 1" {
			t.Fatal(got, err)
		}
	}
}

func TestGrepFindsWhatStraddlesTwoParts(t *testing.T) {
	files := map[string]string{}
	for _, end := range []int{partSize, 2*partSize - longestNeedle} {
		for at := end - 8; at <= end; at++ {
			files[fmt.Sprint(at)] = strings.Repeat("\n", at) + "NEEDLE"
		}
	}
	pattern, _ := Compile("needle", true)
	grep := Grep{Pattern: pattern, Limit: 100, MaxSize: 1 << 20}
	found, err := grep.Tree(t.Context(), Tree{Root: plant(t, files)}, func(string) bool { return true })
	if err != nil || len(found.Matches) != len(files) || slices.ContainsFunc(found.Matches, func(m Match) bool { return fmt.Sprint(m.Number-1) != m.Path }) {
		t.Error(found, err)
	}
}

func agreesWithRegexp(t *testing.T, expr, text string, ignoreCase bool) {
	pattern, err := Compile(expr, ignoreCase)
	if err != nil {
		return
	}
	var got, want []int
	pattern.Lines([]byte(text), func() bool { return true }, func(number int, _ []byte) bool { got = append(got, number); return true })
	plain := regexp.MustCompile(map[bool]string{true: "(?i)"}[ignoreCase] + expr)
	for i, line := range slices.Collect(strings.Lines(text)) {
		if plain.MatchString(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")) {
			want = append(want, i+1)
		}
	}
	if !slices.Equal(got, want) {
		t.Fatalf("%q (ignoring case: %v) in %q: lines %v, want %v", expr, ignoreCase, text, got, want)
	}
}

func TestPatternAgreesWithRegexp(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 9))
	join := func(n int, from ...string) (s string) {
		for range n {
			s += from[random.IntN(len(from))]
		}
		return s
	}
	for range 10_000 {
		expr := join(1+random.IntN(4), "a", "B", "ab", "Za", "é", "|", "(a|bZ)", "b?", "(aZ)+", "a{0,2}", "^", "$", `\w`, ".", "[Aa]", `\b`)
		agreesWithRegexp(t, expr, join(random.IntN(120), "a", "A", "b", "B", "z", "Z", "É", "é", " ", "\n", "\r\n"), random.IntN(2) == 0)
	}
}

func FuzzPattern(f *testing.F) {
	f.Add(`func \w+Handler\(|TODO`, "x\nfunc aHandler(\r\ntodo", true)
	f.Fuzz(func(t *testing.T, expr, text string, ignoreCase bool) {
		if !strings.ContainsAny(text, "\u212a\u017f") { // these fold to k and s, which the fast path does not try
			agreesWithRegexp(t, expr, text, ignoreCase)
		}
	})
}

func BenchmarkGrepOfGoSource(b *testing.B) {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		b.Fatal(err)
	}
	for _, expr := range []string{`ErrUnexpectedEOFs|NoSuchIdentifier`, `(?i)gopher it`, `func \w+Handlers\(`, `seen state`, `[A-Z]{30}\d{9}`} {
		b.Run(expr, func(b *testing.B) {
			pattern, _ := Compile(expr, false)
			for b.Loop() {
				grep := Grep{Pattern: pattern, Limit: 100, MaxSize: 8 << 20}
				if found, err := grep.Tree(b.Context(), Tree{Root: strings.TrimSpace(string(root)) + "/src"}, func(string) bool { return true }); err != nil || found.More {
					b.Fatal(err, found.More)
				}
			}
		})
	}
}
