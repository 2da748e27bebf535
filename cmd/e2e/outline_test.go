package e2e

import (
	"strings"
	"testing"

	"noob/core/model/modeltest"
)

func TestOutline(t *testing.T) {
	ls := func(args ...any) modeltest.Call { return modeltest.Tool("ls", args...) }
	w := newWorld(t, modeltest.UseAll(
		ls("outline", "*"), ls("outline", "load user"), ls("path", "web/app.ts", "outline", true), ls("path", "deps", "outline", "*"),
		ls("outline", ""), ls("path", "notes.md", "outline", "*"), ls("path", "private", "outline", "*"),
	), modeltest.Use("write", "path", "new.rs", "content", "pub fn fresh() {}\n"), modeltest.Use("ls", "outline", "fresh"), modeltest.Say("done"))
	w.write("db/store.py", "class Store:\n    def load_user(self, id):\n        pass\n")
	w.write("web/app.ts", "export function start(port: number) {\n}\n")
	w.write("deps/lib/x.go", "package x\n\nfunc Borrowed() {}\n")
	w.write("private/keys.go", "package keys\n\nfunc Concealed() {}\n")
	w.write(".gitignore", "deps/\n")
	w.write("notes.md", "# Notes\n")
	w.env = append(w.env, "NOOB_SANDBOX_HIDE="+w.abs("private"))
	w.run("", "exec", "-p", "map it")
	results := w.server.Last().Results()
	const store, app = "db/store.py\n 1: class Store\n  2: def load_user(self, id)\n", "web/app.ts\n 1: export function start(port: number)\n"
	for i, want := range map[int]string{0: store + app, 1: store, 2: app, 3: "Paths are from deps\nlib/x.go\n 3: func Borrowed()\n", 8: "new.rs\n 1: pub fn fresh()\n"} {
		if rest, ok := strings.CutPrefix(results[i], want); !ok || (rest != "" && !strings.HasPrefix(rest, ".:\n") && !strings.HasPrefix(rest, "deps:\n")) {
			t.Errorf("call %d gave:\n%s", i, results[i])
		}
	}
	wantIn(t, results[4], "notes.md\n")
	wantIn(t, results[5], "use read")
	wantIn(t, results[6], "cannot be used")
	if strings.Contains(w.server.Last().Messages[0].Content, "load_user") {
		t.Error("the map is in the prompt")
	}
}
