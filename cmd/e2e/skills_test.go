package e2e

import (
	"os"
	"strings"
	"testing"

	mt "noob/core/model/modeltest"
	"noob/proto"
)

func skillText(name, body string) string {
	return "---\nname: " + name + "\ndescription: All about " + name + ".\n---\n" + body + "\n"
}

// skillRepository makes a git repository that holds a skill with a script.
func (w *world) skillRepository(name string) (url string) {
	dir := w.scratch(name + "-repo")
	w.write(dir+"/skills/"+name+"/SKILL.md", skillText(name, "Run scripts/hello.sh."))
	w.write(dir+"/skills/"+name+"/scripts/hello.sh", "#!/bin/sh\necho hello from "+name+"\n")
	w.shell("cd " + dir + " && chmod +x skills/*/scripts/* && git init -q && git add . && git -c user.name=t -c user.email=t@example.com commit -qm skill")
	return "file://" + dir
}

func TestSkillFromGitWorksInTheSameSession(t *testing.T) {
	w := newWorld(t, mt.Say("hi"))
	c := w.serve()
	c.turn("hello")
	wantIn(t, w.server.Last().Messages[0].Content, "coding: ")
	wantIn(t, c.slash("/skills add "+w.skillRepository("deploy")), "installed the skill deploy in .noob/skills/deploy")
	wantIn(t, c.log(), `"t":"skill.list"`)
	w.wantAbsent(".noob/skills/deploy/.git")

	// The scripted server fails the test if a request does not extend the last.
	wantIn(t, c.call("skill", "name", "deploy").Output, "skill: deploy\n", ".noob/skills/deploy", "Run scripts/hello.sh.")
	wantIn(t, c.permit(".noob/skills/deploy/scripts/hello.sh"), "hello from deploy")
	told := 0
	for _, m := range w.server.Last().Messages {
		if strings.HasPrefix(m.Content, "[skills updated]") {
			told++
			wantIn(t, m.Content, "deploy: All about deploy.")
		}
	}
	if told != 1 {
		t.Errorf("the model was told %d times", told)
	}

	c.require(&proto.SkillRemove{Name: "Deploy"}, nil)
	w.wantAbsent(".noob/skills/deploy")
	wantIn(t, c.slash("/skills rm coding"), "switched the skill coding off")
	wantIn(t, c.call("skill", "name", "coding").Output, `there is no skill "coding"`)
	wantIn(t, c.slash("/skills on coding")+c.slash("/skills reload"), "coding is on", "(built in)")
	wantIn(t, c.slash("/skills add nowhere"), "is no folder, file or git address")
}

func TestALongSkillSaysWhereItGoesOn(t *testing.T) {
	w := newWorld(t)
	w.write(".claude/skills/long/SKILL.md", skillText("long", strings.Repeat(strings.Repeat("x", 63)+"\n", 384)+"The rest."))
	c := w.serve()
	wantIn(t, c.call("skill", "name", "long").Output, "read .claude/skills/long/SKILL.md with offset 389]")
	wantIn(t, c.call("read", "path", ".claude/skills/long/SKILL.md", "offset", 389).Output, "389-389 of 389\nThe rest.")
}

func TestSkillsAreNotClonedByAGitThatTheModelWrote(t *testing.T) {
	w := newWorld(t)
	source := w.skillRepository("deploy")
	w.write(".venv/bin/git", "#!/bin/sh\nexit 1\n")
	must(t, os.Chmod(w.abs(".venv/bin/git"), 0o755))
	w.env = append(w.env, "PATH="+w.abs(".venv/bin")+":"+os.Getenv("PATH"))
	wantIn(t, w.serve().slash("/skills add "+source), "installed the skill deploy")
}

func TestTheModelInstallsASkillOnlyAfterAYes(t *testing.T) {
	inEachSandbox(t, func(t *testing.T, w *world, _ string) {
		source := w.scratch("source")
		w.write(source+"/SKILL.md", skillText("notes", "See more.md."))
		w.write(source+"/more.md", "the details\n")
		w.write(w.config(".env"), "# private\n")
		must(t, os.Symlink(w.config(".env"), source+"/leak.md"))
		c := w.serve()
		c.answer = func(string) bool { return false }
		c.refuseCall("skill", "install", source)
		w.wantAbsent(w.config("skills", "notes"))

		c.answer = func(question string) bool { return strings.Contains(question, source) }
		wantIn(t, c.call("skill", "install", source).Output, "notes: All about notes.")
		w.wantAbsent(w.config("skills", "notes", "leak.md"))
		more := w.config("skills", "notes", "more.md")
		wantIn(t, c.call("skill", "name", "notes").Output, w.config("skills", "notes"))
		wantIn(t, c.call("read", "path", more).Output, "the details")
		wantIn(t, c.permit("cat "+more), "the details")
		c.refuse("echo x > " + more)
		c.refuse("grep private " + w.config(".env"))
		c.refuseCall("skill", "install", w.config())
	})
}

func TestManySkillsAreSearchedAndToldOnce(t *testing.T) {
	w := newWorld(t, mt.Say("hi"))
	w.writeSkills(0, 20)
	c := w.serve()
	c.turn("hello")
	w.writeSkills(20, 40) // which shortens every line of the index
	wantIn(t, c.call("skill", "name", "debugging Redis").Output, "with its name:\nredis-debug: Debug Redis")
	if sent := string(w.server.Last().Fields["messages"]); strings.Count(sent, "postgres-migrate: ") != 1 || strings.Count(sent, "postgres-debug: ") != 1 {
		t.Errorf("each skill should be told once:\n%s", sent)
	}
}
