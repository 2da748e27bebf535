package model

import (
	"context"
	"strings"
	"sync/atomic"
	"time"

	"noob/proto"
)

// The first request to a server does not wait for a survey. It is made again if one shows that it was worded wrongly.

// No real model answers this soon, so a look at the server from then on delays nobody.
const lookAfter = 250 * time.Millisecond

// ollamaFingerprint is in every chunk from Ollama's /v1, so no such answer is used unawares.
const ollamaFingerprint = "fp_ollama"

// isLlamaCppFingerprint knows a build's name, such as b9222-1a2b3c4.
func isLlamaCppFingerprint(fingerprint string) bool {
	rest, found := strings.CutPrefix(fingerprint, "b")
	return found && rest != "" && rest[0] >= '0' && rest[0] <= '9'
}

// exchangeWithStranger surveys the server while it works, or at the latest before any of llama.cpp's answer is shown.
func (c *Client) exchangeWithStranger(ctx context.Context, to Endpoint, p Profile, body [][]byte, a *assembler) *Error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var misworded atomic.Bool
	look := func() {
		c.Study(ctx, to)
		if now := c.Profile(to); now.Style != p.Style || now.dialect.textCalls != p.dialect.textCalls {
			misworded.Store(true)
			cancel()
		}
	}
	defer time.AfterFunc(lookAfter, look).Stop()
	a.atLlamaCpp = func() (abandon bool) { look(); return misworded.Load() }
	failure := c.exchange(ctx, to, p, body, a)
	if failure != nil && misworded.Load() {
		return &Error{misworded: true}
	}
	return failure
}

// recognise ends an answer whose fingerprint shows that the request is to be made differently.
func (a *assembler) recognise(fingerprint string) *Error {
	if a.wary && fingerprint == ollamaFingerprint {
		return &Error{fromOllama: true}
	}
	if check := a.atLlamaCpp; check != nil && isLlamaCppFingerprint(fingerprint) {
		if a.atLlamaCpp = nil; check() {
			return &Error{misworded: true}
		}
	}
	return nil
}

// meetOllama turns to the native API, or says what its absence means.
func (c *Client) meetOllama(ctx context.Context, to Endpoint, emit func(proto.Event)) {
	c.update(to, func(l *lessons) { l.ollama = true })
	to.Style = Ollama
	if server, _ := c.Survey(ctx, to); server.Kind != KindOllama && ctx.Err() == nil {
		emit(&proto.Note{Line: "this is Ollama without its /api routes, so it drops the start of a conversation that outgrows its window; " +
			"let the proxy pass /api, or set NOOB_CTX to the server's OLLAMA_CONTEXT_LENGTH"})
	}
}
