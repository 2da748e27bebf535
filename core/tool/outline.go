package tool

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"noob/core/policy"
	"noob/core/repomap"
)

const (
	maxOutline = 6 << 10 // about 1,700 tokens
	maxLookUp  = 3 << 10
)

// outlineQuery reads the argument of ls that asks for a map, which models also take for a switch.
func outlineQuery(given string) (query string, wanted bool) {
	given = strings.TrimSpace(given)
	if lower := strings.ToLower(given); slices.Contains([]string{"true", "all", "yes"}, lower) {
		return "", true
	} else if lower == "false" {
		return "", false
	}
	return strings.Trim(given, "*. "), given != ""
}

func (s *Set) outline(ctx context.Context, path string, isFolder bool, query string) (Result, error) {
	name, limit := s.Policy.Rel(path), s.byteLimit(maxOutline)
	if query != "" {
		limit = s.byteLimit(maxLookUp)
	}
	var m repomap.Map
	var err error
	heading := ""
	switch {
	case !isFolder:
		m, err = repomap.OutlineFile(path, name, query, limit)
	case policy.Within(path, s.Policy.Project): // all of it is read, since what uses a folder is mostly elsewhere
		if m, err = s.Map.Outline(ctx, s.tree(s.Policy.Project), name, query, limit); m.Files > 0 || name == "." {
			break
		}
		fallthrough // it is ignored, or the project is too large
	default:
		heading = "Paths are from " + name + "\n"
		m, err = (&repomap.Index{CacheDir: s.Map.CacheDir}).Outline(ctx, s.tree(path), ".", query, limit)
	}
	switch {
	case errors.Is(err, repomap.ErrNotCode):
		return Result{}, invalid(name+" "+err.Error(), "use read")
	case errors.Is(err, repomap.ErrTooMany):
		return Result{}, invalid(name+" "+err.Error(), "give the path of a smaller folder")
	case err != nil:
		return Result{}, s.fileError(ctx, path, err)
	}
	r := Result{Text: heading + m.Text, Summary: fmt.Sprintf("outline of %s (%s)", strings.TrimSpace(name+" "+query), count(m.Total, "definition", "definitions"))}
	switch {
	case m.Total == 0:
		r.Text = "no such definitions in " + count(m.Files, "source file", "source files") + "; use grep"
	case m.Shown < m.Total:
		r.Text += fmt.Sprintf("[the top %d of %d definitions; for others, narrow the path or put words in outline]", m.Shown, m.Total)
	}
	return r, nil
}
