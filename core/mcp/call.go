package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"noob/core/textfile"
	"noob/proto"
)

var errRetired = errors.New("its entry was changed or removed meanwhile")

// A silence is the time for which a server did not answer.
type silence time.Duration

func (s silence) Error() string {
	return fmt.Sprintf("did not answer within %g s", time.Duration(s).Seconds())
}

// limit ends a context when the timeout is over, or the server leaves the pool.
// Each call of extend starts the timeout again, up to the longest there is.
func (s *slot) limit(ctx context.Context, timeout time.Duration) (_ context.Context, extend, done func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	timer, last := time.AfterFunc(timeout, func() { cancel(silence(timeout)) }), time.Now().Add(maxTimeout)
	stop := context.AfterFunc(s.life, func() { cancel(errRetired) })
	return ctx, func() { timer.Reset(min(timeout, time.Until(last))) }, func() {
		timer.Stop()
		stop()
		cancel(nil)
	}
}

// explain words the failure of a link, which may be nil.
func (p *Pool) explain(s *slot, l *link, err error) error {
	said, remedy := "", "its next use connects again; if that fails too, its entry needs a look"
	if l != nil {
		if log := strings.TrimSpace(l.log.Recent()); log != "" {
			said = "Its stderr:\n" + log
		}
		said += "\n" + l.remark
	}
	switch answer := answerIn(err); {
	case errors.Is(err, context.Canceled):
		return context.Canceled
	case errors.As(err, new(silence)):
		message := fmt.Sprintf("the MCP server %q %v", s.Name, err)
		return p.fail(proto.KindTimeout, message, "try once more; timeout_s in its entry gives it longer", said)
	case errors.Is(err, errTooLong):
		remedy, said = "ask it for less at once", ""
	case errors.As(err, new(unsetVariable)):
		remedy = "the user must set it and start noob again"
	case answer != nil:
		message := fmt.Sprintf("the MCP server %q answered with error %d", s.Name, answer.Code)
		if l != nil && l.alive() {
			said = ""
		}
		return p.fail(proto.KindError, message, "", textfile.Shorten(p.Mask.Hide(answer.Message), 2000)+"\n"+said)
	}
	message := fmt.Sprintf("the MCP server %q failed: %s", s.Name, textfile.OneLine(p.Mask.Hide(plainly(err)), 300))
	return p.fail(proto.KindError, message, remedy, said)
}

// plainly drops the SDK's account of each layer that an error passed through.
func plainly(err error) string {
	text := err.Error()
	for _, layer := range []string{"rejected by transport: ", `"initialize": `, `"tools/call": `, `"tools/list": `} {
		if at := strings.LastIndex(text, layer); at >= 0 {
			text = text[at+len(layer):]
		}
	}
	return text
}

// use runs work on the server's link. After a failure a server that no longer
// responds is dropped. Work is done again only if the server cannot have acted on it.
func use[T any](ctx context.Context, p *Pool, server string, work func(context.Context, request) (T, error)) (none T, _ error) {
	s, policy, err := p.find(server)
	if err != nil {
		return none, err
	}
	for again := true; ; again = false {
		l, fresh, err := p.connect(ctx, s, policy)
		if err != nil {
			return none, err
		}
		limited, extend, done := s.limit(ctx, s.timeout())
		watched, refused := watchRefusal(limited)
		result, err := await(limited, func() (T, error) { return work(watched, request{l, s.Name, fresh, extend}) })
		done()
		if _, ours := errors.AsType[*Failure](err); err == nil || ours {
			return result, err
		}
		if ctx.Err() != nil || errors.Is(err, errRetired) || (answerIn(err) != nil && refused.is(0)) || (!isTooLong(err) && l.answers(ctx)) {
			return none, p.explain(s, l, err)
		}
		// These are how a server that has restarted turns away a session that it does not know.
		if err = l.endWith(err); !again || !refused.is(http.StatusBadRequest, http.StatusNotFound) {
			return none, p.explain(s, l, err)
		}
	}
}

// A request is one use of a link.
type request struct {
	*link
	server string
	fresh  bool   // the link was made for it
	extend func() // starts its timeout again
}

// Connect returns a server's tools as they are now.
func (p *Pool) Connect(ctx context.Context, server string) (Catalog, error) {
	return use(ctx, p, server, func(ctx context.Context, r request) (Catalog, error) {
		if !r.fresh {
			if err := r.list(ctx); err != nil {
				return Catalog{}, err
			}
		}
		return Catalog{r.server, p.Mask.Hide(r.session.Load().InitializeResult().Instructions), *r.tools.Load()}, nil
	})
}

// Call checks the arguments, an object, against the tool's schema, and runs the tool.
func (p *Pool) Call(ctx context.Context, server, tool string, args json.RawMessage, onProgress func(line string)) (Result, error) {
	return use(ctx, p, server, func(ctx context.Context, r request) (Result, error) {
		params, err := p.prepare(r, tool, args)
		if err != nil && !r.fresh { // the tools may have changed
			if err := r.list(ctx); err != nil {
				return Result{}, err
			}
			params, err = p.prepare(r, tool, args)
		}
		if err != nil {
			return Result{}, err
		}
		defer r.listen(params, func(line string) {
			if r.extend(); ctx.Err() == nil {
				onProgress(textfile.OneLine(p.Mask.Hide(line), 200))
			}
		})()
		answer, err := r.session.Load().CallTool(ctx, params)
		if err != nil {
			return Result{}, err
		}
		result := newResult(answer)
		result.Text = p.Mask.Hide(result.Text)
		return result, nil
	})
}

func (p *Pool) prepare(r request, name string, args json.RawMessage) (*sdk.CallToolParams, error) {
	name, args, err := Catalog{Server: r.server, Tools: *r.tools.Load()}.Prepare(name, args)
	if f, ok := errors.AsType[*Failure](err); ok {
		return nil, p.fail(f.Kind, f.Message, f.Remedy, f.Said)
	}
	return &sdk.CallToolParams{Name: name, Arguments: args}, nil
}
