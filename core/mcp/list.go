package mcp

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"noob/core/jsonc"
	"noob/core/textfile"
)

// The origins of the servers in the two files.
const (
	FromUser    = "user"
	FromProject = "project"
)

const sectionOff = "disabled"

// sectionsOn are the spellings of the object that holds the servers.
var sectionsOn = []string{"servers", "mcpServers", "mcp_servers"}

// An Extra is servers from somewhere other than an mcp.json.
type Extra struct {
	Origin string
	// JSON is an object of entries by name, or a list of entries that each have a name.
	JSON json.RawMessage
}

// Sources say where a session's servers come from. The later wins a shared name.
type Sources struct {
	ConfigDir string
	Project   string
	Trusted   bool // without it the project's file is left out
	Extra     []Extra
}

// Load returns the servers by name, those that are off included, and a warning for each thing skipped.
func (from Sources) Load() (servers []Server, warnings []string) {
	add := func(more []Server, problems []string) {
		warnings = append(warnings, problems...)
		for _, s := range more {
			switch at := slices.IndexFunc(servers, func(old Server) bool { return old.Name == s.Name }); {
			case at < 0:
				servers = append(servers, s)
			case !s.Off || servers[at].Off:
				servers[at] = s
			}
		}
	}
	add(UserFile(from.ConfigDir).Servers())
	if from.Trusted && from.Project != "" {
		add(ProjectFile(from.ConfigDir, from.Project).Servers())
	}
	for _, extra := range from.Extra {
		add(extra.Servers())
	}
	slices.SortFunc(servers, func(a, b Server) int { return cmp.Compare(a.Name, b.Name) })
	return servers, warnings
}

// Servers returns the good entries, and a warning for each bad one.
func (e Extra) Servers() ([]Server, []string) {
	r := reading{origin: e.Origin, where: e.Origin}
	root, err := jsonc.Parse(string(e.JSON))
	switch list, isList := root.Value.(*hujson.Array); {
	case err != nil:
		r.warn("%v", err)
	case isList:
		for _, element := range list.Elements {
			var named struct{ Name string }
			_ = json.Unmarshal(standard(element), &named) // a missing name is reported below
			r.entry(named.Name, element, false)
		}
	default:
		r.section("the servers", root, false)
	}
	return r.servers, r.warnings
}

// Servers returns the good entries, and a warning for each bad one.
func (f File) Servers() ([]Server, []string) {
	r := reading{origin: f.origin, where: f.Path}
	doc, err := f.read()
	if err != nil {
		return nil, []string{err.Error()}
	}
	for _, member := range doc.top().Members {
		switch {
		case isNamed(member, sectionsOn...), isNamed(member, sectionOff):
			r.section(nameOf(member), member.Value, isNamed(member, sectionOff))
		case looksLikeEntry(member.Value):
			r.warn(`%.64q is skipped: it belongs inside "servers"`, nameOf(member))
		}
	}
	return r.servers, r.warnings
}

func looksLikeEntry(value hujson.Value) bool {
	_, err := parseServer("any", standard(value))
	return err == nil
}

type reading struct {
	origin, where string
	servers       []Server
	warnings      []string
}

func (r *reading) warn(format string, args ...any) {
	r.warnings = append(r.warnings, r.where+": "+fmt.Sprintf(format, args...))
}

func (r *reading) section(name string, value hujson.Value, off bool) {
	object, ok := value.Value.(*hujson.Object)
	if !ok {
		if value.Value.Kind() != 'n' {
			r.warn("%s must be an object of entries by name", name)
		}
		return
	}
	for _, member := range object.Members {
		r.entry(nameOf(member), member.Value, off)
	}
}

func (r *reading) entry(name string, value hujson.Value, off bool) {
	s, err := parseServer(name, standard(value))
	if s.Origin, s.Off = r.origin, s.Off || off; err == nil {
		r.servers = append(r.servers, s)
	} else if !s.Off {
		r.warn("the MCP server %.64q is skipped: %v", name, err)
	}
}

// A document is an mcp.json with its order, comments and encoding.
type document struct {
	root hujson.Value
	file *textfile.File
}

func (d *document) top() *hujson.Object { return d.root.Value.(*hujson.Object) }

func (f File) read() (*document, error) {
	file, err := textfile.Read(f.Path)
	if errors.Is(err, fs.ErrNotExist) {
		file, err = &textfile.File{}, nil
	}
	doc := &document{file: file}
	if err == nil {
		doc.root, err = jsonc.Parse(file.Text)
	}
	if err == nil && doc.root.Value.Kind() != '{' {
		err = errors.New(`it must look like {"servers": {…}}`)
	}
	if err != nil {
		return nil, fmt.Errorf("%s cannot be used: %w", f.Path, err)
	}
	return doc, nil
}

func standard(value hujson.Value) []byte {
	value = value.Clone()
	value.Minimize()
	return value.Pack()
}

func nameOf(member hujson.ObjectMember) string {
	return strings.TrimSpace(member.Name.Value.(hujson.Literal).String())
}

func isNamed(member hujson.ObjectMember, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, nameOf(member)) })
}
