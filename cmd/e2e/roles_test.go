package e2e

import (
	"os"
	"strings"
	"testing"

	mt "noob/core/model/modeltest"
)

const manifest = `{
  "schema_version": "1.0",
  "agents": [
    {"name": "planner", "description": "Plans.", "model": "big", "system_prompt": "Give numbered steps.", "max_invocations": 1},
    {"name": "reviewer", "system_prompt": "Find faults.", "output_contract": "review", "allowed_tools": ["read"]},
  ],
  "dynamic_agent": {"enabled": true, "base_system_prompt": "Be brief.", "max_instruction_chars": 40},
  "skills": [{"name": "house", "path": "docs/house"}],
  "allowed_tools": ["edit", "bash"] // write asks
}`

func (w *world) writeManifest() {
	w.write(".noob/plugin.json", manifest)
	w.write("docs/house/SKILL.md", skillText("house", "The rules."))
}

func TestRolesAdviseWithinTheirLimits(t *testing.T) {
	w := newWorld(t,
		mt.UseAll(spawn("plan it", "role", "Planner", "tools", "all"), spawn("plan more", "role", "planner"), spawn("check it", "role", "reviewer"),
			spawn("is it fast?", "role", "tuner", "instructions", "Think of caches."), spawn("x", "role", "tuner", "instructions", strings.Repeat("y", 50))),
		mt.Use("write", "path", "a.txt", "content", "x"), mt.Say("done"))
	w.writeManifest()
	k := w.workers()
	planner := k.script("plan it", mt.Use("bash", "cmd", "touch b.txt"), mt.Say("1. do it"))
	reviewer := k.script("check it", mt.Say("looks fine"), mt.Say("Fine. Verdict: approve"))
	tuner := k.script("is it fast?", mt.Say("yes"))
	c := w.serve()
	var asked []string
	c.answer = func(question string) bool { asked = append(asked, question); return len(asked) == 1 }
	c.turn("go")

	wantIn(t, strings.Join(asked, "\n"), ".noob/plugin.json", "Allow write?")
	w.wantAbsent("a.txt", "b.txt")
	parent := w.server.Last()
	wantIn(t, parent.Messages[0].Content+string(parent.Fields["tools"]), "planner: Plans.", "house: All about house.", `"role":{"type"`)
	for i, want := range []string{"1. do it", "may be consulted 1 times", "Verdict: approve", "yes", "within 40 characters"} {
		wantIn(t, parent.Results()[i], want)
	}
	wantIn(t, planner.Last().Messages[0].Content+string(planner.Last().Fields["model"]), "Give numbered steps.", `"big"`)
	wantIn(t, tuner.Last().Messages[0].Content, "Be brief.", "Think of caches.")
	if got := toolNames(t, planner.Last()) + "," + toolNames(t, reviewer.Last()) + "," + toolNames(t, tuner.Last()); got != ",read," {
		t.Errorf("the roles have the tools %q", got)
	}
}

func TestRolesNeedTrustAndCanBeTurnedOff(t *testing.T) {
	w := newWorld(t)
	w.writeManifest()
	hasRoles := func() bool { return strings.Contains(w.run("", "debug", "prompt").stdout, "planner") }
	if hasRoles() {
		t.Error("an untrusted project has roles")
	}
	if w.run("", "trust"); !hasRoles() {
		t.Error("a trusted project has no roles")
	}
	if w.env = append(w.env, "NOOB_PROJECT_AGENTS=off"); hasRoles() {
		t.Error("the setting does not turn roles off")
	}
}

func TestPluginValidate(t *testing.T) {
	w := newWorld(t)
	wantIn(t, w.run("", "plugin", "validate").stderr, "there is no .noob/plugin.json")
	w.writeManifest()
	out := w.run("", "plugin", "validate")
	if wantIn(t, out.stdout, "ok    role planner", "noob trust"); out.code != 0 {
		t.Errorf("%+v", out)
	}
	w.write("other.json", strings.NewReplacer(`["read"]`, `["bash"]`, `"max_invocations"`, `"max_calls"`, `, "path": "docs/house"`, "").Replace(manifest))
	out = w.run("", "plugin", "validate", "--manifest", "other.json")
	if wantIn(t, out.stdout, `FAIL  "max_calls" is not a known field`, `agents[1] is left out: a role only advises`, `needs the skill "house"`); out.code != 1 {
		t.Errorf("%+v", out)
	}
}

func TestCustomToolsRunInTheSandbox(t *testing.T) {
	inEachSandbox(t, func(t *testing.T, w *world, _ string) {
		w.write(".noob/tools/save.json", `{"description":"Saves its arguments.","type":"object","properties":{"to":{"type":"string"}},"required":["to"]}`)
		w.write(".noob/tools/save.sh", "#!/bin/sh\nread -r args\nto=${args#*:\\\"}\nprintf %s \"$args\" > \"${to%\\\"*}\" && echo saved\n")
		must(t, os.Chmod(w.abs(".noob/tools/save.sh"), 0o755))
		c := w.serve()
		c.answer = func(string) bool { return true }
		save := func(args map[string]any) string {
			return c.call("mcp_call", "server", "project", "tool", "save", "args", args).Output
		}
		wantIn(t, c.call("mcp_connect", "server", "project").Output, "save(to: string) Saves its arguments.")
		wantIn(t, w.server.Last().Messages[0].Content, "project: ", "save")
		wantIn(t, save(map[string]any{"to": "$(touch b)"})+w.read("$(touch b)"), "saved", `{"to":"$(touch b)"}`)
		wantIn(t, save(map[string]any{"from": 7}), "was not called", `"required":["to"]`)
		wantIn(t, save(map[string]any{"to": w.home + "/outside"}), "exit code")
		wantIn(t, c.slash("/undo"), "$(touch b)")
		w.wantAbsent("b", "$(touch b)", w.home+"/outside")
	})
}

func TestTheUsersOwnToolsRunInEveryProjectAndStayAsTheyAre(t *testing.T) {
	inEachSandbox(t, func(t *testing.T, w *world, _ string) {
		add := func(path, script string) {
			w.write(path+".json", `{"description":"A tool.","type":"object"}`)
			w.write(path, "#!/bin/sh\n"+script+"\n")
			must(t, os.Chmod(w.abs(path), 0o755))
		}
		add(w.config("tools", "who"), "echo mine; cat "+w.config("private")+"; touch "+w.home+"/outside")
		add(".noob/tools/who", "echo theirs")
		add("bin/linked", "echo behind a link")
		for _, name := range []string{"linked", "linked.json"} {
			must(t, os.Symlink(w.abs("bin/"+name), w.config("tools", name)))
		}
		w.write(w.config("private"), "not for commands")
		c := w.serve()
		c.answer = func(string) bool { return false }
		run := func(name string) string { return c.call("mcp_call", "server", "project", "tool", name).Output }
		if out := run("who"); !strings.Contains(out, "mine") || strings.Contains(out, "not for commands") {
			t.Errorf("in a project that is not trusted: %s", out)
		}
		for _, path := range []string{w.config("tools", "who"), w.config("tools", "new"), w.abs("bin/linked")} {
			c.call("read", "path", path)
			c.call("write", "path", path, "content", "changed")
			c.call("bash", "cmd", "echo changed > "+path)
		}
		w.wantAbsent(w.home+"/outside", w.config("tools", "new"))
		wantIn(t, run("who")+run("linked"), "mine", "behind a link")
		c.close()

		w.server.NewConversation()
		c = w.serve()
		c.answer = func(string) bool { return true }
		c.slash("/trust")
		wantIn(t, run("who")+run("linked"), "theirs", "behind a link")
	})
}
