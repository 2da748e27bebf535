package flow

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"noob/core/config"
	"noob/core/endpoint"
	"noob/core/harness"
	"noob/core/host"
	"noob/core/model"
	"noob/core/sandbox"
	"noob/core/subagent"
	"noob/core/surface/oneway"
	"noob/core/textfile"
	"noob/core/trust"
	"noob/proto"
)

// Noob is noob's own agent as a harness. What is left empty comes from the user's settings.
type Noob struct {
	Model   string `json:"model"`
	BaseURL string `json:"baseUrl"`
	// Corrections is how often an answer that does not fit its schema is sent back. It is 2 when nil.
	Corrections *int `json:"corrections"`
}

const usualCorrections = 2

// Name implements Harness.
func (Noob) Name() string { return "noob" }

// Check implements Harness.
func (Noob) Check(access Access, approval Approval) error {
	switch {
	case approval == Auto:
		return fail(Unsupported, `noob has nothing that approves in the user's place; leave approval at "deny", and give the run the access that it needs`)
	case access == WriteWorkspace && sandbox.Probe().Tier() == sandbox.TierNone:
		return fail(Unsupported, `this system has no sandbox that could keep a run inside the workspace; see noob doctor, or use "full" access`)
	}
	return nil
}

// Run implements Harness.
func (n Noob) Run(ctx context.Context, t Turn) (reply Reply, err error) {
	opts, err := n.options(t)
	if err != nil {
		return reply, because(OptionsInvalid, "noob's settings are faulty", err)
	}
	leave, err := takeLane(ctx, opts)
	if err != nil {
		return reply, &Error{Code: TurnFailed, Cause: err}
	}
	defer leave()
	task := textfile.Shorten(strings.TrimSuffix(t.Prompt, "\n\n"+headless), 600)
	defer askForSkills(&t)()
	if t.Output == nil {
		return converse(ctx, opts, t.Prompt, t)
	}
	prompt := t.Prompt + "\n\nWhen you are done, answer with one JSON value of this form, and nothing else:\n" + t.Output.Outline()
	corrections := usualCorrections
	if n.Corrections != nil {
		corrections = *n.Corrections
	}
	for ; ; corrections-- {
		if reply, err = converse(ctx, opts, prompt, t); err != nil {
			return reply, err
		}
		var problem string
		if reply.Answer, problem = findAnswer(reply.Text, t.Output); problem == "" || corrections <= 0 {
			return reply, nil
		}
		// A schema held from the start would keep the model from calling tools.
		opts.Resume, opts.AnswerSchema = reply.Session.ID, t.Output.JSONSchema()
		// Without the task before it, a small model fills the form with blanks.
		prompt = fmt.Sprintf("That answer cannot be used:\n%s\n\nThe task was: %s\n\nCall no tools. Give the task's answer as one JSON value of this form, and nothing else:\n%s",
			problem, task, t.Output.Outline())
	}
}

// modelClient is shared, so that runs reuse its connections and what it has learnt of a server.
var modelClient = sync.OnceValue(model.NewClient)

func (n Noob) options(t Turn) (host.Options, error) {
	overrides := Env{"NOOB_SANDBOX": new("workspace")} // the run's access decides, whatever the user's settings say
	if t.Dir != t.Origin {
		overrides["NOOB_CHECKPOINTS"] = new("off") // the branch is the way back
	}
	cfg, err := n.config(t, overrides)
	if err == nil && len(t.Pass) > 0 {
		overrides["NOOB_SANDBOX_PASS_ENV"] = new(strings.Join(slices.Concat(cfg.Settings().Sandbox.PassEnv, t.Pass), ","))
		cfg, err = n.config(t, overrides)
	}
	if err != nil {
		return host.Options{}, err
	}
	finder := endpoint.NewFinder(cfg, t.Environ)
	finder.Client, finder.Machine.Client = modelClient(), modelClient()
	finder.Progress = func(progress *proto.ModelProgress) { t.OnFrame(progress) }
	return host.Options{
		Config: cfg, Finder: finder, Environ: t.Environ, Workspace: t.Dir, TrustAs: t.Origin,
		Resume: t.Resume.ID, ReadOnly: t.Access == Read, Unattended: true,
	}, nil
}

func (n Noob) config(t Turn, overrides Env) (*config.Config, error) {
	environ := overrides.Over(t.Environ)
	cfg, err := config.Open(config.Flags{Model: n.Model, BaseURL: n.BaseURL, Yolo: t.Access == Full}, func(name string) string { return getenv(environ, name) })
	if err == nil {
		trust.Apply(cfg, t.Dir, t.Origin)
	}
	return cfg, err
}

// askForSkills has a turn's prompt name its skills. The function warns of those that the model has not loaded.
func askForSkills(t *Turn) (warn func()) {
	missing, show := slices.Clone(t.Skills), t.OnFrame
	t.Prompt = harness.WithSkills(t.Prompt, t.Skills)
	t.OnFrame = func(frame proto.Event) {
		if call, ok := frame.(*proto.ToolStart); ok && call.Name == "skill" {
			missing = slices.DeleteFunc(missing, func(name string) bool { return name == call.Brief })
		}
		show(frame)
	}
	return func() {
		for _, name := range missing {
			show(&proto.Note{Line: fmt.Sprintf("warning: the model did not load the skill %q", name)})
		}
	}
}

// lanes holds the *slots of each local server that serves only a few conversations at once.
var lanes sync.Map

// takeLane waits until the server has room. With more conversations than slots, each request would evict another's cache.
func takeLane(ctx context.Context, opts host.Options) (leave func(), _ error) {
	settings := opts.Config.Settings()
	to, err := opts.Finder.Find(ctx, settings)
	if err != nil {
		return nil, err
	}
	opts.Finder.Client.Study(ctx, to)
	server := opts.Finder.Profile(settings)
	if server.Slots > 0 {
		server.Slots++ // Lanes keeps one for a parent, which a run does not have
	}
	most := subagent.Lanes(settings, server)
	if most == settings.Tasks.Concurrency { // the server sets no limit
		return func() {}, nil
	}
	shared, _ := lanes.LoadOrStore(to.BaseURL, &slots{free: most})
	lane := shared.(*slots)
	ticket := lane.enter()
	select {
	case <-ticket:
		return func() { lane.leave(ticket) }, nil
	case <-ctx.Done():
		lane.leave(ticket)
		return nil, ctx.Err()
	}
}

// converse runs one turn in a host of its own, so that each run of a session has its own access and environment.
func converse(ctx context.Context, opts host.Options, prompt string, t Turn) (reply Reply, err error) {
	var outcome oneway.Outcome
	resumed := false
	opts.OnFailure = func(cause error) {
		err = &Error{Code: TurnFailed, Cause: cause}
		if refusal, ok := errors.AsType[*model.Error](cause); ok && refusal.BadKey {
			err = &Error{Code: NotAuthenticated, Cause: cause}
		}
	}
	h, startErr := host.New(opts, func(event proto.Event) {
		if start, ok := event.(*proto.SessionStart); ok {
			reply.Session.ID, resumed = start.ID, start.Resumed
		}
		outcome.See(event)
		if t.OnFrame(event); t.OnNative != nil {
			if frame, err := proto.Append(nil, event); err == nil {
				t.OnNative(frame[:len(frame)-1])
			}
		}
	})
	if startErr != nil {
		return reply, startErr
	}
	if opts.Resume != "" && !resumed {
		h.Close()
		return reply, fail(SessionLost, "noob's session %s is no longer saved; start a new one", opts.Resume)
	}
	h.Send(&proto.PromptSubmit{Text: prompt})
	defer context.AfterFunc(ctx, h.Abort)()
	h.Close()
	if ctx.Err() != nil {
		return reply, ctx.Err()
	}
	reply.Text = strings.TrimSpace(outcome.Answer())
	return reply, err
}
