package harness

import (
	"cmp"
	"context"
	"os"
	"regexp"
	"strings"

	acp "github.com/coder/acp-go-sdk"
)

// A Status is what a check of a harness found.
type Status struct {
	Path    string
	Version string
	SignIn  string // how it is signed in
}

// Check finds the harness's version and sign-in, and, for OpenCode, tries its
// model if one is named. It runs in an empty folder and starts no sign-in. With
// an error, which is an *Error, the Status holds what was found before.
func (h Harness) Check(ctx context.Context, env []string) (status Status, err error) {
	project, _ := os.Getwd() // its programs are passed over, as in a turn
	r, err := h.prepare(Request{Env: env, Access: Full, Workspace: project})
	if err != nil {
		return status, err
	}
	defer r.close()
	status.Path = r.path
	if err = r.confine(); err == nil {
		r.Dir, r.command.Dir = r.temp, r.temp
		err = r.check(ctx, &status)
	}
	return status, h.explain(ctx, err)
}

func (r *run) check(ctx context.Context, status *Status) error {
	if r.Name == KimiCode || r.Name == ACP {
		return r.withAgent(ctx, func(a *acpAgent) error { return a.check(ctx, status) })
	}
	v, err := r.version(ctx)
	if v != (version{}) {
		status.Version = v.String()
	}
	switch o := (opencode{r, v[0] >= 2}); {
	case err != nil:
	case r.Name == Codex:
		status.SignIn, err = r.codexSignIn(ctx)
	case r.Name == ClaudeCode:
		status.SignIn, err = r.claudeSignIn(ctx)
	default:
		status.SignIn, err = o.signIn(ctx)
		err = cmp.Or(o.checkModel(ctx), err)
	}
	return err
}

func (a *acpAgent) check(ctx context.Context, status *Status) (err error) {
	status.Version = cmp.Or(a.about.AgentInfo, &acp.Implementation{}).Version
	if a.Name != KimiCode { // another agent's authenticate may open a browser
		status.SignIn = "not checked"
	} else if _, err = request[object](ctx, a, acp.AgentMethodAuthenticate, acp.AuthenticateRequest{MethodId: "login"}); err == nil {
		status.SignIn = "signed in"
	}
	return err
}

func (r *run) codexSignIn(ctx context.Context) (string, error) {
	_, end, err := r.query(ctx, "login", "status")
	switch {
	case err != nil:
		return "", err
	case end.code == 0:
		return "signed in", nil
	case r.getenv("CODEX_API_KEY") != "":
		return "key from CODEX_API_KEY", nil
	}
	// A provider of the user's own needs no sign-in with OpenAI.
	top, _, _ := strings.Cut("\n"+r.codexConfig(), "\n[")
	if match := regexp.MustCompile(`(?m)^\s*model_provider\s*=\s*["']([^"']+)`).FindStringSubmatch(top); match != nil && match[1] != "openai" {
		return "uses its provider " + match[1], nil
	}
	return "", r.signedOut("it has no login")
}

func (r *run) claudeSignIn(ctx context.Context) (string, error) {
	text, _, err := r.query(ctx, "auth", "status")
	if status := decode[struct {
		LoggedIn   bool
		AuthMethod string
	}](text); err == nil && status.LoggedIn {
		return "signed in by " + cmp.Or(status.AuthMethod, "its login"), nil
	}
	return "", cmp.Or[error](err, r.signedOut("it has no login"))
}

func (o opencode) signIn(ctx context.Context) (string, error) {
	text, end, err := o.query(ctx, o.standalone("auth", "list")...)
	if err != nil || end.code != 0 {
		return "", cmp.Or(err, o.died(end))
	}
	list := strings.TrimSpace(string(text))
	if o.v2 && list != "" && !strings.HasPrefix(list, "No ") || regexp.MustCompile(`\b[1-9]\d* (credential|environment variable)`).MatchString(list) {
		return "has credentials", nil
	}
	return "", o.signedOut("it lists no credential (a provider that needs none may still work)")
}
