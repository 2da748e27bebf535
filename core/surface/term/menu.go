package term

import (
	"slices"
	"strings"
	"unicode"

	"noob/core/surface/term/ink"
	"noob/core/surface/term/transcript"
	"noob/core/textfile"
	"noob/proto"
	"noob/proto/view"
)

// A menu offers to complete the word at the caret, to replace the draft by an earlier message, or a session to resume.
type menu struct {
	word      string // that the options are for
	dismissed string
	options   []option
	at        int
	searching bool // through the history

	commands []proto.SlashCommand
	sessions []proto.SavedSession // this project's, while one is being picked
	asking   bool                 // for paths or sessions
	stale    bool                 // the options are for an earlier word
	takeNext bool                 // Tab came before the options did
}

type option struct{ insert, label, about string }

const (
	maxOptions = 50
	menuRows   = 8
)

func (c *chat) setCommands(list proto.SlashCommands, _ *proto.Failure) {
	c.menu.commands, c.menu.word = list.Commands, ""
}

// word is what stands before the caret, if it is a mention, starts a command or describes a session.
func (c *chat) word() string {
	before := c.draft.Before()
	if picksSession(before) {
		return before
	}
	word := before[len(strings.TrimRightFunc(before, func(r rune) bool { return !unicode.IsSpace(r) })):]
	if strings.HasPrefix(word, "@") || strings.HasPrefix(word, "/") && word == before {
		return word
	}
	return ""
}

func (c *chat) refreshMenu() {
	m, word := &c.menu, c.word()
	if m.searching {
		word = "?" + c.draft.Text()
	}
	if word == m.dismissed {
		word = ""
	} else {
		m.dismissed = ""
	}
	if word == m.word {
		return
	}
	if !picksSession(word) {
		m.sessions = nil
	}
	m.word, m.at, m.takeNext = word, 0, false
	if m.stale = strings.HasPrefix(word, "@") || picksSession(word) && m.sessions == nil; m.stale {
		c.findOptions()
		return
	}
	m.options = nil
	switch {
	case m.searching:
		for _, line := range slices.Backward(c.history.All(&c.State)) {
			if len(m.options) < maxOptions && strings.Contains(strings.ToLower(line), strings.ToLower(word[1:])) {
				m.options = append(m.options, option{insert: line, label: textfile.OneLine(line, 300)})
			}
		}
	case picksSession(word):
		m.options = sessionOptions(m.sessions, word)
	case word != "":
		for _, command := range m.commands {
			o := option{command.Name + " ", command.Name, transcript.Dots(command.Summary, command.Args)}
			if command.Name == strings.ToLower(word) {
				m.options = slices.Insert(m.options, 0, o)
			} else if strings.HasPrefix(command.Name, strings.ToLower(word)) {
				m.options = append(m.options, o)
			}
		}
	}
}

// findOptions keeps one search under way at most, so fast typing skips the words in between.
func (c *chat) findOptions() {
	m, word := &c.menu, c.menu.word
	if m.asking || !m.stale {
		return
	}
	if m.asking = true; picksSession(word) {
		c.findSessions()
		return
	}
	request(c.link, &proto.FileSearch{Query: word[1:], Limit: maxOptions}, func(found proto.Paths, _ *proto.Failure) {
		if m.asking = false; word != m.word {
			c.findOptions()
			return
		}
		m.options, m.at, m.stale = nil, 0, false
		for _, path := range found.Paths {
			o := option{insert: view.Mention(path) + " ", label: path}
			if "@"+path == word {
				m.options = slices.Insert(m.options, 0, o)
			} else {
				m.options = append(m.options, o)
			}
		}
		if m.takeNext {
			c.menuKey("tab")
		}
	})
}

func (c *chat) menuKey(key string) (taken bool) {
	m := &c.menu
	open := len(m.options) > 0
	switch {
	case key == "ctrl+r" && !m.searching:
		m.searching = true
	case key == "tab" && m.stale:
		m.takeNext = true
	case key == "enter" && picksSession(m.word):
		if open && !m.stale {
			c.draft.Set(m.options[m.at].insert)
		}
		return strings.TrimSpace(c.draft.Text()) == resumeCommand
	case (key == "esc" || key == "ctrl+c" && m.searching) && (open || m.searching):
		m.searching, m.dismissed = false, c.word()
	case !open:
		return m.searching && key == "enter"
	case key == "down", key == "ctrl+n", key == "ctrl+r":
		m.at = (m.at + 1) % len(m.options)
	case key == "up", key == "ctrl+p", key == "shift+tab":
		m.at = (m.at + len(m.options) - 1) % len(m.options)
	case key != "tab" && key != "enter":
		return false
	case m.searching:
		c.draft.Set(c.pastes.Fold(m.options[m.at].insert))
		m.searching, m.dismissed = false, c.word()
	case key == "enter" && (m.stale || isWhole(m.word, m.options[m.at])):
		return false
	default:
		c.draft.Replace(len(m.word), m.options[m.at].insert)
	}
	return true
}

// isWhole reports whether Enter should send the word as it is typed.
func isWhole(word string, chosen option) bool {
	return strings.EqualFold(strings.TrimSpace(chosen.insert), word) && !picksSession(chosen.insert) || strings.EqualFold(word, "/q")
}

func (m *menu) rows(width, most int) (rows []ink.Line) {
	if m.searching && len(m.options) == 0 && most > 0 {
		return []ink.Line{ink.Dim.Of("  no earlier message has that")}
	}
	if picksSession(m.word) && (m.stale || len(m.options) == 0) && most > 0 {
		return []ink.Line{ink.Dim.Of(map[bool]string{true: "  looking…", false: "  no other session of this project matches"}[m.stale])}
	}
	most = max(min(most, menuRows, len(m.options)), 0)
	first, labels := max(min(m.at-most/2, len(m.options)-most), 0), 0
	for _, o := range m.options {
		labels = max(labels, ink.Text.Of(o.label).Width())
	}
	for i, o := range m.options[first : first+most] {
		row := ink.Join(ink.Space(2), ink.Text.Of(o.label))
		if first+i == m.at {
			row = (ink.Accent | ink.Bold).Of("▸ " + o.label)
		}
		if o.about != "" {
			row = ink.Join(row, ink.Space(labels+4-row.Width()), ink.Dim.Of(o.about))
		}
		rows = append(rows, row.Clip(min(width, 100)))
	}
	return rows
}
