package tool

import (
	"slices"
	"strings"

	"noob/core/gitdir"
	"noob/core/sandbox"
	"noob/core/textfile"
	"noob/proto"
)

func vetCommand(s *Set, c *Call) error {
	script := c.args.text("cmd")
	destroysHistory := removesRepository().MatchString(script) && !changesFolder().MatchString(script) && gitdir.Root(s.Policy.Project) == s.Policy.Project
	// Small models ask to leave the sandbox for no reason, and give up at a no.
	if c.args.boolean("unsandboxed") && !s.Policy.Unconfined && s.Unattended != nil && s.Unattended() && script != s.lastFailed && !destroysHistory {
		c.args["unsandboxed"], c.keptInside = false, true
	}
	switch _, label := s.Mask.Restore(script, ""); {
	case label != "":
		return invalid(label+" only stands for a secret, and the command would use it as it is", "change the file that holds it with edit, which keeps the real value")
	case strings.TrimSpace(script) == "":
		return invalid("cmd is empty", "put the command in cmd")
	case len(script) > maxScript || strings.Contains(script, "\x00"):
		return invalid("cmd is over 128 KiB long or holds a NUL", "create files with write, and keep commands short")
	case jobCommand().MatchString(script) || s.Policy.Unconfined:
	case c.args.boolean("unsandboxed"):
		c.Question = "Run this command outside the sandbox, with all your files, secrets and network?\n" + script
	case s.Sandbox.Tier(s.Policy) == sandbox.TierNone:
		c.Question = "This system has no sandbox. Run this command?\n" + script
	case destroysHistory:
		s.lastFailed = script
		return fail(proto.KindDenied, "this would delete the project's git history, which undo cannot bring back", "if the user asked for that, set unsandboxed to true")
	case s.needsWholeRepository(script):
		c.Question = "This git command can change the whole repository, of which the project is a part. Allow it?\n" + script
	}
	return nil
}

// These catch a model's usual mistakes. They are no part of the sandbox.
var (
	removesRepository = textfile.Pattern(`(^|[;&]\s*)rm\s[^|;&\n]*\s['"]?(\./)?\.git/?['"]?(\s|[;&|]|$)`)
	changesFolder     = textfile.Pattern(`\bcd\s`)
	movesWorkTree     = textfile.Pattern(`\bgit\s+(checkout|switch|stash|rebase|merge|pull|cherry-pick|revert|am|bisect|reset\s[^|;&\n]*--hard)(\s[^|;&\n]*|[|;&]|$)`)
	staysPut          = textfile.Pattern(`\s--\s|\s-[bc]\s+\S+\s*$|stash\s+(list|show)`)
	gitGaveUp         = textfile.Pattern(`(?m)^(warning|error): unable to (unlink|create|rmdir).*(Read-only|Permission denied|busy)`)
)

// needsWholeRepository spots git moving a work tree of which it could write only the project's part:
// it would leave the rest behind, and the next commit would record that as a change.
func (s *Set) needsWholeRepository(script string) bool {
	return s.Policy.WholeRepository != nil && slices.ContainsFunc(movesWorkTree().FindAllString(script, -1), func(git string) bool { return !staysPut().MatchString(git) })
}
