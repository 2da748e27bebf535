package plugin

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"noob/core/skill"
	"noob/proto"
)

// AskForVerdict is what the output contract Review adds to a role's instructions.
const AskForVerdict = `End with the line "Verdict: approve" or "Verdict: request changes".`

// HasVerdict reports whether a review keeps its contract.
func HasVerdict(review string) bool {
	_, rest, _ := strings.Cut(strings.ToLower(review), "verdict")
	return strings.Contains(rest, "approve") || strings.Contains(rest, "changes")
}

// The name of every adviser that the model makes up. No role can have it.
const madeUp = "made-up adviser"

// RoleLines describes the roles to the model.
func (m Manifest) RoleLines() (lines []string) {
	for _, role := range m.Roles {
		line := role.Name + ": " + cmp.Or(role.Description, "An adviser.")
		if len(role.AllowedTools) == 0 {
			line += " It has no tools: put all it needs in prompt."
		}
		lines = append(lines, line)
	}
	if m.Dynamic.Enabled {
		lines = append(lines, "any other name: An adviser with no tools that follows your instructions.")
	}
	return lines
}

// Consult returns the role for a request of the model's, with its whole system prompt.
func (m Manifest) Consult(name, instructions, prompt string) (Role, error) {
	refuse := func(message, remedy string) (Role, error) {
		return Role{}, proto.Fail(proto.KindInvalidArgument, message, remedy)
	}
	if at := slices.IndexFunc(m.Roles, func(r Role) bool { return r.Name == strings.TrimPrefix(name, "agent__") }); at >= 0 {
		role := m.Roles[at]
		if role.OutputContract == Review {
			role.SystemPrompt += "\n" + AskForVerdict
		}
		return role, nil
	}
	switch d := m.Dynamic; {
	case !d.Enabled:
		return refuse(fmt.Sprintf("there is no role %.80q", name), "leave role out, or use one of:\n"+strings.Join(m.RoleLines(), "\n"))
	case utf8.RuneCountInString(name+instructions) > d.MaxInstructionChars:
		return refuse("the instructions are too long", fmt.Sprintf("keep them within %d characters", d.MaxInstructionChars))
	case utf8.RuneCountInString(prompt) > d.MaxContextChars:
		return refuse("the prompt is too long", fmt.Sprintf("keep it within %d characters", d.MaxContextChars))
	default:
		system := cmp.Or(d.BaseSystemPrompt, "Advise another agent, briefly.") + "\nYour role: " + name + "\n" + instructions
		return Role{Name: madeUp, Model: d.Model, SystemPrompt: system, MaxTurns: d.MaxTurns, MaxInvocations: d.MaxInvocations}, nil
	}
}

// SkillPaths lists the folders of the skills that the project brings.
func (m Manifest) SkillPaths() (paths []string) {
	for _, s := range m.Skills {
		if path := strings.TrimSpace(s.Path); path != "" {
			paths = append(paths, path)
		}
	}
	return paths
}

// MissingSkills has a problem for each skill that the project needs and that is not among these.
func (m Manifest) MissingSkills(installed []skill.Skill) (problems []string) {
	for _, needed := range m.Skills {
		if needed.Name != "" && !slices.ContainsFunc(installed, func(s skill.Skill) bool { return s.Name == skill.Normal(needed.Name) }) {
			problems = append(problems, fmt.Sprintf("%s needs the skill %.80q, which is not installed; /skills add installs one", File, needed.Name))
		}
	}
	return problems
}
