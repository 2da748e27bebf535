package model

import (
	"cmp"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"

	"noob/core/config"
	"noob/core/textfile"
)

// An Error is a failed request, worded for the user.
type Error struct {
	Cause  string
	Remedy string

	Overflow bool // the conversation does not fit the window
	Limit    int  // the window, where an overflow names it
	BadKey   bool

	body        []byte // what the server said
	retries     int    // how many more attempts it deserves
	retryAfter  time.Duration
	outputLimit int  // that the request carried
	lost        bool // the server has gone, or was never there
	loading     bool
	noRoute     bool
	noModel     bool
	fromOllama  bool // the request went to Ollama's /v1, and is to be made again
	misworded   bool // the same, because of what a survey has found meanwhile
}

func (e *Error) Error() string { return e.Cause + "; " + e.Remedy }

// NoRoute reports whether something answered, but not at that path.
func (e *Error) NoRoute() bool { return e.noRoute }

// Unavailable reports whether the fault lies in reaching the model, so that no other request would fare better.
func (e *Error) Unavailable() bool {
	return e.lost || e.BadKey || e.noModel || e.noRoute || e.retries == everyRetry || mentions(e.body, `quota|insufficient (credit|balance|funds)`)
}

// hide removes the key, which some servers quote when they refuse it.
func (e *Error) hide(key string) {
	if key != "" {
		e.Cause = strings.ReplaceAll(e.Cause, key, "[key]")
	}
}

const (
	everyRetry    = math.MaxInt
	someRetries   = 4
	maxRetryAfter = time.Minute
	seeServerLog  = "see the server's log, then send the message again"
)

func unreachable(to Endpoint, err error) *Error {
	var request *url.Error
	if errors.As(err, &request) {
		err = request.Err // its text repeats the address, password and all
	}
	e := &Error{
		Cause:   fmt.Sprintf("cannot reach %s: %v", config.Redact(to.BaseURL), err),
		Remedy:  "start the model server, or name another with --base-url or /config set base-url URL",
		retries: someRetries, lost: true,
	}
	var name *net.DNSError
	var certificate *tls.CertificateVerificationError
	switch {
	case errors.As(err, &certificate), errors.Is(err, http.ErrSchemeMismatch):
		e.retries, e.lost, e.Remedy = 0, false, "check the address's scheme and the server's certificate"
	case errors.As(err, &name) && name.IsNotFound:
		e.retries = 0
	case errors.Is(err, syscall.ECONNREFUSED):
		// No long wait for a server that is off. One that has answered before gets every retry.
		e.retries, e.Cause = 2, fmt.Sprintf("cannot reach %s: connection refused", config.Redact(to.BaseURL))
	}
	return e
}

func refused(to Endpoint, resp *http.Response) *Error {
	body, _ := io.ReadAll(io.LimitReader(resp.Body, 64<<10)) // a part is enough to quote
	e := reported(body)
	e.Cause = fmt.Sprintf("%s answered HTTP %d", config.Redact(to.BaseURL), resp.StatusCode)
	if message := serverMessage(body); message != "" {
		e.Cause += ": " + message
	}
	switch status := resp.StatusCode; {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		e.retries, e.BadKey, e.Remedy = 0, true, "the API key was refused: correct NOOB_API_KEY in the config directory's .env"
		if to.KeyWithheld {
			e.Remedy = "the saved API key belongs to another endpoint and was not sent: set NOOB_API_KEY_URL to this one, or export NOOB_API_KEY"
		} else if to.Key == "" {
			e.Remedy = "it needs an API key: set NOOB_API_KEY in the config directory's .env"
		}
	case e.loading:
		e.Cause = "the server is loading the model"
	case e.Remedy != seeServerLog: // the body has said more than the status can
	case status == http.StatusNotFound || status == http.StatusMethodNotAllowed:
		e.retries, e.noRoute, e.Remedy = 0, true, "check the base URL (most end in /v1) and the model's name"
	case status/100 == 3:
		e.retries, e.Remedy = 0, "it redirects to "+cmp.Or(config.Redact(resp.Header.Get("Location")), "another address")+": use that as the base URL if you trust it"
	case status == http.StatusTooManyRequests || status == http.StatusRequestTimeout || status/100 == 5:
		e.retryAfter = retryAfter(resp.Header.Get("Retry-After"))
		if busy := status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable; busy {
			e.retries = everyRetry
		}
	default:
		e.retries = 0
	}
	return e
}

func retryAfter(header string) time.Duration {
	if date, err := http.ParseTime(header); err == nil {
		return min(time.Until(date), maxRetryAfter)
	}
	seconds, _ := strconv.Atoi(header)
	return time.Duration(min(seconds, int(maxRetryAfter.Seconds()))) * time.Second
}

// reported words an error that the server described in a body or an event. It
// goes by the words, because the same fault comes with status 200, 400 or 500.
func reported(body []byte) *Error {
	e := &Error{Cause: "the server reported an error: " + serverMessage(body), body: body}
	says := func(pattern string) bool { return mentions(body, pattern) }
	switch {
	case says(`exceed_context_size|context (size|length|window)|maximum (allowed|model) length|trying to keep the first|no user query found`):
		e.Overflow, e.Remedy = true, "the conversation no longer fits the model's window: start a new session, or give the server a larger one"
		if m := regexp.MustCompile(`(?:"n_ctx": ?|n_ctx: |context length (?:is|is only|of only) |model length of |(?:context|allowed) length \()(\d+)`).FindSubmatch(body); m != nil {
			e.Limit, _ = strconv.Atoi(string(m[1]))
		}
	case says(`"loading model`):
		e.loading, e.retries, e.Remedy = true, everyRetry, "wait until it has finished"
	case says(`unexpected endpoint`):
		e.noRoute, e.Remedy = true, "check the base URL (most end in /v1)"
	case says(`enable-auto-tool-choice`):
		e.Remedy = "restart vLLM with --enable-auto-tool-choice and the --tool-call-parser for this model"
	case says(`requires --jinja`):
		e.Remedy = "restart llama-server with --jinja"
	case says(`does not support tools`):
		e.Remedy = "choose a model that can call tools; /model lists them"
	case says(`failed to parse grammar`):
		e.Remedy = "the server cannot turn the tools into a grammar: update it, or use the model's own chat template"
	case says(`model_not_found|model\W.{0,120}(not found|does not exist)|invalid model|not a valid model|model (name )?is (required|missing)|no models loaded`):
		e.noModel, e.Remedy = true, "name a model that it has: /model lists them, and --model picks one"
	case says(`insufficient_quota`):
		e.Remedy = "add credit to the account, or use another endpoint"
	case says(`jinja|raise_exception|roles must alternate|chat.template|template error`):
		e.Remedy = "the model's chat template refuses this conversation: update the template, or start a new session"
	default:
		e.Remedy, e.retries = seeServerLog, someRetries
	}
	return e
}

// mentions compiles its pattern each time, since errors are rare and every start would pay for it.
func mentions(body []byte, pattern string) bool {
	return regexp.MustCompile("(?i)" + pattern).Match(body)
}

func cutShort(cause error) *Error {
	e := &Error{Cause: "the reply ended before it was complete", Remedy: seeServerLog, retries: someRetries}
	if cause != nil && !errors.Is(cause, io.EOF) {
		e.Cause += " (" + cause.Error() + ")"
	}
	return e
}

func notAStream(body []byte) *Error {
	return &Error{
		Cause:   "the server's answer is not that of a model server: " + serverMessage(body),
		Remedy:  "check that the base URL names an OpenAI-compatible API (most end in /v1)",
		noRoute: true,
	}
}

// serverMessage digs the sentence out of the many shapes that error bodies take.
func serverMessage(body []byte) string {
	var text string
	var shape struct{ Error, Message, Detail json.RawMessage }
	if json.Unmarshal(body, &text) == nil {
		return textfile.OneLine(text, 400)
	}
	if json.Unmarshal(body, &shape) == nil {
		for _, inner := range []json.RawMessage{shape.Error, shape.Message, shape.Detail} {
			if present(inner) {
				return serverMessage(inner)
			}
		}
	}
	return textfile.OneLine(string(body), 200)
}
