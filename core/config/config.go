// Package config finds the config directory and works out the settings from
// flags, the environment, a trusted project, the .env file there, and defaults,
// in that order.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"noob/core/textfile"
)

// Where a value came from.
const (
	FromFlag        = "flag"
	FromEnvironment = "environment"
	FromProject     = "project"
	FromFile        = "file"
	FromDefault     = "default"
)

// Flags are the settings that the command line can give.
type Flags struct {
	BaseURL string
	Model   string
	Yolo    bool
}

// An Entry is a setting with the value in force. A secret's value is withheld.
type Entry struct {
	Setting
	Value  string
	Source string
}

// A Config is a config directory as seen by this process. It is safe for concurrent use.
type Config struct {
	Dir string

	overrides map[string]Entry

	mu       sync.Mutex
	fileText string
	project  string // the text of a trusted project's settings
	settings *Settings
}

// Open locates the config directory, which need not exist yet. It fails on a
// bad flag or endpoint, where carrying on would send the project somewhere else.
func Open(flags Flags, getenv func(string) string) (*Config, error) {
	dir := getenv("NOOB_CONFIG_DIR")
	if dir == "" {
		if getenv("HOME") == "" {
			return nil, errors.New("HOME is not set; set it, or name a config directory in NOOB_CONFIG_DIR")
		}
		dir = filepath.Join(getenv("HOME"), ".config", "noob")
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	c := &Config{Dir: dir, overrides: map[string]Entry{}}
	given := map[string]string{keyBaseURL: flags.BaseURL, keyModel: flags.Model}
	if flags.Yolo {
		given[keySandbox] = "container"
	}
	for _, s := range table {
		if v := strings.TrimSpace(given[s.Key]); v != "" {
			c.overrides[s.Key] = Entry{s, v, FromFlag}
		} else if v := strings.TrimSpace(getenv(s.Key)); v != "" {
			c.overrides[s.Key] = Entry{s, v, FromEnvironment}
		}
	}
	if e, ok := c.overrides[keyBaseURL]; ok {
		if err := e.apply(&Settings{}, e.Value); err != nil {
			return nil, errors.New(e.refusal(e.Value, err))
		}
	}
	return c, nil
}

// Clone returns the same directory, flags and environment with no project's
// settings laid over them, for a host that works in another project.
func (c *Config) Clone() *Config {
	c.mu.Lock()
	defer c.mu.Unlock()
	return &Config{Dir: c.Dir, overrides: maps.Clone(c.overrides)}
}

// File is the path of the settings file.
func (c *Config) File() string { return filepath.Join(c.Dir, ".env") }

// Settings reads the file again, so that an edit applies to the next request.
func (c *Config) Settings() *Settings {
	file, err := c.readFile()
	c.mu.Lock()
	defer c.mu.Unlock()
	if err != nil {
		s := c.resolve("")
		s.Problems = append(s.Problems, err.Error())
		return s
	}
	if c.settings == nil || file.Text != c.fileText {
		c.fileText, c.settings = file.Text, c.resolve(file.Text)
	}
	return c.settings
}

// ProjectFile is where a project keeps settings of its own.
const ProjectFile = ".noob/settings.env"

// UseProject lays a trusted project's settings over the saved ones; "" removes them.
func (c *Config) UseProject(text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if text != c.project {
		c.project, c.settings = text, nil
	}
}

func (c *Config) readFile() (*textfile.File, error) {
	file, err := textfile.Read(c.File())
	if errors.Is(err, fs.ErrNotExist) {
		return &textfile.File{}, nil
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the settings in %s (%w); fix or remove that file", c.File(), err)
	}
	return file, nil
}

func (c *Config) resolve(fileText string) *Settings {
	s := &Settings{entries: map[string]Entry{}}
	places := map[string]string{FromEnvironment: "environment", FromProject: ProjectFile, FromFile: c.File()}
	saved, project := s.parse(places[FromFile], fileText), s.parse(places[FromProject], c.project)
	delete(project, keyAPIKey)
	delete(project, keyKeyURL)
	s.holdToOwnHarness(project, saved, c.overrides[keyHarness].Value)
	s.holdToOwnBudget(project, func(key string) string { return cmp.Or(c.overrides[key].Value, strings.TrimSpace(saved[key])) })
	for _, setting := range table {
		s.entries[setting.Key] = Entry{Setting: setting, Source: FromDefault}
		for _, e := range []Entry{
			c.overrides[setting.Key],
			{setting, project[setting.Key], FromProject},
			{setting, saved[setting.Key], FromFile},
			{setting, setting.Default, FromDefault},
		} {
			if e.Value = strings.TrimSpace(e.Value); e.Value == "" {
				continue
			}
			if err := setting.apply(s, e.Value); err != nil {
				problem := places[e.Source] + ": " + setting.refusal(e.Value, err)
				if e.Value = setting.safest; e.Value == "" {
					s.Problems = append(s.Problems, problem+"; it is ignored")
					continue
				}
				s.Problems = append(s.Problems, problem+"; using "+e.Value+" until it is corrected")
				_ = setting.apply(s, e.Value)
			}
			s.entries[setting.Key] = e
			break
		}
	}
	if s.keyURL == "" && saved[keyBaseURL] != "" {
		_ = parseURL(&s.keyURL, strings.TrimSpace(saved[keyBaseURL])) // a bad one is among the problems
	}
	return s
}

// parse reads a file's values, and notes its problems.
func (s *Settings) parse(place, text string) map[string]string {
	values, unread := ParseEnv(text)
	for _, problem := range unread {
		s.Problems = append(s.Problems, place+": "+problem+" and is ignored")
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if problem := misnamed(key, values); problem != "" {
			s.Problems = append(s.Problems, place+": "+problem)
		}
	}
	for _, setting := range table {
		if unread != nil && setting.safest != "" && values[setting.Key] == "" && isBotched(text, setting.Key) {
			values[setting.Key] = setting.safest
			s.Problems = append(s.Problems, fmt.Sprintf("%s: using %s=%s until its line is corrected", place, setting.Key, setting.safest))
		}
	}
	return values
}

// Entries lists every setting with the value in force.
func (s *Settings) Entries() []Entry {
	entries := make([]Entry, len(table))
	for i, setting := range table {
		entries[i] = s.Entry(setting)
	}
	return entries
}

// Entry returns one setting with the value in force.
func (s *Settings) Entry(setting Setting) Entry {
	e := s.entries[setting.Key]
	if e.Secret && e.Value != "" {
		e.Value = "(set)"
	} else if strings.HasSuffix(setting.Key, "_URL") {
		e.Value = Redact(e.Value)
	}
	return e
}

// Rows lists the file, and every setting with its value and where that came from.
func (c *Config) Rows() [][2]string {
	rows := [][2]string{{"file", c.File()}}
	for _, e := range c.Settings().Entries() {
		if e.Source != FromDefault {
			e.Value += " (" + e.Source + ")"
		} else if e.Key == keyWindow {
			e.Value = "the server's, else " + e.Value
		}
		rows = append(rows, [2]string{e.Name, cmp.Or(e.Value, "-")})
	}
	return rows
}
