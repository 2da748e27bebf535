package tool

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"noob/core/mcp"
	"noob/core/plugin"
	"noob/core/sandbox"
	"noob/core/textfile"
)

// ProjectServer is the name under which mcp_connect and mcp_call reach the project's tools and the user's.
const ProjectServer = "project"

func (s *Set) isCustom(server string) bool {
	return len(s.Custom) > 0 && strings.EqualFold(strings.TrimSpace(server), ProjectServer)
}

func (s *Set) customCatalog() mcp.Catalog {
	catalog := mcp.Catalog{Server: ProjectServer}
	for _, t := range s.Custom {
		catalog.Tools = append(catalog.Tools, t.Tool)
	}
	return catalog
}

func (s *Set) vetCustom(c *Call, name string) {
	if s.Sandbox.Tier(s.Policy) == sandbox.TierNone {
		c.Question = "This system has no sandbox. Run the custom tool " + textfile.OneLine(name, 80) + "?\n" + string(c.Args)
	}
}

func (s *Set) callCustom(ctx context.Context, c *Call, name string, args json.RawMessage) (Result, error) {
	name, args, err := s.customCatalog().Prepare(strings.TrimSpace(name), args)
	if err != nil {
		return s.serverFailure(ctx, c, err)
	}
	t := s.Custom[slices.IndexFunc(s.Custom, func(t plugin.Tool) bool { return t.Name == name })]
	command := sandbox.Command{Args: []string{t.Path}, Stdin: bytes.NewReader(append(slices.Clip(args), '\n'))}
	return s.execute(ctx, c, t.Name, command, cmp.Or(t.TimeoutS, usualTimeout))
}
