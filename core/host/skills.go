package host

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"noob/core/skill"
	"noob/core/textfile"
	"noob/core/tool"
	"noob/proto"
)

// library may be called from any goroutine.
func (c *conversation) library() *skill.Library { return c.skills.Load() }

func manageSkills(ctx context.Context, c *conversation, args string) (string, error) {
	switch verb, rest := firstWord(args); {
	case verb == "" || verb == "list" || verb == "reload":
		return c.listSkills(), nil
	case (verb == "add" || verb == "install") && rest != "":
		return c.addSkill(ctx, rest)
	case (verb == "remove" || verb == "rm") && rest != "":
		return c.removeSkill(rest)
	case (verb == "on" || verb == "off") && rest != "":
		defer c.announceSkills()
		if err := c.library().Switch(rest, verb == "on"); err != nil {
			return "", err
		}
		return "the skill " + skill.Normal(rest) + " is " + verb, nil
	}
	return "", proto.Fail(proto.KindInvalidArgument, "/skills did not understand that", "use /skills, /skills add SOURCE, /skills remove NAME, /skills on|off NAME or /skills reload")
}

func (c *conversation) announceSkills() { c.host.emitNow(tool.SkillList(c.library())) }

func (c *conversation) listSkills() string {
	defer c.announceSkills()
	all, problems := c.library().All()
	var rows [][2]string
	for _, s := range all {
		if s.Off {
			s.Origin = "off"
		}
		rows = append(rows, [2]string{s.Name, fmt.Sprintf("(%s) %s", s.Origin, textfile.Shorten(s.Description, 100))})
	}
	return strings.Join(append([]string{cmp.Or(Table(rows), "no skills")}, problems...), "\n")
}

func (c *conversation) addSkill(ctx context.Context, from string) (string, error) {
	return c.installSkill(ctx, from, false)
}

// installSkill installs into the project or, with own, for every project.
func (c *conversation) installSkill(ctx context.Context, from string, own bool) (string, error) {
	library := c.library()
	root := library.Project
	if own || c.project == "" {
		root = library.Own
	}
	source, err := library.Locate(from)
	if err != nil {
		return "", err
	}
	var added skill.Skill
	if c.tools.Sandbox.Approved(func() { added, err = library.Install(ctx, source, root) }); err != nil {
		return "", err
	}
	c.announceSkills()
	return fmt.Sprintf("installed the skill %s in %s", added.Name, c.policy.Load().Rel(added.Dir)), nil
}

func (c *conversation) removeSkill(name string) (text string, err error) {
	var deleted bool
	if c.tools.Sandbox.Approved(func() { deleted, err = c.library().Remove(name) }); err != nil {
		return "", err
	}
	c.announceSkills()
	if name = skill.Normal(name); !deleted {
		return fmt.Sprintf("switched the skill %s off, and kept its files, which are not noob's to delete; /skills on %[1]s brings it back", name), nil
	}
	return "removed the skill " + name, nil
}

func (c *conversation) skillCatalog() proto.Skills {
	all, problems := c.library().All()
	list := proto.Skills{Skills: []proto.Skill{}, Problems: problems}
	for _, s := range all {
		list.Skills = append(list.Skills, proto.Skill{Name: s.Name, Description: s.Description, Origin: s.Origin, Path: s.Path(), Off: s.Off})
	}
	return list
}

func (c *conversation) readSkill(name string) (any, error) {
	s, err := c.library().Find(name)
	if err != nil {
		return nil, err
	}
	body, _, err := s.Instructions()
	return output(body, err)
}

func (c *conversation) switchSkill(cmd *proto.SkillSwitch) error {
	defer c.announceSkills()
	return c.library().Switch(cmd.Name, cmd.On)
}
