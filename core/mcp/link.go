package mcp

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"noob/core/policy"
	"noob/core/process"
)

const (
	// Older servers die or fall silent on the first message of a later protocol, so that is offered second.
	firstOffer    = "2025-11-25"
	clientVersion = "1" // of this client, which servers only log
	pingPatience  = 2 * time.Second
	maxTools      = 10000
)

// A link is one connection to a server. Once ended it is never used again.
type link struct {
	session atomic.Pointer[sdk.ClientSession]
	tools   atomic.Pointer[[]Tool]
	log     *process.Output       // the server's stderr
	exit    atomic.Pointer[error] // how its program ended
	remark  string                // on where it runs, which may be why it fails
	cut     func()
	ending  sync.Once
	ended   atomic.Bool

	listeners sync.Map // progress token to func(line string)
}

func (l *link) end() {
	l.ended.Store(true)
	l.ending.Do(l.cut)
}

// dial connects and reads the list of tools. The link of a failure is ended, and holds the log.
func (p *Pool) dial(ctx context.Context, s Server, policy *policy.Policy, offer string) (*link, error) {
	l := &link{log: &process.Output{TailSize: 4 << 10, Hide: p.Mask.Hide}, cut: func() {}}
	s, err := s.filledIn(policy)
	if err != nil {
		return l, err
	}
	s.Teach(p.Mask)
	var transport sdk.Transport
	if s.URL != "" {
		transport, err = l.reach(s)
	} else {
		transport, err = l.start(s, policy, p.Confine)
	}
	if err != nil {
		return l, err
	}
	// No roots are offered: some servers would put them in place of the folders that the user gave.
	client := sdk.NewClient(&sdk.Implementation{Name: "noob", Version: clientVersion}, &sdk.ClientOptions{
		Capabilities: &sdk.ClientCapabilities{}, ProgressNotificationHandler: l.progressed,
	})
	watched, refused := watchRefusal(ctx)
	_, err = await(ctx, func() (any, error) {
		session, err := client.Connect(watched, transport, &sdk.ClientSessionOptions{ProtocolVersion: offer})
		if err != nil {
			return nil, err
		}
		l.session.Store(session)
		return nil, l.list(watched)
	})
	if err == nil {
		return l, nil
	}
	err = l.endWith(err)
	switch {
	case refused.is(http.StatusUnauthorized, http.StatusForbidden):
		err = fmt.Errorf("it answered HTTP %d, so its entry needs a valid token under headers", refused.status.Load())
	case offer != "" && hasCode(err, sdk.CodeUnsupportedProtocolVersion, jsonrpc.CodeMethodNotFound):
		return p.dial(ctx, s, policy, "")
	}
	return l, err
}

// endWith ends the link after a failure, and returns what best explains that.
func (l *link) endWith(err error) error {
	defer l.end()
	switch exit := l.exit.Load(); {
	case isTooLong(err):
		return errTooLong
	case exit != nil && !errors.Is(err, context.Canceled) && answerIn(err) == nil:
		return *exit
	}
	return err
}

var errTooLong = errors.New("it sent a message of more than 16 MiB")

// isTooLong goes by the words, as the SDK passes on no more of such an error.
func isTooLong(err error) bool {
	return strings.Contains(err.Error(), errTooLong.Error()) || strings.Contains(err.Error(), "SSE event exceeded")
}

// answerIn returns the error that the server sent, if err is not one of the SDK's own.
func answerIn(err error) *jsonrpc.Error {
	const clientClosing, rejected = -32003, -32005
	if answer, ok := errors.AsType[*jsonrpc.Error](err); ok && (answer.Code > clientClosing || answer.Code < rejected) {
		return answer
	}
	return nil
}

func hasCode(err error, codes ...int64) bool {
	answer := answerIn(err)
	return answer != nil && slices.Contains(codes, answer.Code)
}

// list reads every page of the server's tools.
func (l *link) list(ctx context.Context) error {
	session, tools, cursors := l.session.Load(), []Tool{}, []string{""}
	for len(tools) < maxTools {
		page, err := session.ListTools(ctx, &sdk.ListToolsParams{Cursor: cursors[len(cursors)-1]})
		if offers := session.InitializeResult().Capabilities; err != nil && offers != nil && offers.Tools == nil {
			break
		} else if err != nil {
			return err
		}
		for _, t := range page.Tools {
			tools = append(tools, Tool{t.Name, strings.TrimSpace(cmp.Or(t.Description, t.Title)), object(t.InputSchema)})
		}
		if slices.Contains(cursors, page.NextCursor) { // the last page, or a server that goes round in circles
			break
		}
		cursors = append(cursors, page.NextCursor)
	}
	l.tools.Store(&tools)
	return nil
}

// answers reports whether the server still responds, be it with an error.
func (l *link) answers(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), pingPatience)
	defer cancel()
	ctx, refused := watchRefusal(ctx)
	_, err := await(ctx, func() (any, error) { return nil, l.session.Load().Ping(ctx, nil) })
	return err == nil || hasCode(err, jsonrpc.CodeMethodNotFound) || (answerIn(err) != nil && refused.is(0))
}

// listen has a call's reports of progress passed on until stop.
func (l *link) listen(params *sdk.CallToolParams, onProgress func(line string)) (stop func()) {
	token := rand.Text()
	params.SetProgressToken(token)
	l.listeners.Store(token, onProgress)
	return func() { l.listeners.Delete(token) }
}

func (l *link) progressed(_ context.Context, req *sdk.ProgressNotificationClientRequest) {
	report := req.Params
	listener, ok := l.listeners.Load(fmt.Sprint(report.ProgressToken))
	if !ok {
		return
	}
	line := fmt.Sprint(report.Progress)
	if report.Total > 0 {
		line += fmt.Sprint("/", report.Total)
	}
	if report.Message != "" {
		line += " " + report.Message
	}
	listener.(func(string))(line)
}

// await returns when ctx ends even if work is stuck, as it is in writing to a server that has stopped reading.
func await[T any](ctx context.Context, work func() (T, error)) (T, error) {
	var result, none T
	done := make(chan error, 1)
	go func() {
		var err error
		defer func() {
			if p := recover(); p != nil {
				err = fmt.Errorf("its answer cannot be read (%v)", p)
			}
			done <- err
		}()
		result, err = work()
	}()
	select {
	case err := <-done:
		if err == nil || ctx.Err() == nil {
			return result, err
		}
	case <-ctx.Done():
	}
	return none, context.Cause(ctx)
}

func (l *link) alive() bool { return !l.ended.Load() && l.exit.Load() == nil }
