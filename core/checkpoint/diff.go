package checkpoint

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"
)

const (
	maxDiff     = 1 << 20
	maxDiffFile = 512 << 10
)

// Diff shows how the files of an Undo plan differ now from what it would restore.
func (p Plan) Diff() (string, error) {
	var out strings.Builder
	for _, part := range p.parts {
		pack, err := part.turn.openPack()
		if err != nil {
			return "", err
		}
		defer pack.close()
		for _, path := range part.paths {
			c := part.turn.Changes[path]
			if c.isFolder() {
				continue
			}
			if out.Len() > maxDiff {
				out.WriteString("[more files follow; name one to see it]\n")
				break
			}
			old, oldErr := pack.content(c.Saved)
			now, data, nowErr := readPath(filepath.Join(p.project, path))
			if err := errors.Join(oldErr, nowErr); err != nil {
				fmt.Fprintf(&out, "%s: %v\n", path, err)
				continue
			}
			out.WriteString(diffOf(path, c.Saved, now, old, data))
		}
	}
	return strings.TrimSuffix(out.String(), "\n"), nil
}

func diffOf(path string, was, now version, old, data []byte) string {
	label := func(side string, v version) string {
		if !v.exists() {
			return os.DevNull
		}
		return side + path
	}
	head := fmt.Sprintf("--- %s\n+++ %s\n", label("a/", was), label("b/", now))
	switch both := slices.Concat(old, data); {
	case was.same(now):
		return ""
	case len(both) == 0 && was.exists() != now.exists():
		return head + "an empty file\n"
	case bytes.Equal(old, data):
		return head + fmt.Sprintf("mode %v, now %v\n", was.Mode, now.Mode)
	case len(both) > 2*maxDiffFile || !utf8.Valid(both) || bytes.IndexByte(both, 0) >= 0:
		return head + fmt.Sprintf("%d bytes, now %d; too large or not UTF-8 text, so not shown\n", len(old), len(data))
	}
	return udiff.Unified(label("a/", was), label("b/", now), string(old), string(data))
}
