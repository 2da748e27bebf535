package term

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"noob/core/surface/term/ink"
	"noob/core/textfile"
	"noob/proto"
	"noob/proto/view"
)

const (
	resumeCommand = "/resume"
	titleWidth    = 56
)

func picksSession(typed string) bool {
	name, _, hasMore := strings.Cut(typed, " ")
	return hasMore && strings.EqualFold(name, resumeCommand)
}

func (c *chat) findSessions() {
	request(c.link, &proto.SessionList{}, func(list proto.Sessions, _ *proto.Failure) {
		m := &c.menu
		m.sessions = []proto.SavedSession{}
		for _, s := range list.Sessions {
			if s.Workspace == c.Session.Workspace && s.ID != c.Session.ID {
				m.sessions = append(m.sessions, s)
			}
		}
		m.asking, m.stale, m.word, m.options = false, false, "", nil // the menu is worked out again
	})
}

// sessionOptions are the newest sessions whose title or id has every word that follows the command.
func sessionOptions(sessions []proto.SavedSession, typed string) (options []option) {
	words := strings.Fields(strings.ToLower(typed))[1:]
	for _, s := range sessions {
		text := strings.ToLower(s.Title + " " + s.ID)
		if slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) }) {
			continue
		}
		if len(words) == 1 && strings.EqualFold(words[0], s.ID) {
			return []option{sessionOption(s)}
		}
		if len(options) < maxOptions {
			options = append(options, sessionOption(s))
		}
	}
	return options
}

func sessionOption(s proto.SavedSession) option {
	title := ink.Text.Of(textfile.OneLine(cmp.Or(s.Title, s.ID), 300)).Clip(titleWidth).String()
	return option{resumeCommand + " " + s.ID, title, view.Age(time.UnixMilli(s.ModifiedMS), time.Now())}
}
