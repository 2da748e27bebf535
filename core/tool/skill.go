package tool

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"noob/core/config"
	"noob/core/skill"
	"noob/core/textfile"
	"noob/proto"
)

var skillTool = &tool{
	name:        "skill",
	description: "Load a skill, or install one from a path or URL.",
	params:      []param{{"name", text, false}, {"install", text, false}},
	readOnly:    true,
	late:        true,
	brief:       "name",
	offered:     func(s *Set) bool { return s.Skills != nil },
	vet:         vetInstall,
	run: func(ctx context.Context, s *Set, c *Call) (Result, error) {
		if c.Target != "" {
			return install(ctx, s, c)
		}
		return loadSkill(s, c.args.text("name"))
	},
}

const (
	maxSkillBody    = 24 << 10
	mostSkillsFound = 5
)

// SkillHeader starts the result that holds a skill, whose name follows.
const SkillHeader = "skill: "

// ActiveSkills lists the skills that the model can load.
func (s *Set) ActiveSkills() (active []skill.Skill, problems []string) {
	active, problems = s.Skills.Active()
	return slices.DeleteFunc(active, func(k skill.Skill) bool {
		useless := k.Origin == skill.BuiltIn && k.Name == "web-search" && !slices.Contains(s.Names(), "websearch")
		return useless || slices.Contains(s.WithoutSkills, k.Name)
	}), problems
}

func loadSkill(s *Set, name string) (Result, error) {
	active, _ := s.ActiveSkills()
	at := slices.IndexFunc(active, func(k skill.Skill) bool { return k.Name == skill.Normal(name) })
	if at < 0 {
		return searchSkills(active, name)
	}
	return s.skillResult(active[at])
}

// SkillTexts returns, in order, what loading each of these skills gives now. One that is gone or off is left out.
func (s *Set) SkillTexts(names []string) (texts []string) {
	if s.Skills == nil || len(names) == 0 {
		return nil
	}
	active, _ := s.ActiveSkills()
	for _, name := range names {
		if at := slices.IndexFunc(active, func(k skill.Skill) bool { return k.Name == name }); at >= 0 {
			if r, err := s.skillResult(active[at]); err == nil {
				texts = append(texts, s.Mask.Hide(r.Text))
			}
		}
	}
	return texts
}

func (s *Set) skillResult(k skill.Skill) (Result, error) {
	whole, line, err := k.Instructions()
	if err != nil {
		return Result{}, err
	}
	text := SkillHeader + k.Name + "\n"
	if entries, _ := os.ReadDir(k.Dir); len(entries) > 1 {
		text += "The files that it names are in " + s.Policy.Rel(k.Dir) + "\n"
	}
	body := textfile.Head(whole, s.byteLimit(maxSkillBody))
	if len(body) < len(whole) {
		body += fmt.Sprintf("\n[cut here; for the rest, read %s with offset %d]", s.Policy.Rel(k.File), line+strings.Count(body, "\n"))
	}
	return Result{Text: text + "\n" + body, Summary: "loaded the skill " + k.Name}, nil
}

func searchSkills(active []skill.Skill, words string) (Result, error) {
	found := skill.Search(active, words)
	if len(found) == 0 {
		return Result{}, proto.Fail(proto.KindNotFound, fmt.Sprintf("there is no skill %.80q", words), "give a name from available_skills, or go on without one")
	}
	found = found[:min(len(found), mostSkillsFound)]
	text := fmt.Sprintf("No skill is named %.80q. If one of these fits, call skill with its name:", words)
	for _, k := range found {
		text += "\n" + k.Line()
	}
	return Result{Text: text, Summary: "found " + count(len(found), "skill", "skills")}, nil
}

func vetInstall(s *Set, c *Call) error {
	if strings.TrimSpace(c.args.text("install")) == "" {
		return nil
	}
	c.Brief = textfile.OneLine("install "+c.args.text("install"), 120)
	source, err := s.Skills.Locate(c.args.text("install"))
	switch err = cmp.Or(s.mayChange("installing a skill"), err); {
	case err != nil:
		return err
	case s.parent != nil:
		return proto.Fail(proto.KindDenied, "a sub-agent cannot install skills", "name the source in your report")
	case source.Remote() && s.Network == config.NetworkOff:
		return proto.Fail(proto.KindDenied, "the network is off", "ask the user to run /skills add")
	}
	c.Target = s.Skills.Own
	c.Question = "Install this skill for all your projects? Skills are instructions that later sessions follow.\n" + source.String()
	return nil
}

func install(ctx context.Context, s *Set, c *Call) (Result, error) {
	source, err := s.Skills.Locate(c.args.text("install"))
	if err != nil {
		return Result{}, err
	}
	k, err := s.Skills.Install(ctx, source, s.Skills.Own)
	if err != nil {
		return Result{}, err
	}
	return Result{Text: "installed; load it by its name\n" + k.Line(), Summary: "installed the skill " + k.Name, Events: []proto.Event{SkillList(s.Skills)}}, nil
}

// SkillList is the event that names the skills.
func SkillList(library *skill.Library) *proto.SkillList {
	list := &proto.SkillList{Names: []string{}}
	active, _ := library.Active()
	for _, k := range active {
		list.Names = append(list.Names, k.Name)
	}
	return list
}
