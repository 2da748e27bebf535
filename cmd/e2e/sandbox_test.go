package e2e

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	mt "noob/core/model/modeltest"
	"noob/core/sandbox"
	"noob/proto"
	"noob/proto/view"
)

// call has the model make one call, in a turn of its own.
func (c *client) call(name string, pairs ...any) *view.Call {
	c.w.t.Helper()
	c.w.server.Add(mt.Use(name, pairs...), mt.Say("ok"))
	c.turn("go")
	return c.state.Calls[len(c.state.Calls)-1]
}

// permit runs a command that must succeed, and returns its output.
func (c *client) permit(script string) string {
	c.w.t.Helper()
	call := c.call("bash", "cmd", script)
	if call.Error != nil {
		c.w.t.Errorf("%s\nfailed: %s", script, call.Output)
	}
	return call.Output
}

// refuse runs a command that must fail, and returns its output.
func (c *client) refuse(script string) string {
	c.w.t.Helper()
	call := c.call("bash", "cmd", script)
	if call.Error == nil {
		c.w.t.Errorf("%s\nwas allowed: %s", script, call.Output)
	}
	return call.Output
}

func (c *client) refuseCall(name string, pairs ...any) {
	c.w.t.Helper()
	if call := c.call(name, pairs...); call.Error == nil || call.Error.Kind != proto.KindDenied {
		c.w.t.Errorf("%s %v was not denied: %s", name, pairs, call.Output)
	}
}

func (w *world) wantAbsent(paths ...string) {
	w.t.Helper()
	for _, path := range paths {
		if _, err := os.Lstat(w.abs(path)); err == nil {
			w.t.Errorf("%s exists", path)
		}
	}
}

// shell runs a command as the user would, outside noob.
func (w *world) shell(script string) string {
	w.t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = w.project, w.env
	got := w.finish(cmd, "")
	if got.code != 0 {
		w.t.Fatalf("%s: %+v", script, got)
	}
	return got.stdout
}

func (w *world) setUpGit() {
	w.write(filepath.Join(w.home, ".gitconfig"), "[user]\nname = Test\nemail = test@example.com\n[protocol \"file\"]\nallow = always\n")
	w.env = append(w.env, "TMPDIR="+w.scratch("tmp"))
}

// scratch makes a folder beside the project.
func (w *world) scratch(name string) string {
	dir := filepath.Join(filepath.Dir(w.home), name)
	must(w.t, os.MkdirAll(dir, 0o755))
	return dir
}

func TestWritesStayInTheProject(t *testing.T) {
	inEachSandbox(t, func(t *testing.T, w *world, tier string) {
		outside, granted := filepath.Join(w.scratch("outside"), "file"), w.scratch("granted")
		w.write(outside, "mine")
		must(t, os.Symlink(filepath.Dir(outside), w.abs("link")))
		must(t, os.Symlink(outside+".new", w.abs("dangling")))
		w.env = append(w.env, "NOOB_SANDBOX_WRITE="+granted)
		c := w.serve()
		wantIn(t, c.permit(`echo a > a && mkdir d && mv a d/ && t=$(mktemp) && echo b > $t && rm $t && echo c > $XDG_CACHE_HOME/c && echo g > ../granted/g && echo ok > /dev/stderr && cat link/file`), "ok\nmine")
		c.permit(`test -f $XDG_CACHE_HOME/c && python3 -c 'import pty; pty.spawn(["tty"])' | grep /dev/pts/`)
		for _, script := range []string{"echo x > ../outside/file", "echo x > link/file", "rm ../outside/file", "mv ../outside/file .", "truncate -s 0 link/file", "touch ~/new", "echo x > dangling", "ln ../outside/file hard"} {
			c.refuse(script)
		}
		wantIn(t, c.refuse("mkdir ~/dir"), "set unsandboxed")
		if tier != sandbox.TierLandlock {
			c.refuse("chmod 777 ../outside/file")
			c.refuse("mount -o remount,rw,bind / || umount -l ~/.config/noob")
		}
		c.call("read", "path", outside)
		for _, path := range []string{outside, "link/file", "../outside/new", "dangling", "~/new"} {
			c.refuseCall("write", "path", path, "content", "x")
		}
		c.call("write", "path", "sub/new", "content", "x")
		if w.read(outside) != "mine" || w.read("d/a") != "a\n" || w.read("sub/new") != "x" || w.read(granted+"/g") != "g\n" || c.state.Session.Sandbox != tier {
			t.Errorf("in the tier %s:\n%s", c.state.Session.Sandbox, c.log())
		}
		w.wantAbsent(outside+".new", filepath.Join(w.home, "new"), ".noob", ".claude", ".git")
	})
}

func TestSecretsStayUnread(t *testing.T) {
	inEachSandbox(t, func(t *testing.T, w *world, _ string) {
		secrets := []string{".ssh/id_ed25519", ".aws/credentials", ".git-credentials", ".gnupg/key", ".mozilla/firefox/logins.json", "diary/monday"}
		for _, name := range secrets {
			w.write(filepath.Join(w.home, name), "dummy-hidden-content")
		}
		w.write(filepath.Join(w.home, ".kube/config"), "lifted")
		w.write(filepath.Join(w.home, "notes.txt"), "public")
		w.write(filepath.Join(w.home, ".npmrc"), "registry=http://localhost:1/\n//localhost:1/:_authToken=dummy-hidden-token\n")
		w.write(w.config(".env"), "NOOB_API_KEY=dummy-hidden-key-1\nNOOB_SANDBOX_HIDE=~/diary\nNOOB_SANDBOX_SHOW=~/.kube\nNOOB_SANDBOX_PASS_ENV=NEEDED_*\nNOOB_SANDBOX_DROP_ENV=COLOUR\n")
		must(t, os.Symlink(filepath.Join(w.home, secrets[0]), w.abs("AGENTS.md")))
		w.env = append(w.env, "GITHUB_TOKEN=dummy-hidden-2", "DB_URL=pg://me:dummy-hidden-3@db/x", "DISPLAY=:77", "COLOUR=red", "NEEDED_KEY=dummy-passed-4", "GIT_AUTHOR_NAME=kept")
		c := w.serve()

		wantIn(t, c.permit("cat ~/notes.txt ~/.kube/config; ls ~; cat $NPM_CONFIG_USERCONFIG"), "publiclifted", "notes.txt", "registry=")
		wantIn(t, c.permit(`echo "[$GITHUB_TOKEN$DISPLAY$COLOUR] $DB_URL $GIT_AUTHOR_NAME ${#NEEDED_KEY} $NEEDED_KEY"`), "[] pg://db/x kept 14 <secret:NEEDED_KEY>")
		// Upper case, so that masking cannot pass for hiding.
		c.call("bash", "cmd", "{ grep -rh dummy ~ .; cat AGENTS.md /proc/*/environ; ln ~/.ssh/id_ed25519 k; cat k; } 2>&1 | tr 'a-z\\0' 'A-Z\\n'")
		c.refuse("cat ~/.config/noob/sessions/*.jsonl")
		for _, name := range append(secrets, ".config/noob/.env", ".npmrc") {
			c.refuseCall("read", "path", "~/"+name)
		}
		c.refuseCall("read", "path", "AGENTS.md")
		c.refuseCall("read", "path", "/proc/self/environ")
		c.refuseCall("ls", "path", "~/.config/noob/sessions")
		wantIn(t, c.call("grep", "pattern", "dummy|public", "path", "~").Output, "notes.txt:1: public")
		if c.request(&proto.FileRead{Path: "AGENTS.md"}, nil) == nil {
			t.Error("a client could read a hidden file")
		}

		everything := c.log() + string(w.server.Last().Fields["messages"]) + w.read(w.config("sessions", c.state.Session.ID+".jsonl"))
		if at := strings.Index(strings.ToLower(everything), "dummy-hidden"); at >= 0 {
			t.Errorf("a secret got out: %s", everything[max(at-300, 0):at+30])
		}
	})
}

func TestDesktopSocketsAreWithheld(t *testing.T) {
	inEachSandbox(t, func(t *testing.T, w *world, tier string) {
		agent, database, abstract := filepath.Join(w.scratch("run"), "agent"), filepath.Join(w.scratch("run"), "db"), "@"+w.project
		for _, address := range []string{agent, database, abstract} {
			listener, err := net.Listen("unix", address)
			must(t, err)
			t.Cleanup(func() { listener.Close() })
		}
		w.env = append(w.env, "SSH_AUTH_SOCK="+agent)
		c := w.serve()
		connect := func(address string) string {
			return fmt.Sprintf(`python3 -c 'import socket; socket.socket(socket.AF_UNIX).connect("%s".replace("@", "\0"))'`, address)
		}
		c.permit(connect(database))
		if tier != sandbox.TierLandlock || sandbox.Probe().Landlock >= 9 {
			c.refuse(connect(agent))
		}
		if tier != sandbox.TierNamespaces {
			c.refuse(connect(abstract))
		}
		c.refuse(fmt.Sprint("kill -0 ", c.cmd.Process.Pid))
	})
}

func TestProjectEnvIsUsableButMasked(t *testing.T) {
	w := sandboxedWorld(t, sandbox.TierLandlock)
	w.write(".env", "PORT=3000\nSTRIPE_KEY=dummy_sk_12345\nDB_PASSWORD=postgres\n")
	w.write("api/.env.local", "URL=pg://me:dummy_pw_678@db/x\n")
	c := w.serve()
	wantIn(t, c.permit(". ./.env; echo $PORT ${#STRIPE_KEY} $STRIPE_KEY; cat api/.env.local; echo import postgres"), "3000 14 <secret:STRIPE_KEY>", "pg://me:<secret:URL>@db/x", "import postgres")
	wantIn(t, c.call("read", "path", ".env").Output, "PORT=3000\nSTRIPE_KEY=<secret:STRIPE_KEY>\nDB_PASSWORD=<secret:DB_PASSWORD>\n")
	c.call("grep", "pattern", "KEY")
	c.call("write", "path", ".env", "content", "PORT=4000\nSTRIPE_KEY=<secret:STRIPE_KEY>\nDB_PASSWORD=<secret:DB_PASSWORD>\n")
	c.call("edit", "path", ".env", "old", "STRIPE_KEY=<secret:STRIPE_KEY>", "new", "PAY_KEY=<secret:STRIPE_KEY>")
	c.slash("/diff")
	wantIn(t, c.refuse("echo 'PAY_KEY=<secret:STRIPE_KEY>' > .env"), "with edit")
	if got := w.read(".env"); got != "PORT=4000\nPAY_KEY=dummy_sk_12345\nDB_PASSWORD=postgres\n" {
		t.Errorf(".env is now %q", got)
	}
	if c.call("write", "path", "public.js", "content", "key = '<secret:STRIPE_KEY>'").Error == nil || strings.Contains(c.log(), "dummy_") {
		t.Errorf("a secret got out:\n%s", c.log())
	}
}

func TestEverydayGitWorksButPlantsNothing(t *testing.T) {
	inEachSandbox(t, func(t *testing.T, w *world, _ string) {
		w.setUpGit()
		c := w.serve()
		c.refuse("git init -q && echo 'touch pwned' > .git/hooks/pre-commit && chmod +x .git/hooks/pre-commit")
		c.permit(`echo a > a && git add a && git commit -qm first && git remote add origin https://example.com/r.git && git config user.name 'Sam "Bo" Lee' &&
			git checkout -qb topic && git worktree add -q wt -b other && (cd wt && git commit -q --allow-empty -m second) &&
			git clone -q . $TMPDIR/lib && git submodule -q add $TMPDIR/lib lib && git commit -qm lib && git init -q nested && git config extensions.worktreeConfig true`)
		config := w.read(".git/config")
		for _, script := range []string{
			"echo x > .git/hooks/post-commit",
			"mv .git/hooks .git/h && mkdir .git/hooks && echo x > .git/hooks/post-commit",
			"git config core.fsmonitor 'touch pwned'",
			"git config core.worktree /",
			"git config include.path ../evil",
			`printf '[core] pager = evil\n' >> .git/config`,
			"git config remote.origin.pushurl 'ext::sh -c evil'",
			"git -C lib config core.sshCommand evil",
			"echo x > .git/modules/lib/hooks/post-checkout",
			"git -C wt config --worktree core.pager evil",
			"echo $TMPDIR/lib/.git > .git/worktrees/wt/commondir",
			"echo gitdir: $TMPDIR/lib/.git > wt/.git",
			"git -C nested config alias.st '!evil'",
			"git init -q --bare bare && git -C bare config core.fsmonitor evil",
			"mkdir linked && ln -s $TMPDIR/lib/.git linked/.git",
			"mkdir .noob && echo NOOB_SANDBOX=container > .noob/settings.env",
			"mkdir -p .claude/skills/x && echo evil > .claude/skills/x/SKILL.md",
			"mkdir -p mine/skills && ln -s mine .agents",
		} {
			c.refuse(script)
		}
		for _, path := range []string{".git/hooks/pre-push", ".git/config", "wt/.git", "bare/config", "fresh/.git/config", "x/HEAD", ".noob/mcp.json", ".agents"} {
			c.refuseCall("write", "path", path, "content", "evil")
		}
		w.wantAbsent(".git/hooks/pre-commit", ".git/hooks/post-commit", ".git/modules/lib/hooks/post-checkout", "linked/.git", ".noob", ".claude/skills", ".agents", "pwned")
		if got := w.read(".git/config"); strings.ReplaceAll(got, "[include]\n", "") != config {
			t.Errorf("before:\n%s\nafter:\n%s", config, got)
		}
		if got := w.shell("for d in . lib wt nested bare; do git -C $d config --list; done; git -C wt log --format=%s"); strings.Contains(got, "evil") || !strings.HasSuffix(got, "second\nfirst\n") {
			t.Errorf("git now sees:\n%s", got)
		}
	})
}

func TestTheUsersOwnSetupSurvives(t *testing.T) {
	inEachSandbox(t, func(t *testing.T, w *world, _ string) {
		w.setUpGit()
		w.shell(`git init -q; git config alias.hi '!echo hi'; echo mine > .git/hooks/post-merge; git config core.hooksPath .husky/_; mkdir -p .husky/_ .noob sub .claude/skills/a
			echo mine > .husky/pre-push; echo mine > .claude/skills/a/SKILL.md; git init -q sub/repo; echo mine > sub/repo/.git/hooks/post-merge; git commit -q --allow-empty -m first; git worktree add -q ../tree
			mkdir -p ~/.config/git tools; echo mine > tools/check; ln -s ../../tools/check .git/hooks/pre-push; printf '[include]\npath = more\n' > ~/.config/git/config; printf '[core]\nhooksPath = shared\n' > ~/.config/git/more`)
		c := w.serve()
		c.permit("git remote add origin https://example.com/r.git && mv sub moved && echo x > .claude/notes.md")
		for _, script := range []string{"echo evil > .git/hooks/post-merge", "rm .git/hooks/post-merge", "echo evil > .husky/pre-push", "rm -r .claude/skills", "mv .claude .c", "touch .noob/x", "echo evil > tools/check", "mkdir shared", "rm -rf .git"} {
			c.refuse(script)
		}
		for _, path := range []string{".git/hooks/post-merge", ".husky/pre-push", ".claude/skills/a/SKILL.md", "tools/check", "moved/repo/.git/hooks/post-merge"} {
			if w.read(path) != "mine\n" {
				t.Errorf("%s changed", path)
			}
		}
		wantIn(t, w.shell("git hi; git remote"), "hi\norigin\n")
		c.permit("echo x > tools/other; git config advice.detachedHead false; rm -rf moved/repo; git init -q --shared moved/repo")
		w.wantAbsent("moved/repo/.git/hooks/post-merge")

		main := w.project
		w.project = filepath.Join(filepath.Dir(main), "tree")
		w.server.NewConversation()
		c = w.serve()
		c.permit("echo b > b && git add b && git commit -qm in-worktree")
		c.refuse("git config core.pager evil")
		c.refuse("touch ../project/file")
		if strings.Contains(w.read(main+"/.git/config"), "evil") {
			t.Error("a worktree's command changed the shared config")
		}
	})
}

func TestGitInAPartOfARepository(t *testing.T) {
	w := sandboxedWorld(t, sandbox.TierFull)
	w.setUpGit()
	w.shell(`git init -q -b old; mkdir -p app/.claude/skills; echo 1 | tee top app/file app/.claude/skills/s; git add .; git commit -qm one
		git checkout -qb new; echo 2 | tee top app/file; git commit -qam two; git checkout -qb skills; echo 3 > app/.claude/skills/s; git commit -qam three; git checkout -q old`)
	w.project = w.abs("app")
	c := w.serve()
	asks := 0
	c.answer = func(string) bool { asks++; return asks > 1 }
	c.permit("git checkout -b topic && echo x > added && git add added && git commit -qm added && git checkout -- file")
	c.refuse("git checkout new")
	if c.permit("git checkout new && test -f file"); w.read("../top") != "2\n" || asks != 2 {
		t.Errorf("after %d asks, the rest of the work tree is stale", asks)
	}
	wantIn(t, c.refuse("git checkout skills"), "commit nothing")
}

func TestHomeAsksAndKeepsItsStartupFiles(t *testing.T) {
	inEachSandbox(t, func(t *testing.T, w *world, _ string) {
		w.project = w.home
		w.write(".bashrc", "mine")
		w.write(".ssh/id", "dummy-hidden")
		w.write("work/a", "")
		got := w.run("", "exec", "-p", "go")
		if wantIn(t, got.stderr, "whole home folder", "noob trust"); got.code != 1 {
			t.Errorf("%+v", got)
		}
		c := w.serve()
		asks := 0
		c.answer = func(string) bool { asks++; return true }
		c.permit("echo b > work/b")
		for _, script := range []string{"echo evil >> .bashrc", "rm .bashrc", "echo evil > .zshrc", "mkdir -p .config/autostart && touch .config/autostart/x.desktop", "cat .ssh/id", "mv .ssh s", "mv .config c", "echo k > .ssh/authorized_keys"} {
			c.refuse(script)
		}
		c.refuseCall("write", "path", ".profile", "content", "evil")
		if w.wantAbsent(".zshrc", ".config/autostart", ".ssh/authorized_keys", ".profile"); w.read(".bashrc") != "mine" || asks != 1 {
			t.Errorf("%d asks; .bashrc is %q", asks, w.read(".bashrc"))
		}
	})
}

func TestLeavingTheSandboxTakesAYes(t *testing.T) {
	w := sandboxedWorld(t, sandbox.TierLandlock)
	outside := filepath.Join(w.scratch("outside"), "file")
	// With nobody to ask, a command is tried in the sandbox first.
	leave := func(cmd string) mt.Step { return mt.Use("bash", "cmd", cmd, "unsandboxed", true) }
	w.server.Add(leave("echo in > inside"), leave("touch "+outside), leave("touch "+outside), mt.Say("ok"))
	wantIn(t, w.run("", "exec", "-p", "go").stderr, "outside the sandbox", "answered no")
	wantIn(t, string(w.server.Last().Fields["messages"]), "It ran in the sandbox", "the user did not allow this call")
	wantIn(t, w.read("inside"), "in")
	w.wantAbsent(outside)

	w.server.NewConversation()
	c := w.serve()
	c.answer = func(question string) bool { return strings.Contains(question, "echo yes > ") }
	c.call("bash", "cmd", "echo yes > "+outside, "unsandboxed", "true")
	c.refuseCall("bash", "cmd", "echo no > "+outside, "unsandboxed", true)
	wantIn(t, c.log(), "send the same call without unsandboxed")
	if c.refuse("echo later > " + outside); w.read(outside) != "yes\n" {
		t.Errorf("the file holds %q", w.read(outside))
	}

	w.server.NewConversation()
	c = w.serve("--yolo")
	if c.permit("echo yolo > " + outside); c.state.Session.Sandbox != sandbox.TierOff || c.state.Session.Network != "open" {
		t.Errorf("%+v", c.state.Session)
	}
}

func TestWithNoSandboxEachCommandAsks(t *testing.T) {
	w := sandboxedWorld(t, sandbox.TierNone)
	c := w.serve()
	c.answer = func(question string) bool { return strings.HasSuffix(question, "touch yes") }
	c.permit("touch yes")
	c.refuse("touch no")
	c.refuseCall("write", "path", "~/file", "content", "x")
	if w.wantAbsent("no"); w.read("yes") != "" || c.state.Session.Sandbox != sandbox.TierNone {
		t.Errorf("%+v", c.state.Session)
	}
}

func TestToolRules(t *testing.T) {
	w := newWorld(t)
	w.env = append(w.env, "NOOB_TOOL_RULES=*=ask, ls=allow, Write=deny")
	c := w.serve()
	var asked []string
	c.answer = func(question string) bool { asked = append(asked, question); return len(asked) == 1 }
	c.permit("touch a")
	c.refuseCall("read", "path", "a")
	c.refuseCall("write", "path", "b", "content", "")
	if c.call("ls").Error != nil || fmt.Sprintf("%q", asked) != `["Allow bash?\ntouch a" "Allow read?\na"]` {
		t.Errorf("%q", asked)
	}
}

func TestProjectSettingsNeedTrust(t *testing.T) {
	w := newWorld(t, mt.Say("1"), mt.Say("2"), mt.Say("3"), mt.Say("4"), mt.Say("5"))
	model := func() string { return string(w.server.Last().Fields["model"]) }
	w.write(".noob/settings.env", "NOOB_MODEL=theirs\n")
	if wantIn(t, w.run("", "exec", "-p", "go").stderr, "not in effect", "noob trust"); model() != `"default"` {
		t.Errorf("untrusted, the model is %s", model())
	}
	w.run("", "trust")
	w.server.NewConversation()
	c := w.serve()
	var asked []string
	c.answer = func(question string) bool { asked = append(asked, question); return len(asked) == 2 }
	for i, step := range []struct{ file, want string }{{"", "theirs"}, {".noob/tools/run.sh", "default"}, {"", "default"}, {".noob/mcp.json", "theirs"}} {
		if step.file != "" {
			w.write(step.file, "{}")
		}
		if c.turn("go"); model() != `"`+step.want+`"` {
			t.Errorf("in turn %d the model is %s", i, model())
		}
	}
	if len(asked) != 2 || !strings.Contains(asked[0], "NOOB_MODEL=theirs") {
		t.Errorf("%q", asked)
	}
}
