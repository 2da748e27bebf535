package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"noob/core/budget"
	"noob/core/cache"
	"noob/core/config"
	"noob/core/model"
	"noob/proto"
	"noob/proto/view"
)

func (c *conversation) account() budget.Account {
	return c.session.Ledger.Under(c.host.opts.Config.Settings().Spend)
}

func setBudget(_ context.Context, c *conversation, args string) (string, error) {
	var limits config.Limits
	args = strings.NewReplacer("$ ", "$", " tokens", "", " dollars", "$", " usd", "$", " k", "k", " m", "m").Replace(strings.ToLower(args))
	for word := range strings.FieldsSeq(args) {
		var err error
		switch amount := strings.Trim(word, "$"); {
		case args == "off":
			limits = config.Limits{Tokens: config.NoLimit, Dollars: config.NoLimit}
		case amount != word && limits.Dollars == 0:
			err = limits.ParseDollars(amount)
		case amount == word && limits.Tokens == 0:
			err = limits.ParseTokens(amount)
		default:
			err = errors.ErrUnsupported
		}
		if err != nil {
			return "", proto.Fail(proto.KindInvalidArgument, "/budget did not understand that", "use /budget 200k for tokens, /budget $5 for dollars, or /budget off")
		}
	}
	account := c.account()
	account.Limit(limits)
	return Table(account.State().Rows()), nil
}

// responseCache returns nil while the cache is off.
func (c *conversation) responseCache(settings *config.Settings, account budget.Account) model.Cache {
	if settings.Spend.Cache.Mode == config.CacheOff {
		return nil
	}
	opts := c.host.opts
	return cache.Cache{
		Store: cache.NewStore(opts.Config.Dir), Settings: settings, Project: cmp.Or(c.project, "/nonexistent"),
		Client: c.host.finder.Client, Account: account, ReadOnly: opts.NoSave,
	}
}

func manageCache(_ context.Context, c *conversation, args string) (string, error) {
	store := cache.NewStore(c.host.opts.Config.Dir)
	answers, size := store.Size()
	switch strings.ToLower(args) {
	case "":
		mode := c.host.opts.Config.Settings().Spend.Cache.Mode
		return fmt.Sprintf("the response cache (%s) holds %s in %s; /config set cache off, exact or semantic changes it", mode, view.Plural(answers, "answer"), view.Bytes(size)), nil
	case "clear":
		if err := store.Clear(); err != nil {
			return "", err
		}
		return "forgot " + view.Plural(answers, "answer"), nil
	}
	return "", proto.Fail(proto.KindInvalidArgument, "/cache did not understand that", "use /cache or /cache clear")
}

// Ledger is that of the current session, for a client that spreads one budget over several hosts.
func (h *Host) Ledger() *budget.Ledger { return &h.conv.Load().session.Ledger }
