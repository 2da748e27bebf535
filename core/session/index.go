package session

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"noob/core/textfile"
	"noob/proto"
)

var indexLine = textfile.Pattern(`^\s*([\w-]+)\s+(?:ctx=(\S+)\s+)?(/.*?)\s*$`)

// Folders returns a lookup of the project that noob-cli noted for a session, which it keeps apart from it.
func (st Store) Folders() func(id string) string {
	index := sync.OnceValue(st.index)
	return func(id string) string { return index()[id].Workspace }
}

// index returns what the Index says of each session.
func (st Store) index() map[string]proto.SavedSession {
	index := map[string]proto.SavedSession{}
	if file, err := textfile.Read(st.Index); err == nil {
		for line := range strings.Lines(file.Text) {
			if m := indexLine().FindStringSubmatch(line); m != nil && index[m[1]].Workspace == "" {
				saved := proto.SavedSession{Workspace: m[3]}
				_, _ = fmt.Sscanf(m[2], "%d/%d", &saved.ContextUsed, &saved.ContextTotal) // it may be absent
				index[m[1]] = saved
			}
		}
	}
	return index
}

// place notes the project of a session that noob-cli began, so that it can be that project's latest.
// A failure costs only that.
func (st Store) place(id, project string) {
	if project == "" || strings.Contains(project, "\n") || st.index()[id].Workspace != "" {
		return
	}
	file, err := textfile.Read(st.Index)
	if errors.Is(err, fs.ErrNotExist) {
		file, err = &textfile.File{}, os.MkdirAll(filepath.Dir(st.Index), 0o700)
	}
	if err != nil {
		return
	}
	if data, err := file.Encode(id + " " + project + "\n" + file.Text); err == nil {
		_ = textfile.Write(st.Index, data, 0o600)
	}
}

func (st Store) unindex(gone map[string]bool) error {
	file, err := textfile.Read(st.Index)
	if err != nil {
		return nil //nolint:nilerr // an index that cannot be read names nothing
	}
	var kept strings.Builder
	for line := range strings.Lines(file.Text) {
		if m := indexLine().FindStringSubmatch(line); m == nil || !gone[m[1]] {
			kept.WriteString(line)
		}
	}
	data, err := file.Encode(kept.String())
	if err != nil || kept.Len() == len(file.Text) {
		return err
	}
	return textfile.Write(st.Index, data, 0o600)
}
