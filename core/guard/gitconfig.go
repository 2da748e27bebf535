package guard

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"noob/core/gitdir"
	"noob/core/policy"
)

// The keys that everyday git commands write, none of which names a program or
// points git elsewhere. Git has too many of the other kind to list those instead.
var harmless = sync.OnceValue(func() map[string][]string {
	return map[string][]string{
		"core": {
			"repositoryformatversion", "filemode", "bare", "logallrefupdates", "ignorecase", "symlinks", "precomposeunicode",
			"autocrlf", "eol", "safecrlf", "quotepath", "abbrev", "whitespace", "sparsecheckout", "sparsecheckoutcone", "untrackedcache",
			"sharedrepository", "compression", "preloadindex", "longpaths", "trustctime", "commitgraph",
		},
		"user":       {"name", "email", "useconfigonly"},
		"remote":     {"fetch", "push", "tagopt", "prune", "mirror", "promisor", "partialclonefilter", "pushdefault", "gh-resolved"},
		"branch":     {"merge", "rebase", "description", "autosetupmerge", "autosetuprebase", "vscode-merge-base"},
		"submodule":  {"active", "branch", "recurse"},
		"extensions": {"objectformat", "refstorage", "worktreeconfig", "relativeworktrees"},
		"init":       {"defaultbranch"},
		"pull":       {"rebase", "ff"},
		"push":       {"default", "autosetupremote", "followtags"},
		"fetch":      {"prune"},
		"merge":      {"ff", "conflictstyle"},
		"rebase":     {"autostash", "autosquash"},
		"rerere":     {"enabled"},
		"commit":     {"gpgsign"},
		"tag":        {"gpgsign"},
		"gc":         {"auto"},
		"index":      {"sparse", "version"},
		"diff":       {"renames", "renamelimit", "algorithm", "context", "colormoved", "noprefix", "mnemonicprefix"},
		"receive":    {"denynonfastforwards", "denydeletes"},
		"http":       {"postbuffer", "version"},
		"advice":     {anyKey}, "am": {anyKey}, "apply": {anyKey}, "blame": {anyKey}, "checkout": {anyKey}, "color": {anyKey},
		"column": {anyKey}, "feature": {anyKey}, "grep": {anyKey}, "pack": {anyKey}, "status": {anyKey},
		"lfs": {"repositoryformatversion"},
	}
})

const anyKey = "*"

var addressKeys = []string{"remote.url", "remote.pushurl", "submodule.url", "branch.remote", "branch.pushremote"}

// filterConfig drops the lines of now that are neither harmless nor in before.
func filterConfig(before, now, repo, project string) string {
	had := map[[2]string]bool{}
	header := gitdir.Line{}
	for _, line := range gitdir.ParseConfig(before) {
		if line.Header {
			header = line
		}
		had[identity(header, line)] = true
	}
	var kept strings.Builder
	header = gitdir.Line{}
	for _, line := range gitdir.ParseConfig(now) {
		switch {
		case line.Header && (!line.Odd || had[identity(line, line)]):
			header = line
		case line.Header, !had[identity(header, line)] && !isHarmless(header, line, repo, project):
			continue
		}
		kept.WriteString(line.Text)
	}
	return kept.String()
}

func identity(header, line gitdir.Line) [2]string {
	return [2]string{strings.TrimSpace(header.Text), strings.TrimSpace(line.Text)}
}

func isHarmless(header, line gitdir.Line, repo, project string) bool {
	switch key := header.Section + "." + line.Key; {
	case line.Odd:
		// Git quotes and escapes names such as Sam "Bo" Lee.
		name, _, _ := strings.Cut(line.Text, "=")
		return header.Section == "user" && strings.TrimSpace(name) == "name" && !strings.ContainsAny(strings.TrimSpace(line.Text), "\r\n")
	case line.Key == "":
		return true
	case slices.Contains(addressKeys, key):
		// name::address runs the program git-remote-name.
		scheme, _, _ := strings.Cut(line.Value, "[")
		return !strings.Contains(scheme, "::") && !strings.HasPrefix(line.Value, "-")
	case key == "core.worktree": // as submodules have it
		return !filepath.IsAbs(line.Value) && strings.Contains(repo, "/modules/") && policy.Within(policy.Real(filepath.Join(repo, line.Value)), project)
	}
	return slices.Contains(harmless()[header.Section], line.Key) || slices.Contains(harmless()[header.Section], anyKey)
}
