package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
	"unicode"

	"noob/core/policy"
	"noob/core/process"
	"noob/proto"
)

// FindProgram returns the path of the websearch program, or "". NOOB_WEBSEARCH
// may name it, or say that there is to be no such tool at all.
func FindProgram(p *policy.Policy) (path string, off bool) {
	named := strings.TrimSpace(p.Env.User("NOOB_WEBSEARCH"))
	if slices.Contains([]string{"off", "0", "false", "no"}, strings.ToLower(named)) {
		return "", true
	}
	if strings.Contains(named, "/") {
		return p.Abs(named), false
	}
	path, _ = p.Installed(cmp.Or(named, "websearch"))
	return path, false
}

// argv returns the program's arguments and its usual time. No value can become a flag.
func (r Request) argv(pageSize int) (args []string, seconds int, err error) {
	value := func(text string) string {
		if strings.HasPrefix(text, "-") || strings.ContainsFunc(text, unicode.IsControl) {
			err = invalid(fmt.Sprintf("%.60q starts with - or has a control character", text), "write it as plain words on one line")
		}
		return text
	}
	flag := func(name, text string) {
		if text != "" {
			args = append(args, name, value(text))
		}
	}
	number := func(name string, n int) {
		if n > 0 {
			flag(name, strconv.Itoa(n))
		}
	}
	switch seconds = 90; r.Action {
	case "init":
		args, seconds = []string{"init"}, 420
	case "doctor":
		args, seconds = []string{"doctor"}, 240
	case "tor":
		args, seconds = []string{"tor", cmp.Or(r.State, "status")}, 300
	case "search":
		args = []string{"web-search", value(r.Query)}
		number("--max-results", r.MaxResults)
		flag("--site", r.Site)
		if flag("--freshness", r.Freshness); r.Onion {
			args, seconds = append(args, "--onion"), 180
		}
	case "arxiv":
		args = []string{"arxiv", value(r.Query)}
		number("--max-results", r.MaxResults)
	case "github":
		args = []string{"github", value(r.Query)}
		flag("--language", r.Language)
	case "fetch":
		args = []string{"web-fetch", value(r.URL)}
	case "open":
		args = []string{"web-open", value(r.Handle)}
	}
	if r.Action == "fetch" || r.Action == "open" {
		if number("--page", r.Page); pageSize < PageSize { // or the middle of each page would be cut out
			number("--page-size-tokens", pageSize/4)
		}
	}
	return args, seconds, err
}

// runProgram does without the supervisor, since init and tor leave servers running for later calls.
func (c *Client) runProgram(ctx context.Context, s Setup, r Request) (Answer, error) {
	args, seconds, err := r.argv(s.PageSize)
	if err != nil {
		return Answer{}, err
	}
	ctx, cancel := r.limit(ctx, seconds)
	defer cancel()
	cmd := exec.CommandContext(ctx, s.Program, args...)
	// Left to itself it would read the project's .env, which could send it through a proxy.
	cmd.Env = append(s.Policy.OutsideEnviron(), "WEBSEARCH_ENV_FILE="+cmp.Or(s.Policy.Env.User("WEBSEARCH_ENV_FILE"), filepath.Join(s.ConfigDir, "websearch.env")))
	if s.SearXNG != "" && s.Policy.Env.User("WEBSEARCH_SEARXNG_URL") == "" {
		cmd.Env = append(cmd.Env, "WEBSEARCH_SEARXNG_URL="+s.SearXNG)
	}
	output := &process.Output{HeadSize: 1 << 20, TailSize: 64 << 10, Hide: s.Hide}
	// Not in the project: it starts python -m and git, which would take up files that the model wrote there.
	cmd.Dir, cmd.Stdout, cmd.Stderr = "/", output, output
	cmd.SysProcAttr, cmd.WaitDelay = &syscall.SysProcAttr{Setsid: true}, 200*time.Millisecond
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	err = cmd.Run()
	answer := Answer{Source: "websearch " + r.Action, Text: strings.TrimSpace(output.Take())}
	switch exit, exited := errors.AsType[*exec.ExitError](err); {
	case ctx.Err() != nil:
		return answer, explain(ctx, "", err)
	case exited:
		return answer, &proto.Failure{Kind: proto.KindExitStatus, Code: exit.ExitCode(), Message: fmt.Sprintf("websearch failed with exit code %d", exit.ExitCode())}
	case err != nil && !errors.Is(err, exec.ErrWaitDelay):
		return answer, proto.Fail(proto.KindError, "the websearch program cannot run: "+err.Error(), "ask the user to check it, and NOOB_WEBSEARCH")
	case r.isSearch():
		c.foundIn(answer.Text, r.Query)
	}
	return answer, nil
}

// foundIn takes note of the address under each numbered title. Other lines repeat the query or quote a page.
func (c *Client) foundIn(printed, query string) {
	underTitle := false
	for line := range strings.Lines(printed) {
		if underTitle && strings.HasPrefix(line, "   http") {
			c.found(strings.TrimSpace(line), query)
		}
		rank, _, _ := strings.Cut(line, ". ")
		_, err := strconv.Atoi(rank)
		underTitle = err == nil
	}
}
