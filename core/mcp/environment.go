package mcp

import (
	"cmp"
	"fmt"
	"maps"
	"strings"

	"noob/core/policy"
)

// Servers that drive a browser or a container need these, which commands in the sandbox do not get.
var desktopVariables = [...]string{"DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS", "DOCKER_HOST", "CONTAINER_HOST"}

// environment is the user's variables less the secret ones, and those of the entry.
func (s Server) environment(p *policy.Policy) map[string]string {
	vars := p.Env.Sandboxed()
	maps.DeleteFunc(vars, func(name, _ string) bool { return policy.LooksSecret(name) })
	for _, name := range desktopVariables {
		if value := p.Env.User(name); value != "" {
			vars[name] = value
		}
	}
	maps.Copy(vars, s.Env)
	return vars
}

type unsetVariable string

func (name unsetVariable) Error() string {
	return fmt.Sprintf("its entry uses ${%.64s}, which is not set in noob's environment", string(name))
}

// filledIn returns the entry with its ${NAME}, ${env:NAME}, ${NAME:-default} and ${workspaceFolder} replaced.
func (s Server) filledIn(p *policy.Policy) (Server, error) {
	var unset string
	fill := func(text string) string {
		var out strings.Builder
		for {
			before, rest, opened := strings.Cut(text, "${")
			inner, after, closed := strings.Cut(rest, "}")
			if !opened || !closed {
				return out.String() + text
			}
			name, fallback, optional := strings.Cut(strings.TrimPrefix(inner, "env:"), ":-")
			value := cmp.Or(map[string]string{"workspaceFolder": p.Project, "userHome": p.Home}[name], p.Env.User(name), fallback)
			if value == "" && !optional {
				unset = name
			}
			out.WriteString(before + value)
			text = after
		}
	}
	fillAll := func(values map[string]string) map[string]string {
		filled := make(map[string]string, len(values))
		for name, value := range values {
			filled[name] = fill(value)
		}
		return filled
	}
	command := make([]string, len(s.Command))
	for i, word := range s.Command {
		if command[i] = fill(word); word == "~" || strings.HasPrefix(word, "~/") {
			command[i] = p.Abs(command[i])
		}
	}
	s.URL, s.Dir, s.Command, s.Env, s.Headers = fill(s.URL), fill(s.Dir), command, fillAll(s.Env), fillAll(s.Headers)
	if unset != "" {
		return s, unsetVariable(unset)
	}
	return s, nil
}
