// Package http serves one project to programs: each request is a turn on a host of its own.
package http

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"noob/core/endpoint"
	"noob/core/host"
	"noob/core/session"
	"noob/core/textfile"
	"noob/proto"
)

// Options say what a service runs, and how much of it.
type Options struct {
	Host     host.Options // the pattern for every host
	Token    string
	Parallel int           // turns at once
	Queue    int           // turns that may wait
	Drain    time.Duration // how long they get to end, once the service is told to stop
	// RelayOnly leaves out the routes on which noob runs tools on files.
	RelayOnly bool
}

type service struct {
	opts    Options
	gate    *gate
	tasks   tasks
	relays  relays
	metrics metrics
	shelf   session.Shelf
}

// How long a client may take to send a body, or to take the next part of a response.
const clientPatience = time.Minute

// Serve answers until stop ends. Then it takes no new work, and cancels what is left after Drain or when hurry ends.
func Serve(stop, hurry context.Context, listener net.Listener, opts Options) error {
	opts.Host.Unattended, opts.Host.Finder = true, endpoint.NewFinder(opts.Host.Config, opts.Host.Environ)
	stop, fail := context.WithCancel(stop)
	defer fail()
	s := &service{opts: opts, gate: newGate(stop, opts.Parallel, opts.Queue)}
	s.relays = relays{opts: opts.Host, byID: map[string]*relay{}}
	server := &http.Server{
		Handler: s.routes(), DisableGeneralOptionsHandler: true, // which would answer without the token
		ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
	}
	go s.lookAround(stop)
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	var err error
	select {
	case err = <-failed:
		fail()
	case <-stop.Done():
	}
	// The port stays open meanwhile, so that tasks can still be polled.
	patience, cancel := context.WithTimeout(hurry, opts.Drain)
	defer cancel()
	s.gate.drain(patience)
	s.relays.close()
	lastWrites, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	if server.Shutdown(lastWrites) != nil {
		server.Close()
	}
	return err
}

// lookAround finds and studies the endpoint ahead of the first request, which reports any failure.
func (s *service) lookAround(ctx context.Context) {
	finder := s.opts.Host.Finder
	if to, err := finder.Find(ctx, s.opts.Host.Config.Settings()); err == nil {
		finder.Client.Study(ctx, to)
	}
}

func (s *service) routes() http.Handler {
	mux := http.NewServeMux()
	for pattern, handler := range map[string]func(http.ResponseWriter, *http.Request) error{
		"GET /health":        s.health,
		"GET /metrics":       s.showMetrics,
		"POST /run":          s.run,
		"POST /chat":         s.chat,
		"POST /tasks":        s.startTask,
		"GET /tasks":         s.listTasks,
		"GET /tasks/{id}":    s.showTask,
		"DELETE /tasks/{id}": s.cancelTask,

		"GET /v1/models":            s.listModels,
		"POST /v1/chat/completions": s.complete,
	} {
		if s.opts.RelayOnly && !strings.Contains(pattern, " /v1/") {
			continue
		}
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if err := handler(w, r); err != nil {
				refuse(w, err)
			}
		})
	}
	return http.HandlerFunc(func(plain http.ResponseWriter, r *http.Request) {
		w := &response{ResponseWriter: plain, code: http.StatusOK}
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		_, pattern := mux.Handler(r)
		defer func() { s.metrics.countRequest(pattern, w.code) }()
		// A web page can reach this port, but has no token, and with no CORS header it may not send one.
		if !s.authorized(r) {
			// Nor can a stranger keep a connection, as with a body that never comes.
			w.Header().Set("Connection", "close")
			_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(time.Second))
			if pattern != "GET /health" {
				w.Header().Set("WWW-Authenticate", "Bearer")
				refuse(w, refusal(http.StatusUnauthorized, proto.KindDenied, "the token is missing or wrong", "send Authorization: Bearer, then the value of NOOB_API_TOKEN"))
				return
			}
		}
		mux.ServeHTTP(w, r)
	})
}

func (s *service) authorized(r *http.Request) bool {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	given, wanted := sha256.Sum256([]byte(strings.TrimSpace(token))), sha256.Sum256([]byte(s.opts.Token))
	return strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare(given[:], wanted[:]) == 1
}

func (s *service) health(w http.ResponseWriter, _ *http.Request) error {
	if _, _, draining := s.gate.state(); draining {
		reply(w, http.StatusServiceUnavailable, map[string]string{"status": "draining"})
	} else {
		reply(w, http.StatusOK, map[string]string{"status": "ok"})
	}
	return nil
}

// A response remembers its status.
type response struct {
	http.ResponseWriter
	code int
}

func (w *response) WriteHeader(code int) {
	w.code = code
	w.ResponseWriter.WriteHeader(code)
}

func (w *response) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func reply(w http.ResponseWriter, code int, value any) {
	w.Header().Set("Content-Type", "application/json")
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(clientPatience))
	w.WriteHeader(code)
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // nobody is left to tell
}

type statusError struct {
	code int
	*proto.Failure
}

func refusal(code int, kind, message, remedy string) error {
	return statusError{code, &proto.Failure{Kind: kind, Message: message, Remedy: remedy}}
}

func invalid(message, remedy string) error {
	return refusal(http.StatusBadRequest, proto.KindInvalidArgument, message, remedy)
}

func statusOf(err error) statusError {
	known := statusError{http.StatusInternalServerError, &proto.Failure{Kind: proto.KindError, Message: err.Error()}}
	errors.As(err, &known)
	return known
}

func refuse(w http.ResponseWriter, err error) {
	known := statusOf(err)
	if known.code == http.StatusTooManyRequests {
		w.Header().Set("Retry-After", "1")
	}
	reply(w, known.code, map[string]any{"error": proto.Failure{Kind: known.Kind, Message: known.Error()}})
}

// readBody decodes one JSON value of at most limit bytes.
func readBody(ctx context.Context, w http.ResponseWriter, r *http.Request, limit int64, into any, strict bool) error {
	tooLarge := refusal(http.StatusRequestEntityTooLarge, proto.KindInvalidArgument, fmt.Sprintf("the body is over %d MiB", limit>>20), "put long text in a file of the project, and name that")
	if r.ContentLength > limit {
		return tooLarge
	}
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(clientPatience))
	defer context.AfterFunc(ctx, func() { _ = control.SetReadDeadline(time.Now()) })()
	decoder := json.NewDecoder(textfile.NewReader(http.MaxBytesReader(w, r.Body, limit)))
	if strict {
		decoder.DisallowUnknownFields()
	}
	err := decoder.Decode(into)
	if err == nil {
		// Reading to the end also lets the server notice a client that hangs up.
		if _, err = decoder.Token(); errors.Is(err, io.EOF) {
			_ = control.SetReadDeadline(time.Time{})
			return nil
		} else if err == nil {
			err = errors.New("more follows the first value")
		}
	}
	if errors.As(err, new(*http.MaxBytesError)) {
		return tooLarge
	}
	return invalid("cannot read the body: "+textfile.OneLine(err.Error(), 200), "send one JSON object, as in docs/http.md")
}
