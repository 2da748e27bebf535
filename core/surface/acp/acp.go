// Package acp makes noob an agent for editors that speak the Agent Client
// Protocol. Each of the editor's sessions has a host of its own.
package acp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"sync"

	sdk "github.com/coder/acp-go-sdk"

	"noob/core/host"
	"noob/core/session"
	"noob/proto"
)

// Run serves one editor until it hangs up or ctx ends. opts is the pattern for every host.
func Run(ctx context.Context, opts host.Options, version string, in io.Reader, out *os.File, diagnostics io.Writer) {
	a := &agent{opts: opts, version: version}
	a.opening.Lock() // no session opens before the editor is set
	conn := sdk.NewAgentSideConnection(a, out, in)
	a.editor = editor{conn, out}
	conn.SetLogger(slog.New(slog.NewTextHandler(diagnostics, &slog.HandlerOptions{Level: slog.LevelWarn})))
	a.opening.Unlock()
	select {
	case <-conn.Done():
	case <-ctx.Done():
	}
	a.opening.Lock()
	defer a.opening.Unlock()
	a.gone = true
	var closing sync.WaitGroup
	for id := range a.sessions.Range {
		closing.Go(func() { a.close(id.(sdk.SessionId)) })
	}
	closing.Wait()
}

type agent struct {
	opts    host.Options
	version string

	sessions sync.Map // of *editorSession, by id

	opening sync.Mutex // held to open or close a session, for which no prompt waits
	editor  editor
	shows   features
	gone    bool
}

// JSON-RPC's and ACP's error codes.
const (
	codeInvalid  = -32602
	codeFailed   = -32603
	codeNotFound = -32002
)

// refuse puts the reason in the message, which is the part that editors show.
func refuse(code int, format string, args ...any) error {
	return sdk.NewRequestError(code, fmt.Sprintf(format, args...), nil)
}

func (a *agent) Initialize(_ context.Context, req sdk.InitializeRequest) (sdk.InitializeResponse, error) {
	a.opening.Lock()
	defer a.opening.Unlock()
	can := req.ClientCapabilities
	a.shows = features{notices: can.Session != nil && can.Session.Notices != nil, terminals: string(can.Meta[terminalCapability]) == "true"}
	return sdk.InitializeResponse{
		ProtocolVersion: sdk.ProtocolVersionNumber,
		AgentInfo:       &sdk.Implementation{Name: "noob", Version: a.version},
		AuthMethods:     []sdk.AuthMethod{},
		AgentCapabilities: sdk.AgentCapabilities{
			LoadSession:        true,
			McpCapabilities:    sdk.McpCapabilities{Http: true, Sse: true},
			PromptCapabilities: sdk.PromptCapabilities{Image: true, EmbeddedContext: true},
			SessionCapabilities: sdk.SessionCapabilities{
				List: &sdk.SessionListCapabilities{}, Resume: &sdk.SessionResumeCapabilities{}, Close: &sdk.SessionCloseCapabilities{},
			},
		},
	}, nil
}

func (a *agent) NewSession(ctx context.Context, req sdk.NewSessionRequest) (sdk.NewSessionResponse, error) {
	s, err := a.open(req.Cwd, "", req.McpServers, false)
	if err != nil {
		return sdk.NewSessionResponse{}, err
	}
	// ctx ends once the response is written, and before that the editor does not know the session.
	context.AfterFunc(ctx, func() { s.begin(); s.offerCommands() })
	return sdk.NewSessionResponse{SessionId: s.id, Modes: modeState(s.mode()), ConfigOptions: modeOptions(s.mode())}, nil
}

func (a *agent) LoadSession(ctx context.Context, req sdk.LoadSessionRequest) (sdk.LoadSessionResponse, error) {
	mode, err := a.reopen(ctx, req.Cwd, req.SessionId, req.McpServers, true)
	return sdk.LoadSessionResponse{Modes: modeState(mode), ConfigOptions: modeOptions(mode)}, err
}

func (a *agent) ResumeSession(ctx context.Context, req sdk.ResumeSessionRequest) (sdk.ResumeSessionResponse, error) {
	mode, err := a.reopen(ctx, req.Cwd, req.SessionId, req.McpServers, false)
	return sdk.ResumeSessionResponse{Modes: modeState(mode), ConfigOptions: modeOptions(mode)}, err
}

func (a *agent) reopen(ctx context.Context, cwd string, id sdk.SessionId, servers []sdk.McpServer, replay bool) (mode string, err error) {
	if err := session.CheckID(string(id)); err != nil {
		return "", refuse(codeInvalid, "%v", err)
	}
	s, err := a.open(cwd, id, servers, replay)
	if err != nil {
		return "", err
	}
	s.begin()
	s.outbox.flush()
	context.AfterFunc(ctx, s.offerCommands) // Zed misses those that come before the response
	return s.mode(), nil
}

func (a *agent) open(cwd string, id sdk.SessionId, servers []sdk.McpServer, replay bool) (*editorSession, error) {
	if !filepath.IsAbs(cwd) {
		return nil, refuse(codeInvalid, "cwd is %.200q; give the project's absolute path", cwd)
	}
	a.opening.Lock()
	defer a.opening.Unlock()
	if a.gone {
		return nil, refuse(codeFailed, "noob is shutting down")
	}
	wasOpen := a.close(id)
	opts := a.opts
	opts.Config, opts.Workspace, opts.Resume, opts.Interactive = opts.Config.Clone(), cwd, string(id), true
	opts.NoReplay = !replay
	if len(servers) > 0 {
		opts.MCPServers, _ = json.Marshal(servers) // they have just been decoded
	}
	s, err := newEditorSession(a.editor, opts, a.shows)
	if err != nil {
		return nil, refuse(codeFailed, "%v", err)
	}
	if id != "" && !s.resumed && !wasOpen {
		s.close()
		return nil, refuse(codeNotFound, "there is no saved session %s; start a new one", id)
	}
	a.sessions.Store(s.id, s)
	return s, nil
}

func (a *agent) close(id sdk.SessionId) (wasOpen bool) {
	s, wasOpen := a.sessions.LoadAndDelete(id)
	if wasOpen {
		s.(*editorSession).close()
	}
	return wasOpen
}

func (a *agent) find(id sdk.SessionId) (*editorSession, error) {
	if s, open := a.sessions.Load(id); open {
		return s.(*editorSession), nil
	}
	return nil, refuse(codeNotFound, "session %.80q is not open; load it first", id)
}

func (a *agent) CloseSession(_ context.Context, req sdk.CloseSessionRequest) (sdk.CloseSessionResponse, error) {
	a.opening.Lock()
	defer a.opening.Unlock()
	a.close(req.SessionId)
	return sdk.CloseSessionResponse{}, nil
}

func (a *agent) Prompt(ctx context.Context, req sdk.PromptRequest) (sdk.PromptResponse, error) {
	s, err := a.find(req.SessionId)
	if err != nil {
		return sdk.PromptResponse{}, err
	}
	cmd, tidy, err := commandFor(req.Prompt)
	defer tidy()
	if err != nil {
		return sdk.PromptResponse{}, refuse(codeInvalid, "%v", err)
	}
	switch err := s.run(ctx, cmd); {
	case errors.Is(err, context.Canceled):
		return sdk.PromptResponse{StopReason: sdk.StopReasonCancelled}, nil
	case err != nil:
		return sdk.PromptResponse{}, refuse(codeFailed, "%v", err)
	}
	return sdk.PromptResponse{StopReason: sdk.StopReasonEndTurn}, nil
}

// Cancel has nothing to add: the SDK ends the prompt's context.
func (*agent) Cancel(context.Context, sdk.CancelNotification) error { return nil }

func (a *agent) SetSessionMode(_ context.Context, req sdk.SetSessionModeRequest) (sdk.SetSessionModeResponse, error) {
	return sdk.SetSessionModeResponse{}, a.setMode(req.SessionId, string(req.ModeId))
}

func (a *agent) SetSessionConfigOption(_ context.Context, req sdk.SetSessionConfigOptionRequest) (sdk.SetSessionConfigOptionResponse, error) {
	choice := req.ValueId
	if choice == nil || choice.ConfigId != modeOption {
		return sdk.SetSessionConfigOptionResponse{}, refuse(codeInvalid, "the only option is %s; /config and /model change the rest", modeOption)
	}
	return sdk.SetSessionConfigOptionResponse{ConfigOptions: modeOptions(string(choice.Value))}, a.setMode(choice.SessionId, string(choice.Value))
}

func (a *agent) setMode(id sdk.SessionId, mode string) error {
	s, err := a.find(id)
	if err != nil {
		return err
	}
	line, known := map[string]string{proto.ModeBuild: "/plan off", proto.ModePlan: "/plan"}[mode]
	if !known {
		return refuse(codeInvalid, "there is no mode %.40q; choose build or plan", mode)
	}
	if err := s.runQuietly(line); err != nil {
		return refuse(codeFailed, "%v", err)
	}
	return nil
}

// Authenticate always succeeds: noob has no account, and takes its key from its own settings.
func (*agent) Authenticate(context.Context, sdk.AuthenticateRequest) (sdk.AuthenticateResponse, error) {
	return sdk.AuthenticateResponse{}, nil
}

func (*agent) Logout(context.Context, sdk.LogoutRequest) (sdk.LogoutResponse, error) {
	return sdk.LogoutResponse{}, sdk.NewMethodNotFound(sdk.AgentMethodLogout)
}

func (*agent) DeleteSession(context.Context, sdk.DeleteSessionRequest) (sdk.DeleteSessionResponse, error) {
	return sdk.DeleteSessionResponse{}, sdk.NewMethodNotFound(sdk.AgentMethodSessionDelete)
}
