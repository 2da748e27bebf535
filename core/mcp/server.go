// Package mcp reads and edits the lists of MCP servers, and talks to those servers.
package mcp

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/http/httpguts"
)

const (
	usualTimeout = 30 * time.Second
	fetchTimeout = 120 * time.Second
	maxTimeout   = 600 * time.Second
	maxName      = 64
)

// A Server is one entry of a list, with its ${VARIABLES} not yet filled in.
type Server struct {
	Name   string
	Origin string // FromUser, FromProject, or the origin of an Extra
	Off    bool

	URL       string
	Headers   map[string]string
	LegacySSE bool // the HTTP transport of protocol 2024-11-05

	Command []string // the program and its arguments
	Env     map[string]string
	Dir     string
	Sandbox sandboxWish

	Timeout, StartTimeout time.Duration // zero is the usual one
}

// A sandboxWish says when a server's program runs in the sandbox.
type sandboxWish int

const (
	ifExposed sandboxWish = iota // if the model could change its code
	always
	never
)

// An entry is a server as noob and other programs spell it.
type entry struct {
	URL, ServerURL, HTTPURL   string
	Type, Cwd                 string
	Command, Args             words
	Env, Environment, Headers pairs
	Timeout                   scalar `json:"timeout_s"`
	StartTimeout              scalar `json:"startup_timeout_seconds"`
	Disabled, Enabled         scalar
	Sandbox                   scalar
	Transport                 any // some programs have an object here
}

// A scalar is a string, a number or a boolean, as text.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case '{', '[':
		return errors.New("it has a list or an object where text belongs")
	case '"', 'n':
		return json.Unmarshal(data, (*string)(s))
	}
	*s = scalar(data)
	return nil
}

func (s scalar) is(word string) bool { return strings.EqualFold(strings.TrimSpace(string(s)), word) }

// words are a list, or one string that is still to be split.
type words struct {
	list []string
	line string
}

func (w *words) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return (*scalar)(&w.line).UnmarshalJSON(data)
	}
	var list []scalar
	err := json.Unmarshal(data, &list)
	for _, word := range list {
		w.list = append(w.list, string(word))
	}
	return err
}

// pairs are an object, or a list of {name, value} as editors send it.
type pairs map[string]string

func (p *pairs) UnmarshalJSON(data []byte) error {
	var object map[string]scalar
	var list []struct{ Name, Value scalar }
	if json.Unmarshal(data, &object) != nil && json.Unmarshal(data, &list) != nil {
		return errors.New(`env and headers must look like {"NAME": "value"}`)
	}
	*p = pairs{}
	for name, value := range object {
		(*p)[strings.TrimSpace(name)] = string(value)
	}
	for _, pair := range list {
		(*p)[strings.TrimSpace(string(pair.Name))] = string(pair.Value)
	}
	return nil
}

func checkName(name string) error {
	if name == "" || utf8.RuneCountInString(name) > maxName || strings.ContainsFunc(name, unicode.IsControl) {
		return fmt.Errorf("a server's name has 1 to %d characters, on one line", maxName)
	}
	return nil
}

// parseServer reads one entry. Its errors quote no value, since any may be a secret.
func parseServer(name string, data []byte) (Server, error) {
	s := Server{Name: strings.TrimSpace(name)}
	if err := checkName(s.Name); err != nil {
		return s, err
	}
	if !bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")) {
		return s, errors.New(`it must look like {"command": "program", "args": []} or {"url": "https://…"}`)
	}
	var e entry
	var mistyped *json.UnmarshalTypeError
	if err := json.Unmarshal(data, &e); errors.As(err, &mistyped) {
		return s, fmt.Errorf("its %s must be text", strings.ToLower(mistyped.Field))
	} else if err != nil {
		return s, err
	}
	s.Off = e.Disabled.is("true") || e.Enabled.is("false")
	s.URL, s.Headers, s.LegacySSE = strings.TrimSpace(cmp.Or(e.URL, e.ServerURL, e.HTTPURL)), e.Headers, scalar(e.Type).is("sse") || e.Transport == "sse"
	if s.Env, s.Dir = e.Env, strings.TrimSpace(e.Cwd); s.Env == nil {
		s.Env = e.Environment
	}
	switch {
	case e.Sandbox.is("true"):
		s.Sandbox = always
	case e.Sandbox.is("false"):
		s.Sandbox = never
	case e.Sandbox != "":
		return s, errors.New("its sandbox must be true or false")
	}
	args, err := split(e.Args.line)
	if err != nil {
		return s, err
	}
	if s.Command = e.Command.list; strings.TrimSpace(e.Command.line) != "" {
		s.Command = []string{strings.TrimSpace(e.Command.line)}
	}
	if len(s.Command) > 0 {
		s.Command = append(append(s.Command, e.Args.list...), args...)
	}
	if s.Timeout, err = e.Timeout.seconds("timeout_s"); err == nil {
		s.StartTimeout, err = e.StartTimeout.seconds("startup_timeout_seconds")
	}
	return s, cmp.Or(err, s.check())
}

func (s scalar) seconds(key string) (time.Duration, error) {
	seconds, err := strconv.ParseFloat(strings.TrimSpace(string(s)), 64)
	if s != "" && (err != nil || !(seconds > 0)) {
		return 0, fmt.Errorf("its %s must be a number of seconds above 0", key)
	}
	return time.Duration(min(seconds, maxTimeout.Seconds()) * float64(time.Second)), nil
}

func (s Server) check() error {
	switch {
	case (s.URL == "") == (len(s.Command) == 0):
		return errors.New("it needs either a url or a command")
	case s.URL != "" && !strings.Contains(s.URL, "${") && !isAddress(s.URL):
		return errors.New("its url must be an http:// or https:// address")
	}
	for name := range s.Headers {
		if !httpguts.ValidHeaderFieldName(name) {
			return errors.New("one of its headers has a name with spaces or punctuation")
		}
	}
	for name := range s.Env {
		if name == "" || strings.ContainsAny(name, "=\x00") {
			return errors.New("one of its env names is empty or holds =")
		}
	}
	return nil
}

func isAddress(text string) bool {
	u, err := url.Parse(text)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != ""
}

func (s Server) timeout() time.Duration { return cmp.Or(s.Timeout, usualTimeout) }

// startTimeout leaves a launcher the time to download its package.
func (s Server) startTimeout() time.Duration {
	if len(s.Command) > 0 && slices.Contains([]string{"npx", "pnpx", "bunx", "uvx", "pipx", "docker", "podman"}, filepath.Base(s.Command[0])) {
		return cmp.Or(s.StartTimeout, s.Timeout, fetchTimeout)
	}
	return cmp.Or(s.StartTimeout, s.timeout())
}
