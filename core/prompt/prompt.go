// Package prompt builds the system prompt. It holds no id and no clock, so it
// is the same in every session and stays in the server's cache.
package prompt

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"noob/assets/prompts"
	"noob/core/gitdir"
	"noob/core/policy"
	"noob/core/textfile"
)

const maxInstructions = 16 << 10

// A Prompt is the system prompt in its parts.
type Prompt struct {
	Head       string // how to act
	Runtime    string // where: the environment and the project's instructions
	Extensions string // the skills, servers and roles
	Problems   []string

	own string // the user's instructions
}

// System returns the whole prompt.
func (p *Prompt) System() string { return p.Head + "\n\n" + p.Runtime + p.Extensions }

// Build reads the instructions that apply to the policy's project.
func Build(configDir string, pol *policy.Policy, mask *policy.Mask) *Prompt {
	p := &Prompt{}
	p.own, _ = p.read(filepath.Join(configDir, "AGENTS.md"))
	if p.Head = "# Agent\n" + strings.TrimSpace(prompts.Agent); p.own != "" {
		p.Head = "# Agent\n" + fence("", p.own)
	}

	sandbox := "writes only in cwd and temp"
	if pol.Unconfined {
		sandbox = "off"
	}
	// Shown the path of the project, a small model copies it into each call, and copies it wrong.
	p.Runtime = fmt.Sprintf("# Environment\n<env>\ncwd: . (use relative paths)\nplatform: %s\nsandbox: %s\n</env>", runtime.GOOS, sandbox)

	var layers []string
	for _, dir := range foldersFromRoot(pol.Project) {
		if path, text := p.instructionsIn(dir, pol); text != "" {
			name, _ := filepath.Rel(pol.Project, path)
			layers = append(layers, fence(fmt.Sprintf(" file=%q", name), mask.Hide(text)))
		}
	}
	if layers != nil {
		p.Runtime += "\n\n# Project instructions\n" + strings.Join(layers, "\n")
	}
	return p
}

func foldersFromRoot(project string) []string {
	root := cmp.Or(gitdir.Root(project), project)
	dirs := []string{project}
	for dir := project; dir != root; dir = filepath.Dir(dir) {
		dirs = append(dirs, filepath.Dir(dir))
	}
	slices.Reverse(dirs)
	return dirs
}

func (p *Prompt) instructionsIn(dir string, pol *policy.Policy) (path, text string) {
	for _, name := range []string{"AGENTS.md", "agents.md", "Agents.md", "AGENTS.MD", "CLAUDE.md", "claude.md", "Claude.md"} {
		path = filepath.Join(dir, name)
		text, exists := p.read(path)
		if !exists {
			continue
		}
		if _, err := pol.CheckRead(path); err != nil {
			p.Problems = append(p.Problems, path+" leads to a private file and is left out")
			return "", ""
		}
		return path, text
	}
	return "", ""
}

func (p *Prompt) read(path string) (text string, exists bool) {
	file, err := textfile.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", false
	}
	if err != nil {
		p.Problems = append(p.Problems, fmt.Sprintf("%s is left out (%v); save it as a text file", path, err))
		return "", true
	}
	if text = strings.TrimSpace(textfile.LF(file.Text)); len(text) > maxInstructions {
		p.Problems = append(p.Problems, path+" is over 16 KiB, and the model sees only its start; shorten it")
		text = textfile.Head(text, maxInstructions) + "\n[cut at 16 KiB]"
	}
	return text, true
}

func fence(attributes, text string) string {
	return "<instructions" + attributes + ">\n" + strings.ReplaceAll(text, "</instructions>", `<\/instructions>`) + "\n</instructions>"
}
