package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"noob/core/model/modeltest"
	"noob/core/trust"
	"noob/proto"
)

func (c *client) setting(name string) proto.Setting {
	var list proto.Settings
	c.require(&proto.ConfigList{}, &list)
	return list.Settings[slices.IndexFunc(list.Settings, func(s proto.Setting) bool { return s.Name == name })]
}

func TestSettingsAreListedAndEveryChoiceIsTaken(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write(w.config(".env"), "# mine\r\nNOOB_CTX=8192 # small\r\nNOOB_API_KEY=sk-dummy-0123456789\r\nNOOB_MEND=perhaps\r\n")
	c := w.serve()
	var list proto.Settings
	c.require(&proto.ConfigList{}, &list)
	if ctx, url := c.setting("ctx"), c.setting("base-url"); ctx.Value != "8192" || ctx.Source != "file" || url.Source != "environment" || len(list.Problems) != 1 {
		t.Errorf("ctx = %+v, base-url = %+v, problems = %q", ctx, url, list.Problems)
	}
	before := w.read(list.File)
	if failure := c.request(&proto.ConfigSet{Key: "ctx", Value: "12"}, nil); failure == nil || w.read(list.File) != before {
		t.Errorf("a bad value gave %v, and the file %q", failure, w.read(list.File))
	}
	for _, s := range list.Settings {
		if s.Label == s.Name && s.About == "" {
			t.Errorf("%s has no line in the settings guide", s.Name)
		}
		for _, choice := range s.Choices {
			c.require(&proto.ConfigSet{Key: s.Name, Value: choice}, nil)
		}
	}
	c.require(&proto.ConfigSet{Key: "ctx", Value: "16384"}, nil)
	wantIn(t, w.read(list.File), "# mine\r\nNOOB_CTX=16384")
	if strings.Contains(c.log(), "sk-dummy") {
		t.Error("the key is in a frame")
	}
}

func TestASecretInsideAValueIsNotShownAndSurvivesAnEdit(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	saved := "NOOB_BASE_URL=" + strings.Replace(w.server.URL, "//", "//ada:dummy1@", 1) + "/old?api-version=2&key=dummy%2B0123456789\n" +
		"NOOB_SEARXNG_URL=http://ada:dummy2@search.test/old\nNOOB_EMBED_URL=http://ada:dummy3@embed.test/old\nNOOB_LLAMA_ARGS=--alias old --api-key dummy-9876543210\n"
	w.write(w.config(".env"), saved)
	w.env = append(w.env, "NOOB_BASE_URL=", "NOOB_WARMUP=off")
	c := w.serve()
	for _, name := range []string{"base-url", "searxng-url", "embed-url", "llama-args"} {
		c.require(&proto.ConfigSet{Key: name, Value: strings.Replace(c.setting(name).Value, "old", "new", 1)}, nil)
	}
	if got := w.read(w.config(".env")); got != strings.ReplaceAll(saved, "old", "new") {
		t.Errorf("the file holds %q", got)
	}
	if strings.Contains(c.log(), "dummy") {
		t.Errorf("a secret is in a frame:\n%s", c.log())
	}
}

func TestAModelIsListedTestedAndChosen(t *testing.T) {
	t.Parallel()
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/v1/models" {
			http.NotFound(w, r)
			return
		}
		fmt.Fprint(w, `{"data":[{"id":"big"},{"id":"big-2"}]}`)
	}))
	defer other.Close()
	w := newWorld(t, modeltest.Use("ls"))
	c := w.serve()
	var tested proto.Findings
	c.require(&proto.ModelTest{Call: true}, &tested)
	wantIn(t, fmt.Sprint(tested), "{ok endpoint "+w.server.URL, "{ok tool calling the model called ls}", "{warn window")

	c.require(&proto.ModelUse{URL: other.URL + "/v1", Model: "big"}, nil)
	var list proto.Servers
	c.require(&proto.ModelList{}, &list)
	if s := list.Servers[0]; !s.InUse || s.URL != other.URL+"/v1" || !s.Models[0].InUse || s.Models[1].InUse || c.state.Session.Model != "big" {
		t.Errorf("servers = %+v, and the session has %+v", list, c.state.Session.Setup)
	}
	other.Close()
	c.require(&proto.ModelTest{}, &tested)
	if wantIn(t, fmt.Sprint(tested), "{fail endpoint"); c.request(&proto.ModelUse{URL: "http://[", Model: "x"}, nil) == nil {
		t.Error("a bad address was taken")
	}
}

func TestInstructionsAreEditedAndRestored(t *testing.T) {
	t.Parallel()
	w := newWorld(t, modeltest.Say("Aye."))
	c := w.serve()
	var builtin, own, restored proto.Instructions
	c.require(&proto.InstructionsRead{}, &builtin)
	wantIn(t, builtin.Runtime, "# Environment", "cwd: . ")
	if c.request(&proto.InstructionsWrite{Text: strings.Repeat("x", 17<<10), Was: builtin.Text}, nil) == nil {
		t.Error("17 KiB were taken")
	}
	w.write(builtin.Path, "\ufeffMine.\r\n")
	if c.request(&proto.InstructionsWrite{Text: "Lost update", Was: builtin.Text}, nil) == nil {
		t.Error("a file that changed meanwhile was overwritten")
	}
	c.require(&proto.InstructionsWrite{Text: "Talk like\na pirate.", Was: "Mine.\n"}, &own)
	if got := w.read(own.Path); got != "\ufeffTalk like\r\na pirate.\r\n" || !own.Own {
		t.Errorf("the file holds %q", got)
	}
	c.require(&proto.SessionNew{}, nil)
	c.turn("hello")
	wantIn(t, w.server.Last().Messages[0].Content, "Talk like\na pirate.")

	w.write(own.Path+".bak", "older")
	c.require(&proto.InstructionsWrite{Was: own.Text}, &restored)
	if restored.Own || restored.Text != builtin.Text || w.read(own.Path+".bak") != "older" {
		t.Errorf("restored = %+v", restored)
	}
	wantIn(t, w.read(restored.Kept), "pirate")
}

func TestSessionsAreMeasuredAndDeletedWithAllTheirFiles(t *testing.T) {
	t.Parallel()
	w := newWorld(t, modeltest.Use("write", "path", "a.txt", "content", "a\n"), modeltest.Say("Done."), modeltest.Say("Open."))
	w.run("", "exec", "--resume", "old", "-p", "write it")
	w.write(w.config("sessions", "theirs.jsonl"), `{"t":"meta","v":1,"id":"theirs"}`+"\n")
	w.write(w.config("no0b.sessions"), "# index\ntheirs ctx=500/4096 /somewhere\nkept /elsewhere\n")
	w.server.NewConversation()
	c := w.serve("--resume", "open")
	c.turn("stay")
	var list proto.Sessions
	c.require(&proto.SessionList{Context: true}, &list)
	for _, s := range list.Sessions {
		if s.ContextUsed < 500 || s.ContextTotal != map[bool]int{true: 4096, false: 131072}[s.ID == "theirs"] {
			t.Errorf("%+v", s)
		}
	}
	files := func(pattern ...string) []string {
		found, _ := filepath.Glob(w.config(pattern...))
		return found
	}
	if len(list.Sessions) != 3 || len(files("checkpoints", "*", "turns", "*")) != 1 {
		t.Fatalf("%d sessions, and the checkpoints %q", len(list.Sessions), files("checkpoints", "*", "turns", "*"))
	}
	var deleted proto.Deleted
	c.require(&proto.SessionDelete{IDs: []string{"old", "open", "theirs", "../no0b"}}, &deleted)
	if !slices.Equal(deleted.IDs, []string{"old", "theirs"}) || len(deleted.Problems) != 2 {
		t.Errorf("deleted = %+v", deleted)
	}
	if left := slices.Concat(files("sessions", "*"), files("checkpoints", "*", "turns", "*")); !slices.Equal(left, files("sessions", "open.*")) || len(left) != 2 {
		t.Errorf("left: %q", left)
	}
	if got := w.read(w.config("no0b.sessions")); got != "# index\nkept /elsewhere\n" {
		t.Errorf("the index holds %q", got)
	}
}

func TestTrustIsListedAndRevoked(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	must(t, trust.Update(w.config(), "/a", func(r *trust.Record) { r.Setup, r.Hosts = "digest", []string{"x.test", "y.test"} }))
	c := w.serve()
	var one, none proto.Grants
	c.require(&proto.TrustRevoke{Project: "/a", Host: "x.test"}, &one)
	c.require(&proto.TrustRevoke{Project: "/a"}, nil)
	c.require(&proto.TrustList{}, &none)
	if fmt.Sprint(one) != "{[{/a true false [y.test]}]}" || len(none.Grants) != 0 || c.request(&proto.TrustRevoke{Project: "/b"}, nil) == nil {
		t.Errorf("after one host: %v; after all: %v", one, none)
	}
}

func TestASessionIsTakenOverOnlyFromTheNamedProcess(t *testing.T) {
	t.Parallel()
	w := newWorld(t, modeltest.Say("One."), modeltest.Say("Two."))
	stale := w.serve("--resume", "s")
	stale.turn("first")
	if out := w.run("", "serve", "--resume", "s", "--take-over", fmt.Sprint(os.Getpid())); out.code != 2 {
		t.Fatalf("naming another process: %+v", out)
	}
	must(t, stale.cmd.Process.Signal(syscall.SIGSTOP)) // as deaf as one that writes to a dead link
	fresh := w.serve("--resume", "s", "--take-over", fmt.Sprint(stale.cmd.Process.Pid))
	fresh.turn("second")

	picker := w.serve("--no-project")
	if failure := picker.request(&proto.SessionOpen{ID: "s"}, nil); failure == nil || failure.Kind != proto.KindHeld {
		t.Fatalf("opening a held session: %v", failure)
	}
	picker.require(&proto.SessionOpen{ID: "s", TakeOver: true}, nil)
	if await[*proto.SessionEnd](fresh); len(picker.state.Items) != 4 {
		t.Errorf("the third process shows:\n%s", picker.log())
	}
}

func TestSkillsAreManagedForEveryProject(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write(w.home+"/release/SKILL.md", "---\nname: release\ndescription: Cut a release.\n---\nTag it.\n")
	c := w.serve()
	listed := func() (found proto.Skill) {
		var list proto.Skills
		c.require(&proto.SkillCatalog{}, &list)
		if at := slices.IndexFunc(list.Skills, func(s proto.Skill) bool { return s.Name == "release" }); at >= 0 {
			found = list.Skills[at]
		}
		return found
	}
	c.require(&proto.SkillAdd{Source: w.home + "/release", Own: true}, nil)
	var prompt proto.Instructions
	c.require(&proto.InstructionsRead{}, &prompt)
	if wantIn(t, prompt.Runtime, "release: Cut a release."); listed().Path != w.config("skills", "release") {
		t.Errorf("installed %+v", listed())
	}
	var text proto.Output
	c.require(&proto.SkillSwitch{Name: "release"}, nil)
	if c.require(&proto.SkillRead{Name: "release"}, &text); !listed().Off || !strings.Contains(text.Text, "Tag it.") {
		t.Errorf("switched off: %+v, with the text %q", listed(), text.Text)
	}
	if c.require(&proto.SkillRemove{Name: "release"}, nil); listed().Name != "" {
		t.Errorf("removed: %+v", listed())
	}
}

// tinyMCP answers each request with what both initialize and tools/list need.
const tinyMCP = `while read -r line; do
	id=$(printf %s "$line" | sed -n 's/.*"id":\([0-9]*\).*/\1/p')
	[ -z "$id" ] || echo '{"jsonrpc":"2.0","id":'$id',"result":{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"tiny","version":"1"},"tools":[{"name":"echo","inputSchema":{"type":"object"}}]}}'
done
`

func TestMCPServersAreManagedWithNoProject(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write(w.home+"/tiny.sh", tinyMCP)
	c := w.serve("--no-project")
	c.require(&proto.MCPAdd{Name: "tiny", Spec: "sh " + w.home + "/tiny.sh", Own: true}, nil)
	c.require(&proto.MCPAdd{Name: "broken", Spec: "no-such-program", Own: true}, nil)
	c.require(&proto.MCPSwitch{Name: "tiny"}, nil)
	var tools proto.MCPTools
	c.require(&proto.MCPTest{Name: "tiny"}, &tools)
	if failure := c.request(&proto.MCPTest{Name: "broken"}, nil); !slices.Equal(tools.Tools, []string{"echo"}) || failure == nil {
		t.Errorf("tiny has %q, and broken gives %v", tools.Tools, failure)
	}
	c.require(&proto.MCPRemove{Name: "broken"}, nil)
	var list proto.MCPServers
	c.require(&proto.MCPCatalog{}, &list)
	if want := (proto.MCPServer{Name: "tiny", Spec: "sh " + w.home + "/tiny.sh", File: w.config("mcp.json"), Off: true}); !slices.Equal(list.Servers, []proto.MCPServer{want}) {
		t.Errorf("listed %+v", list)
	}
}
