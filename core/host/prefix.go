package host

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"noob/core/model"
	"noob/core/prompt"
	"noob/proto"
)

// Inspect returns what a new session would tell the model. It starts nothing and saves nothing.
func Inspect(opts Options) (*prompt.Prompt, json.RawMessage, error) {
	opts.NoSave, opts.Unattended, opts.Resume, opts.EmitLog = true, true, "", ""
	h, err := New(opts, func(proto.Event) {})
	if err != nil {
		return nil, nil, err
	}
	defer h.Close()
	c := h.conv.Load()
	built, prefix := c.buildPrefix()
	built.Problems = slices.Concat(c.extensionProblems, built.Problems)
	return built, prefix.Tools, nil
}

func (c *conversation) buildPrompt(tools []string) *prompt.Prompt {
	built := prompt.Build(c.host.opts.Config.Dir, c.policy.Load(), c.tools.Mask)
	listings, problems := c.listings()
	for _, l := range listings {
		if slices.Contains(tools, l.tool) {
			built.Add(l.Listing)
		}
	}
	built.Extensions, built.Problems = c.tools.Mask.Hide(built.Extensions), append(built.Problems, problems...)
	return built
}

func (c *conversation) buildPrefix() (*prompt.Prompt, model.Prefix) {
	names := c.tools.Names()
	built := c.buildPrompt(names)
	c.built = built.System()
	return built, model.Prefix{System: c.built, Tools: c.tools.Schemas(names)}
}

// catchUp tells the model of the skills, servers and roles that are new to it.
// Until its first answer that takes a new prefix, and from then on a message, which leaves the server's cache whole.
func (c *conversation) catchUp() {
	s := c.session
	if strings.HasPrefix(s.ID, Relayed) && s.Prefix.System != c.built { // it has OpenCode's tools, which noob cannot run
		if _, own := c.buildPrefix(); own.System != s.Prefix.System || !bytes.Equal(own.Tools, s.Prefix.Tools) {
			c.agent.SetPrefix(own)
		}
	}
	if s.Prefix.System == c.built && !slices.ContainsFunc(s.Items, func(it model.Item) bool { return it.Role == model.Assistant }) {
		built, prefix := c.buildPrefix()
		if c.tellOnce(built.Problems); prefix.System != s.Prefix.System || !bytes.Equal(prefix.Tools, s.Prefix.Tools) {
			c.agent.SetPrefix(prefix)
		}
		return
	}
	has := func(tool string) bool { return bytes.Contains(s.Prefix.Tools, []byte(`"name":"`+tool+`"`)) }
	if more := c.tools.Schemas([]string{"mcp_connect", "mcp_call"}); !has("mcp_connect") && len(more) > len("[]") && len(s.Prefix.Tools) > len("[]") {
		old := bytes.TrimSpace(s.Prefix.Tools)
		c.agent.SetPrefix(model.Prefix{System: s.Prefix.System, Tools: slices.Concat(old[:len(old)-1], []byte(","), more[1:])})
	}
	listings, problems := c.listings()
	c.tellOnce(problems)
	for _, l := range listings {
		l.Lines = slices.DeleteFunc(l.Lines, func(line string) bool { return c.hasTold(l, c.tools.Mask.Hide(line)) })
		if len(l.Lines) > 0 && has(l.tool) {
			c.agent.Append(model.Item{Role: model.User, Text: l.marker + " New:\n# " + l.Heading + "\n" + c.tools.Mask.Hide(l.Fenced())})
		}
	}
}

func (c *conversation) hasTold(l listing, line string) bool {
	holds := func(text string) bool {
		_, rest, _ := strings.Cut(text, "<"+l.Tag+">")
		start, isCut := strings.CutSuffix(line, "…") // a longer list has shorter lines
		return (isCut && strings.Contains(rest, "\n"+start)) || strings.Contains(rest, "\n"+line+"\n") || strings.Contains(rest, "\n"+line+": ")
	}
	return holds(c.session.Prefix.System) || slices.ContainsFunc(c.session.Items, func(it model.Item) bool { return it.Role == model.User && holds(it.Text) })
}

func (c *conversation) tellOnce(problems []string) {
	for _, problem := range problems {
		if !slices.Contains(c.notes, problem) {
			c.notes = append(c.notes, problem)
			c.host.emitNow(&proto.Note{Line: problem})
		}
	}
}
