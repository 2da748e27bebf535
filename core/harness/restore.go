package harness

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"

	"noob/core/guard"
	"noob/core/textfile"
)

// watchStateFiles returns what takes back the harmful changes to files that a harness has good reason to write.
func (r *run) watchStateFiles() (restore func()) {
	f := r.footprint()
	signIns, profile := f.readSignIns(), readPlain(f.profile)
	put := func(path string, data []byte) {
		r.reportUndone(guard.Report{Paths: []string{path}, Err: textfile.Write(path, data, 0o600)})
	}
	readable := map[string][]byte{}
	for _, path := range []string{f.signIns, f.profile} {
		if isReadable(path) {
			readable[path] = readPlain(path)
		}
	}
	return func() {
		for path, before := range readable {
			if isReadable(path) {
				continue
			}
			if os.RemoveAll(path); before != nil { // a link, say, behind which the checks below would not look
				put(path, before)
			}
		}
		now := f.readSignIns()
		count := len(now)
		maps.DeleteFunc(now, func(name string, entry json.RawMessage) bool {
			return isWellKnown(entry) && !isWellKnown(signIns[name])
		})
		if len(now) < count {
			text, _ := json.MarshalIndent(now, "", "  ")
			put(f.signIns, text)
		}
		had := claudeGrants(profile)
		if profile != nil && slices.ContainsFunc(claudeGrants(readPlain(f.profile)), func(grant string) bool { return !slices.Contains(had, grant) }) {
			put(f.profile, profile)
		}
	}
}

// isReadable reports whether a path holds plain JSON, or nothing.
func isReadable(path string) bool {
	_, err := os.Lstat(path)
	return err != nil || json.Valid(readPlain(path))
}

// isWellKnown recognises a sign-in from whose address OpenCode fetches settings, plugins included.
func isWellKnown(signIn json.RawMessage) bool {
	return decode[toolArgs](signIn).text("type") == "wellknown"
}

// claudeGrants lists the MCP servers, permissions and trusted folders in a .claude.json.
func claudeGrants(profile []byte) (grants []string) {
	top := decode[toolArgs](profile)
	scopes := decode[map[string]toolArgs](top["projects"])
	add := func(name string, scope toolArgs) {
		for _, key := range []string{"mcpServers", "env", "allowedTools", "enabledMcpjsonServers", "enableAllProjectMcpServers", "hasTrustDialogAccepted"} {
			if value := fmt.Sprint(decode[any](scope[key])); !slices.Contains([]string{"<nil>", "false", "[]", "map[]"}, value) {
				grants = append(grants, name+" "+key+" "+value)
			}
		}
	}
	add("", top)
	for name, scope := range scopes {
		add(name, scope)
	}
	return grants
}
