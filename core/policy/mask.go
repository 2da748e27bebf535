package policy

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unicode"

	"noob/core/config"
	"noob/core/textfile"
)

// A Mask replaces known secrets in text with labels such as <secret:API_TOKEN>.
// It forgets nothing, and is safe for concurrent use. The zero value is ready.
type Mask struct {
	mu      sync.RWMutex
	masked  map[string]string // text that holds a secret, to the same with a label
	labels  map[string]string // label to secret
	longest []string          // the keys of masked, the longest first
}

// IsEnvFile reports whether a file's name says that it holds real settings.
func IsEnvFile(path string) bool {
	name := strings.ToLower(filepath.Base(path))
	if name != ".envrc" && !strings.HasPrefix(name, ".env.") && !strings.HasSuffix(name, ".env") {
		return false
	}
	return !slices.ContainsFunc([]string{"example", "sample", "template", "dist"}, func(word string) bool { return strings.Contains(name, word) })
}

var envEntry = textfile.Pattern(`(?m)^[ \t]*(?:export[ \t]+)?(([A-Za-z_][\w.]*)[ \t]*=[ \t]*)(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|([^\r\n]*))`)

var (
	trailingComment = textfile.Pattern(`\s#.*`)
	secretAddress   = textfile.Pattern(`(?i)webhook|dsn`) // the address is itself the credential
	surelySecret    = textfile.Pattern(`(?i)(pass|passwd|password|pwd|secret|token|(api|secret|private|access)_?key)$`)
	plainPath       = textfile.Pattern(`^[~.]?(/[\w.-]+)*/[a-z0-9_.-]+/?$`)
)

// LearnFile takes in the secrets of a .env file, and passes over any other.
func (m *Mask) LearnFile(path string) {
	if !IsEnvFile(path) {
		return
	}
	file, err := textfile.Read(path)
	if err != nil {
		return
	}
	for _, match := range envEntry().FindAllStringSubmatch(file.Text, -1) {
		value := strings.TrimSpace(match[3] + match[4] + trailingComment().ReplaceAllString(match[5], ""))
		at := strings.Index(match[0], match[1])
		m.learn(match[2], value, true, match[0][at:at+len(match[1])+max(strings.Index(match[0][at+len(match[1]):], value), 0)])
	}
}

// LearnOwn takes in the API key, the secrets among the user's variables, and those in the project's .env.
func (m *Mask) LearnOwn(p *Policy, settings *config.Settings) {
	m.add("NOOB_API_KEY", settings.Key(), "NOOB_API_KEY=", "")
	for name, value := range p.Env.user {
		m.learn(name, value, false, name+"=")
	}
	m.LearnFile(filepath.Join(p.Project, ".env"))
}

// LearnNamed takes in a value from a JSON file of settings, if its name or its look says that it is a secret.
func (m *Mask) LearnNamed(name, value string) {
	m.learn(name, value, true, name+"=")
	m.learn(name, value, true, `"`+name+`": "`)
	m.learn(name, value, true, `"`+name+`":"`)
}

// learn judges a variable by its name, and in a .env file also by the look of its value.
func (m *Mask) learn(name, value string, inFile bool, lead string) {
	if strings.Contains(value, "@") {
		for _, url := range urlWithSecret().FindAllStringSubmatch(value, -1) {
			m.add(name, url[2]+url[4], url[1]+url[3], "@")
		}
	}
	suspect := LooksSecret(name) || (inFile && looksRandom(value, 16))
	if !suspect {
		return
	}
	isAddress := strings.Contains(value, "://") && !secretAddress().MatchString(name)
	if !isAddress && !plainPath().MatchString(value) && !strings.HasPrefix(value, "${") {
		for line := range strings.Lines(strings.ReplaceAll(value, `\n`, "\n")) {
			m.add(name, strings.TrimSpace(line), lead, "")
		}
	}
}

// looksRandom reports whether a value has an unbroken run of this length that mixes letters and digits.
func looksRandom(value string, length int) bool {
	for run := range strings.FieldsFuncSeq(value, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if len(run) >= length && strings.ContainsFunc(run, unicode.IsDigit) && strings.ContainsFunc(run, unicode.IsLetter) {
			return true
		}
	}
	return false
}

// isDistinctive reports whether a secret is unlikely to be a word or a number in ordinary code.
func isDistinctive(name, secret string) bool {
	mixed := strings.ContainsFunc(secret, unicode.IsLetter) && strings.ContainsFunc(secret, func(r rune) bool { return !unicode.IsLetter(r) })
	return len(secret) >= 24 || looksRandom(secret, 7) || (mixed && len(secret) >= 10 && strings.ContainsFunc(secret, unicode.IsDigit)) ||
		(surelySecret().MatchString(name) && (len(secret) >= 12 || (mixed && len(secret) >= 7)))
}

// add registers a secret. One that could be an ordinary word, such as
// "postgres", is masked only between lead and trail, so that code stays readable.
func (m *Mask) add(name, secret, lead, trail string) {
	if len(secret) < 2 || secret == "true" || secret == "false" {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.labels == nil {
		m.masked, m.labels = map[string]string{}, map[string]string{}
	}
	label := "<secret:" + name + ">"
	for n := 2; m.labels[label] != "" && m.labels[label] != secret; n++ {
		label = fmt.Sprintf("<secret:%s#%d>", name, n)
	}
	m.labels[label] = secret
	if isDistinctive(name, secret) {
		lead, trail = "", ""
	}
	for _, lead := range []string{lead, strings.NewReplacer(" ", "", "\t", "", `"`, "", "'", "").Replace(lead)} {
		if text := lead + secret + trail; m.masked[text] == "" {
			at, _ := slices.BinarySearchFunc(m.longest, text, func(a, b string) int { return len(b) - len(a) })
			m.masked[text], m.longest = lead+label+trail, slices.Insert(m.longest, at, text)
		}
	}
}

// Hide returns text with every known secret replaced by its label.
func (m *Mask) Hide(text string) string {
	m.mu.RLock()
	defer m.mu.RUnlock()
	var pairs []string
	for _, secret := range m.longest {
		if strings.Contains(text, secret) {
			pairs = append(pairs, secret, m.masked[secret])
		}
	}
	if pairs == nil {
		return text
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// Restore puts secrets back into text that the model wrote for a file, so that
// rewriting a .env loses nothing. Only a secret that the file already holds is
// restored; stray is the label of one that it does not.
func (m *Mask) Restore(text, file string) (restored, stray string) {
	if !strings.Contains(text, "<secret:") {
		return text, ""
	}
	m.mu.RLock()
	defer m.mu.RUnlock()
	for label, secret := range m.labels {
		switch {
		case !strings.Contains(text, label) || strings.Contains(file, label):
		case strings.Contains(file, secret):
			text = strings.ReplaceAll(text, label, secret)
		default:
			stray = label
		}
	}
	return text, stray
}
