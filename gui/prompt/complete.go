package prompt

import (
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"noob/gui/panel"
	"noob/gui/widget"
	"noob/proto"
	"noob/proto/view"
)

const maxOptions = 30

// A catalog is what the core has said about its commands and the project's files.
type catalog struct {
	core       panel.Core
	generation int
	canSearch  bool
	commands   []proto.SlashCommand

	exists   map[string]bool // by path; false while unconfirmed
	searches int             // under way
	slowFrom time.Time       // when they will have taken long, once that has been asked
	query    string          // that paths answers
	paths    []string
}

func (c *catalog) reset(s *view.State) {
	*c = catalog{core: c.core, generation: s.Generation, canSearch: s.Session.Can(proto.CapFiles), exists: map[string]bool{}}
	if s.Session.Can(proto.CapReq) {
		panel.Request(c.core, &proto.CommandList{}, func(list proto.SlashCommands, _ error) { c.commands = list.Commands })
	}
}

func (c *catalog) search(query string, done func([]string)) {
	generation := c.generation
	c.searches++
	panel.Request(c.core, &proto.FileSearch{Query: query, Limit: maxOptions}, func(found proto.Paths, _ error) {
		if generation != c.generation {
			return
		}
		c.searches, c.slowFrom = c.searches-1, time.Time{}
		for _, path := range found.Paths {
			c.exists[path] = true
		}
		done(found.Paths)
	})
}

// suggest returns the newest paths it has. It keeps one search under way at
// most, so fast typing skips the queries in between.
func (c *catalog) suggest(token string) []string {
	if c.canSearch && c.searches == 0 && c.query != token {
		c.search(token[1:], func(paths []string) { c.query, c.paths = token, paths })
	}
	return c.paths
}

// attached returns the mentions in text that name something in the project.
// Those that were pasted or typed in full are looked up once.
func (c *catalog) attached(text string) (files []string) {
	if !c.canSearch {
		return nil
	}
	for _, spellings := range view.Mentions(text) {
		bare := spellings[1]
		if i := slices.IndexFunc(spellings[:], func(path string) bool { return c.exists[path] }); i >= 0 {
			if !slices.Contains(files, spellings[i]) {
				files = append(files, spellings[i])
			}
		} else if _, asked := c.exists[bare]; !asked && bare != "" && c.searches == 0 {
			c.exists[bare] = false
			c.search(bare, func([]string) {})
		}
	}
	return files
}

type option struct {
	insert, label, args, summary string
	icon                         widget.Icon
}

// A popup offers to complete the word at the caret.
type popup struct {
	token     string
	dismissed string
	options   []option
	list      widget.Choices
}

// completes reports whether Enter should take an option, and not send the line.
func (p *popup) completes() bool {
	return len(p.options) > 0 && strings.TrimSpace(p.options[min(p.list.Cursor, len(p.options)-1)].insert) != p.token
}

// token is the word before the caret, if it is a mention or starts a command.
func (p *Prompt) token() string {
	caret, end := p.editor.Selection()
	if caret != end {
		return ""
	}
	runes := []rune(p.editor.Text())
	start := min(caret, len(runes))
	for start > 0 && !unicode.IsSpace(runes[start-1]) {
		start--
	}
	if start < caret && (runes[start] == '@' || runes[start] == '/' && start == 0) {
		return string(runes[start:caret])
	}
	return ""
}

func (p *Prompt) refreshPopup() {
	token, pop := p.token(), &p.popup
	if token != pop.token {
		pop.token, pop.list.Cursor = token, 0
		pop.list.Reveal(0)
	}
	if pop.options = pop.options[:0]; token != pop.dismissed {
		pop.dismissed = ""
	}
	switch {
	case token == pop.dismissed:
		p.catalog.query, p.catalog.paths = "", nil
	case token[0] == '/':
		for _, c := range p.catalog.commands {
			if o := (option{insert: c.Name + " ", label: c.Name, args: c.Args, summary: c.Summary}); c.Name == token {
				pop.options = slices.Insert(pop.options, 0, o)
			} else if strings.HasPrefix(c.Name, token) {
				pop.options = append(pop.options, o)
			}
		}
	default:
		for _, path := range p.catalog.suggest(token) {
			pop.options = append(pop.options, pathOption(path))
		}
	}
}

func pathOption(path string) option {
	o := option{insert: view.Mention(path) + " ", label: path, icon: widget.IconFile}
	if strings.HasSuffix(path, "/") {
		o.icon = widget.IconFolder
	}
	return o
}

func (p *Prompt) accept(row int) {
	if row >= len(p.popup.options) {
		return
	}
	caret, _ := p.editor.Selection()
	p.editor.SetCaret(caret-utf8.RuneCountInString(p.token()), caret)
	p.editor.Insert(p.popup.options[row].insert)
	p.refreshPopup()
}
