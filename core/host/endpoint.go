package host

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"noob/core/endpoint"
	"noob/core/host/browse"
	"noob/core/llama"
	"noob/core/model"
	"noob/proto"
)

// lookAround finds and studies the endpoint before anyone needs it, or offers to set one up.
func (h *Host) lookAround() {
	to, err := h.finder.Find(h.life, h.opts.Config.Settings())
	switch {
	case h.life.Err() != nil:
		return
	case errors.As(err, &endpoint.NoneError{}):
		offer := h.finder.Machine.Offer(h.life)
		h.offer.Store(&offer)
		h.conv.Load().announceOffer()
	case err != nil:
		h.emitNow(&proto.Note{Line: err.Error()})
	default:
		h.finder.Client.Study(h.life, to)
	}
	h.conv.Load().announceEndpoint()
	h.work.whenIdle(h.conv.Load().warm)
}

func (c *conversation) announceOffer() {
	c.setupMu.Lock()
	defer c.setupMu.Unlock()
	if offer := c.host.offer.Load(); offer != nil && c.setup.Endpoint == "" {
		c.host.emitNow(new(*offer))
	}
}

// announceEndpoint tells the client of whatever has changed: the server, the model or its window.
func (c *conversation) announceEndpoint() {
	c.readSettings()
	c.announceSetup()
	c.announceFill(c.host.emitNow)
}

// Window returns the size of the model's context, as well as it is known.
func (c *conversation) Window() int {
	return c.host.finder.Profile(c.Settings()).Window
}

// Endpoint returns where the next request goes. A script's first request waits for
// a survey only if a budget needs the model's price, or the cache its name.
func (c *conversation) Endpoint(ctx context.Context) (model.Endpoint, error) {
	settings := c.readSettings()
	c.tellIgnored()
	to, err := c.host.finder.Find(ctx, settings)
	account := c.session.Ledger.Under(settings.Spend)
	to.Schema, to.Budget, to.Cache = c.host.opts.AnswerSchema, account, c.responseCache(settings, account)
	if err == nil && (c.host.requested.Swap(true) || c.host.opts.Interactive || account.State().Limits.Dollars > 0 || to.Cache != nil) {
		c.host.finder.Client.Study(ctx, to)
	}
	c.announceSetup()
	return to, err
}

// seesImages gives a model that nobody has described the benefit of the doubt.
func (c *conversation) seesImages(ctx context.Context) bool {
	to, err := c.host.finder.Find(ctx, c.Settings())
	if err == nil {
		c.host.finder.Client.Study(ctx, to)
	}
	return !c.host.finder.Client.Profile(to).Blind
}

func (h *Host) connect(cmd *proto.ModelConnect) error {
	return h.work.do(func(ctx context.Context) (announce func()) {
		text, err := h.finder.Connect(ctx, cmd.URL, cmd.Key)
		h.conv.Load().announceEndpoint()
		return func() {
			if err == nil {
				h.emitNow(&proto.Note{Line: text})
			}
			h.reply(cmd, proto.Output{Text: text}, err)
		}
	})
}

func chooseModel(ctx context.Context, c *conversation, args string) (string, error) {
	defer c.announceEndpoint()
	finder := c.host.finder
	switch verb, rest := firstWord(args); verb {
	case "", "list":
		return finder.List(ctx)
	case "connect":
		return finder.Connect(ctx, rest, "")
	case "status":
		return finder.Machine.Status(ctx), nil
	case "stop":
		return finder.Machine.Stop(ctx)
	case "start":
		text, err := finder.Machine.Start(ctx, rest, llama.User{
			Confirm:  func(question string) bool { return c.Ask(ctx, question) },
			Progress: finder.Progress, Folder: cmp.Or(c.project, browse.Abs("~")),
		})
		if errors.Is(err, llama.ErrDeclined) {
			return err.Error(), nil
		} else if err == nil {
			_, err = finder.Find(ctx, c.host.opts.Config.Settings())
		}
		return text, err
	}
	return finder.Switch(ctx, strings.Trim(args, `"'`))
}
