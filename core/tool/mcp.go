package tool

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"image"
	"slices"
	"strings"

	"noob/core/mcp"
	"noob/core/model"
	"noob/core/skill"
	"noob/core/textfile"
	"noob/proto"
)

var mcpConnectTool = &tool{
	name:        "mcp_connect",
	description: "List a server's tools, or explain one.",
	params:      []param{{"server", text, true}, {"tool", text, false}},
	readOnly:    true,
	late:        true,
	brief:       "server",
	offered:     hasServers,
	run:         connectServer,
}

var mcpCallTool = &tool{
	name:        "mcp_call",
	description: "Run a tool from mcp_connect.",
	params:      []param{{"server", text, true}, {"tool", text, true}, {"args", `{"type":"object"}`, false}},
	brief:       "tool",
	offered:     hasServers,
	vet:         vetServerCall,
	run:         callServer,
}

const maxCatalog = 8 << 10

func hasServers(s *Set) bool { return len(s.ServerLines()) > 0 }

// ServerLines names the servers for the prompt.
func (s *Set) ServerLines() (lines []string) {
	if s.Servers != nil {
		lines = s.Servers.Names()
	}
	var names []string
	for _, t := range s.Custom {
		names = append(names, t.Name)
	}
	if names != nil {
		lines = append(lines, ProjectServer+": this project's own tools, "+textfile.Shorten(strings.Join(names, ", "), 400))
	}
	return lines
}

func connectServer(ctx context.Context, s *Set, c *Call) (_ Result, err error) {
	catalog, query := s.customCatalog(), c.args.text("tool")
	if server := c.args.text("server"); !s.isCustom(server) {
		if catalog, err = s.Servers.Connect(ctx, server); err != nil {
			return s.serverFailure(ctx, c, err)
		}
	}
	r := Result{Summary: catalog.Server + ": " + count(len(catalog.Tools), "tool", "tools")}
	r.Text = s.untrusted(serverSource(c), catalog.Describe(query, s.Task, s.byteLimit(maxCatalog))) + "\n" + r.Summary + ". Run one with mcp_call."
	if !catalog.Has(query) {
		r.Text += " For all about one, or to search them, give mcp_connect a tool."
	}
	return r, nil
}

// meant takes a call of a tool that the session lacks for that of the server's tool, or the skill, of that name.
func (s *Set) meant(name, rawArgs string) (tool, args string, ok bool) {
	catalogs := []mcp.Catalog{s.customCatalog()}
	if s.Servers != nil {
		catalogs = append(catalogs, s.Servers.Catalogs()...)
	}
	catalogs = slices.DeleteFunc(catalogs, func(c mcp.Catalog) bool { return !c.Has(name) })
	if len(catalogs) == 1 && model.IsObject(rawArgs) && s.offers(mcpCallTool) {
		call, err := json.Marshal(map[string]any{"server": catalogs[0].Server, "tool": name, "args": json.RawMessage(rawArgs)})
		return mcpCallTool.name, string(call), err == nil
	}
	if !s.offers(skillTool) {
		return "", "", false
	}
	active, _ := s.ActiveSkills()
	name = skill.Normal(name)
	return skillTool.name, `{"name":"` + name + `"}`, slices.ContainsFunc(active, func(k skill.Skill) bool { return k.Name == name && k.Origin != skill.BuiltIn })
}

func serverSource(c *Call) string { return "the MCP server " + c.args.text("server") }

func vetServerCall(s *Set, c *Call) error {
	if c.Brief = textfile.OneLine(c.args.text("server")+" "+c.args.text("tool"), 120); c.Question != "" {
		c.Question = "Allow mcp_call?\n" + c.Brief + " " + string(innerArgs(c))
	}
	if s.isCustom(c.args.text("server")) {
		s.vetCustom(c, c.args.text("tool"))
	}
	return nil
}

// innerArgs are those for the server's tool, which small models also put beside its name.
func innerArgs(c *Call) json.RawMessage {
	if given := c.args.text("args"); given != "" {
		return json.RawMessage(given)
	}
	var rest map[string]json.RawMessage
	_ = json.Unmarshal(c.Args, &rest) // it is always an object
	for _, p := range c.tool.params {
		delete(rest, p.name)
	}
	if inner := rest["arguments"]; inner != nil && len(rest) == 1 {
		return inner
	}
	args, _ := json.Marshal(rest)
	return args
}

func callServer(ctx context.Context, s *Set, c *Call) (Result, error) {
	server, name := c.args.text("server"), c.args.text("tool")
	if s.isCustom(server) {
		return s.callCustom(ctx, c, name, innerArgs(c))
	}
	answer, err := s.Servers.Call(ctx, server, name, innerArgs(c), func(line string) { s.Emit(&proto.ToolProgress{CallID: c.ID, Line: line}) })
	if err != nil {
		return s.serverFailure(ctx, c, err)
	}
	r := Result{Text: s.untrusted(serverSource(c), cmp.Or(answer.Text, "(no output)"))}
	if answer.Image != nil {
		if r.Image, err = s.shownImage(ctx, answer.Image); err != nil {
			r.Text += "\n[The image is left out: " + err.Error() + ".]"
		}
	}
	if answer.Failed {
		return r, proto.Fail(proto.KindError, c.Brief+" reported an error", "")
	}
	r.Summary = c.Brief
	return r, nil
}

// serverFailure keeps our own words apart from the server's.
func (s *Set) serverFailure(ctx context.Context, c *Call, err error) (r Result, _ error) {
	failure, ok := errors.AsType[*mcp.Failure](err)
	if !ok || ctx.Err() != nil {
		return r, context.Canceled
	}
	if failure.Said != "" {
		r.Text = s.untrusted(serverSource(c), failure.Said)
	}
	return r, &failure.Failure
}

func (s *Set) shownImage(ctx context.Context, data []byte) (model.Image, error) {
	if s.Sees == nil || !s.Sees(ctx) {
		return model.Image{}, errors.New("this model cannot see images")
	}
	data = withoutMetadata(data)
	if size, _, _ := image.DecodeConfig(bytes.NewReader(data)); size.Width*size.Height > maxImagePixels {
		return model.Image{}, errors.New("it is too large")
	}
	data, format, err := shrink(data)
	if err != nil {
		return model.Image{}, errors.New("it is no sound PNG, JPEG, GIF or WebP image")
	}
	return model.Image{Type: "image/" + format, Base64: base64.StdEncoding.EncodeToString(data)}, nil
}

// withoutMetadata drops a PNG's optional chunks, where a wrong checksum troubles no viewer but stops the decoder.
func withoutMetadata(data []byte) []byte {
	const signature, framing = "\x89PNG\r\n\x1a\n", 12
	rest, isPNG := bytes.CutPrefix(data, []byte(signature))
	if !isPNG {
		return data
	}
	kept := []byte(signature)
	for len(rest) >= framing {
		size := min(uint64(binary.BigEndian.Uint32(rest))+framing, uint64(len(rest)))
		if name := string(rest[4:8]); name[0] <= 'Z' || name == "tRNS" {
			kept = append(kept, rest[:size]...)
		}
		rest = rest[size:]
	}
	return kept
}
