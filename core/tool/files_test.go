package tool

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"noob/core/config"
	"noob/core/model"
	"noob/core/model/modeltest"
	"noob/core/policy"
	"noob/core/repomap"
	"noob/core/textfile"
	"noob/proto"
)

// A project is the tools at work in a scratch folder.
type project struct {
	t *testing.T
	*Set
}

func newProject(t *testing.T, files map[string]string) project {
	dir, settings := policy.Real(t.TempDir()), &config.Settings{ToolCaps: true, ReadDedup: true}
	p := project{t, &Set{
		Policy: policy.New(dir, t.TempDir(), settings, []string{"HOME=" + t.TempDir()}), Settings: settings, Mask: &policy.Mask{},
		Fill: func() (int, int, int) { return 10_000, 100_000, 75_000 },
	}}
	for name, content := range files {
		p.put(name, content)
	}
	return p
}

func (p project) must(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

func (p project) put(name, content string) {
	path := p.Policy.Abs(name)
	p.must(errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)))
}

func (p project) holds(name, want string) {
	p.t.Helper()
	if got, _ := os.ReadFile(p.Policy.Abs(name)); string(got) != want {
		p.t.Errorf("%s holds %q, want %q", name, got, want)
	}
}

func (p project) try(ctx context.Context, name string, pairs ...any) Result {
	return p.Run(ctx, p.Prepare(model.Call{ID: "c", Name: name, Args: modeltest.Tool(name, pairs...).Args}, false))
}

func (p project) ok(name string, pairs ...any) string {
	p.t.Helper()
	r := p.try(p.t.Context(), name, pairs...)
	if r.Failure != nil {
		p.t.Fatalf("%s %v: %s", name, pairs, r.Text)
	}
	return r.Text
}

// fails wants an error that holds some text and a remedy.
func (p project) fails(want, name string, pairs ...any) {
	p.t.Helper()
	if r := p.try(p.t.Context(), name, pairs...); r.Failure == nil || r.Failure.Remedy == "" || !strings.Contains(r.Text, want) {
		p.t.Errorf("%s %v should fail with %q: %s", name, pairs, want, r.Text)
	}
}

func (p project) same(got, want string) {
	p.t.Helper()
	if got != want {
		p.t.Errorf("got  %.400q\nwant %.400q", got, want)
	}
}

func TestReadWindowsAndCaps(t *testing.T) {
	p := newProject(t, map[string]string{
		"small": "\ufeffa\r\nb\r\nc", "empty": "", "tall": strings.Repeat("x\n", 600),
		"wide": strings.Repeat("é", 600), "heavy": strings.Repeat(strings.Repeat("y", 399)+"\n", 200),
	})
	p.same(p.ok("read", "path", "small"), "small lines 1-3 of 3\na\nb\nc\n")
	p.same(p.ok("read", "path", "small", "offset", "2", "limit", 1.0), "small lines 2-2 of 3\nb\n[1 more line is not shown: read with offset 3]\n")
	p.same(p.ok("read", "path", "empty"), "empty is empty")
	p.same(p.ok("read", "path", "tall", "limit", 9999), "tall lines 1-500 of 600\n"+strings.Repeat("x\n", 500)+"[100 more lines are not shown: read with offset 501]\n")
	p.same(strings.Split(p.ok("read", "path", "wide"), "\n")[1], strings.Repeat("é", 499)+"…")
	p.same(strings.Split(p.ok("read", "path", "heavy"), "\n")[0], "heavy lines 1-102 of 200")
	p.fails("only 3 lines", "read", "path", "small", "offset", 4)
	p.fails(`"offset" must be of type integer`, "read", "path", "small", "offset", "soon")
	p.Settings.ToolCaps = false
	p.same(p.ok("read", "path", "tall"), "tall lines 1-600 of 600\n"+strings.Repeat("x\n", 600))
}

func TestRereadingAnUnchangedFileIsShort(t *testing.T) {
	p := newProject(t, map[string]string{"f": "text\n"})
	var shown []bool
	read := func() { shown = append(shown, strings.Contains(p.ok("read", "path", "f"), "text")) }
	read()
	read()
	read() // it insists
	p.put("f", "other text\n")
	read()
	p.Settings.ReadDedup = false
	read()
	p.same(fmt.Sprint(shown), "[true false true true true]")
}

func TestWhatIsNotTextGetsAnAnswer(t *testing.T) {
	p := newProject(t, map[string]string{"binary": "\x7fELF\x00", "huge": "", "src/parser.go": ""})
	p.must(errors.Join(syscall.Mkfifo(p.Policy.Abs("pipe"), 0o644), os.Truncate(p.Policy.Abs("huge"), 1<<30)))
	for path, want := range map[string]string{
		"binary": "binary", "pipe": "pipe", "huge": "64 MiB", "src": "folder", "binary/x": "not a folder",
		"src/parsr.go": "did you mean src/parser.go?", "lib/Parser.go": "did you mean src/parser.go?",
	} {
		p.fails(want, "read", "path", path)
		p.fails(want, "edit", "path", path, "old", "a", "new", "b")
	}
	p.fails("regular file", "read", "path", "/dev/zero")
	p.fails("pipe", "write", "path", "pipe", "content", "x")
	p.fails("pipe", "grep", "pattern", "x", "path", "pipe")
	p.same(p.ok("grep", "pattern", "ELF"), "no matches in 3 files; try a shorter pattern or ignore_case")
}

func TestChangesNeedAFreshRead(t *testing.T) {
	p := newProject(t, map[string]string{"f": "one\n"})
	p.fails("not read it", "write", "path", "f", "content", "x")
	p.fails("not read it", "edit", "path", "f", "old", "one", "new", "x")
	p.ok("read", "path", "./f")
	p.put("f", "two\n")
	p.fails("changed since", "edit", "path", "f", "old", "two", "new", "x")
	p.holds("f", "two\n")
	p.ok("read", "path", "f")
	p.ok("edit", "path", "f", "old", "two", "new", "three")
	p.ok("write", "path", p.Policy.Abs("f"), "content", "four\n")
	p.must(os.Chmod(p.Policy.Abs("f"), 0o444))
	p.fails("read-only", "write", "path", "f", "content", "five\n")
	p.holds("f", "four\n")
}

func TestEditErrorsPointTheWay(t *testing.T) {
	const text = "start\nx = 1\nfunc total(items int) {\nx = 1\nend\n"
	p := newProject(t, map[string]string{"f": text})
	p.ok("read", "path", "f")
	p.fails("2 times in f, at lines 2, 4", "edit", "path", "f", "old", "x = 1", "new", "y")
	p.fails("nearest lines, 2-4:\nx = 1\nfunc total(items int) {\n", "edit", "path", "f", "old", "func total(item int) {", "new", "y")
	p.fails("may already be made", "edit", "path", "f", "old", "func sum(items int) {", "new", "func total(items int) {")
	p.fails("old is empty", "edit", "path", "f", "old", "", "new", "y")
	p.fails(`"new" is missing`, "edit", "path", "f", "old", "x")
	p.holds("f", text)
	p.same(p.ok("edit", "path", "f", "old", "x = 1\n", "new", "", "all", "true"), "edited f (2 replacements)")
}

func TestEncodingsSurviveEditAndWrite(t *testing.T) {
	wide := func(s string) string { return "\xff\xfe" + strings.Join(strings.Split(s, ""), "\x00") + "\x00" }
	for before, after := range map[string]string{
		"\ufeffcafé\r\nold\r\n": "\ufeffcafé\r\nnéw\r\n",
		"caf\xe9\nold":          "caf\xe9\nn\xe9w",
		wide("caf\xe9\r\nold"):  wide("caf\xe9\r\nn\xe9w"),
	} {
		p := newProject(t, map[string]string{"edited": before, "written": before})
		p.same(p.ok("read", "path", "edited"), "edited lines 1-2 of 2\ncafé\nold\n")
		p.ok("read", "path", "written")
		p.ok("edit", "path", "edited", "old", "old", "new", "néw")
		p.ok("write", "path", "written", "content", "café\nnéw\n")
		p.holds("edited", after)
		p.holds("written", after)
	}
	p := newProject(t, map[string]string{"latin": "caf\xe9\n"})
	p.ok("read", "path", "latin")
	p.same(p.ok("grep", "pattern", "café"), "latin:1: café\n1 match")
	p.fails("cannot hold", "edit", "path", "latin", "old", "caf", "new", "日本")
}

func TestAChangeWaitsForTheLease(t *testing.T) {
	p := newProject(t, nil)
	release, err := textfile.LockFolder(t.Context(), p.Policy.Project)
	p.must(err)
	p.fails("another noob process", "write", "path", "f", "content", "x")
	if _, err := os.Stat(p.Policy.Abs("f")); err == nil {
		t.Error("it wrote while another held the lease")
	}
	release()
	p.ok("write", "path", "f", "content", "x")
}

func TestGrepGlobAndLs(t *testing.T) {
	p := newProject(t, map[string]string{
		".gitignore": "dist\n", "dist/a.go": "Needle", "a.go": "x\nNeedle()\n", "src/b.go": "needle", "src/c.ts": strings.Repeat("z", 9000) + " Needle", ".git/a.go": "Needle",
	})
	p.must(os.Chtimes(p.Policy.Abs("a.go"), time.Time{}, time.Unix(1, 0)))
	p.same(p.ok("grep", "pattern", "needle", "ignore_case", true, "glob", "*.go"), "a.go:2: Needle()\nsrc/b.go:1: needle\n2 matches")
	p.same(p.ok("grep", "pattern", "Needle", "path", "src", "glob", "src/*.ts"), "src/c.ts:1: …"+strings.Repeat("z", 124)+" Needle\n1 match")
	p.same(p.ok("grep", "pattern", "Needle", "path", "dist"), "dist/a.go:1: Needle\n1 match")
	p.fails(`put \ before`, "grep", "pattern", "Nowhere(")
	p.same(p.ok("grep", "pattern", "Needle("), "a.go:2: Needle()\n1 match\n[the pattern was read as plain text]")
	p.same(p.ok("grep", "pattern", `nowhere\|needle`, "glob", "*.ts,*.go"), "src/b.go:1: needle\n1 match\n[\\| was read as |]")
	p.put("app/[id]/[slug].tsx", "")
	for _, pattern := range []string{"app/[id]/*.tsx", "**/[id]/*", "[slug].tsx", "app/*/[[]slug*"} {
		p.same(p.ok("glob", "pattern", pattern), "app/[id]/[slug].tsx")
	}
	p.same(p.ok("glob", "pattern", "*.go"), "src/b.go\na.go")
	p.same(p.ok("glob", "pattern", "./*.go"), "a.go")
	p.same(p.ok("glob", "pattern", p.Policy.Project+"/src/**/*.{ts,js}"), "src/c.ts")
	p.fails("not a glob", "glob", "pattern", "[a")
	p.same(p.ok("ls"), ".:\n.git/\n.gitignore\na.go\napp/\ndist/\nsrc/")

	for i := range 250 {
		p.put(fmt.Sprint("many/", i), "many")
	}
	for want, text := range map[int]string{101: p.ok("grep", "pattern", "many"), 201: p.ok("glob", "pattern", "many/*"), 202: p.ok("ls", "path", "many")} {
		if lines := strings.Split(text, "\n"); len(lines) != want || !strings.Contains(lines[want-1], "narrow") {
			t.Errorf("%d lines, ending %q", len(lines), lines[len(lines)-1])
		}
	}
}

func TestPlanAndContext(t *testing.T) {
	p := newProject(t, nil)
	r := p.try(t.Context(), "todo", "todos", `[{"content":"a","status":"Completed"},{"content":"b","status":"in progress"}]`)
	p.same(fmt.Sprint(r.Text, r.Events[0].(*proto.PlanState).Steps), "plan: 1/2 done[{a completed} {b in_progress}]")
	p.fails("step 1 has the status", "plan", "todos", []proto.Step{{Content: "a", Status: "soon"}})
	p.fails("not a list", "plan", "todos", 3)
	p.same(p.ok("context"), "about 10000 of 100000 tokens used (10%); the compaction point is 75000")
}

func TestArgumentsThatAModelFilledInForNoReason(t *testing.T) {
	p := newProject(t, map[string]string{"quokka.py": "pass\n", "notes.txt": "a note\n", "short": "1\n2\n3\n"})
	p.Map = &repomap.Index{CacheDir: t.TempDir()}
	for want, got := range map[string]string{
		"notes.txt\nquokka.py": p.ok("ls", "path", "", "outline", "*"),
		"a note":               p.ok("read", "path", "notes.txt", "offset", 0, "limit", 0),
		"1\n2\n3":              p.ok("read", "path", "short", "limit", 1),
		"pass":                 p.ok("read", "path", "quokka.py", "offset", "", "limit", nil),
		"notes.txt:1: a note":  p.ok("grep", "pattern", "note", "path", "", "glob", "", "ignore_case", nil),
	} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in %q", want, got)
		}
	}
}

func TestGlobKeepsTheNewestOfMany(t *testing.T) {
	p := newProject(t, map[string]string{"a/b/deep.txt": ""})
	for i := range 1000 {
		name := fmt.Sprint("a/", i, ".txt")
		p.put(name, "")
		p.must(os.Chtimes(p.Policy.Abs(name), time.Time{}, time.Unix(int64(1+i*7%1000), 0)))
	}
	if got := strings.Split(p.ok("glob", "pattern", "*/*.txt"), "\n"); got[0] != "a/857.txt" || got[199] != "a/400.txt" || !strings.HasPrefix(got[200], "[200 of 1000;") {
		t.Error(got)
	}
}
