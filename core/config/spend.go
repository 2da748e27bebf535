package config

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// Spend limits what a session may cost.
type Spend struct {
	Limits Limits
	Prices map[string]Price // by a model's name in lower case, or *
	Cache  Cache
}

// Limits are the most that a session may use. Zero says nothing, and NoLimit lifts one.
type Limits struct {
	Tokens  int     `json:"tokens,omitempty"`
	Dollars float64 `json:"usd,omitempty"`
}

// NoLimit is a limit that was switched off.
const NoLimit = -1

// A Price is in US dollars for a million tokens.
type Price struct{ Input, Output, Cached float64 }

const (
	keyTokens  = "NOOB_BUDGET_TOKENS"
	keyDollars = "NOOB_BUDGET_USD"
	keyPrices  = "NOOB_PRICES"
)

var spendSettings = append([]Setting{
	{Key: keyTokens, Name: "budget-tokens", safest: "1", apply: func(s *Settings, v string) error { return s.Spend.Limits.ParseTokens(v) }},
	{Key: keyDollars, Name: "budget-usd", safest: "0.000001", apply: func(s *Settings, v string) error { return s.Spend.Limits.ParseDollars(v) }},
	{Key: keyPrices, Name: "prices", apply: parsePrices},
}, cacheSettings...)

// holdToOwnBudget takes out of a project's settings whatever would loosen a limit of the user's.
func (s *Settings) holdToOwnBudget(project map[string]string, own func(key string) string) {
	if len(project) == 0 {
		return
	}
	var users, projects Limits // a mistyped one stays at zero, the tightest
	_, _ = users.ParseTokens(own(keyTokens)), users.ParseDollars(own(keyDollars))
	_, _ = projects.ParseTokens(strings.TrimSpace(project[keyTokens])), projects.ParseDollars(project[keyDollars])
	hold := func(key, limit string, loosens bool) {
		if loosens && project[key] != "" && own(limit) != "" && !isOff(own(limit)) {
			delete(project, key)
			s.Problems = append(s.Problems, ProjectFile+": "+key+" is ignored, since a project cannot loosen your "+limit+"; set it in your own settings")
		}
	}
	hold(keyTokens, keyTokens, projects.Tokens == NoLimit || projects.Tokens > users.Tokens)
	hold(keyDollars, keyDollars, projects.Dollars == NoLimit || projects.Dollars > users.Dollars)
	hold(keyPrices, keyDollars, true)
}

func isOff(value string) bool {
	return oneOf(strings.TrimSpace(value), "off", "none", "unlimited") == nil
}

// ParseTokens reads a limit such as 120000, 120,000, 120k, 1.5M or off.
func (l *Limits) ParseTokens(value string) error {
	if isOff(value) {
		l.Tokens = NoLimit
		return nil
	}
	m := regexp.MustCompile(`^(?:(\d{1,12}|\d{1,3}(?:[,_ ]\d{3}){1,3})|(\d{1,6}(?:\.\d+)?) ?([km]))$`).FindStringSubmatch(strings.ToLower(value))
	if m != nil {
		n, _ := strconv.ParseFloat(withoutSeparators(m[1]+m[2]), 64)
		if n = math.Round(n * map[string]float64{"": 1, "k": 1e3, "m": 1e6}[m[3]]); n > 0 {
			l.Tokens = int(n)
			return nil
		}
	}
	return errors.New("a number of tokens above zero, such as 200000 or 1.5M, or off")
}

// ParseDollars reads a limit such as 5, $0.50 or off.
func (l *Limits) ParseDollars(value string) error {
	dollars, ok := parseDollars(value)
	if isOff(value) {
		dollars = NoLimit
	} else if !ok || dollars == 0 {
		return errors.New("dollars above zero, such as 5 or 0.50, or off")
	}
	l.Dollars = dollars
	return nil
}

func parseDollars(text string) (dollars float64, ok bool) {
	text = strings.Trim(text, "$ \t")
	dollars, err := strconv.ParseFloat(text, 64)
	return dollars, err == nil && strings.Trim(text, "0123456789.") == "" && dollars < 1e9
}

func parsePrices(s *Settings, value string) error {
	wanted := errors.New("dollars for a million tokens as MODEL=INPUT/OUTPUT or MODEL=INPUT/OUTPUT/CACHED, with commas between models")
	prices := map[string]Price{}
	var entries []string
	_ = parseList(&entries, strings.ToLower(value), ",;")
	for _, entry := range entries {
		name, figures, _ := strings.Cut(entry, "=")
		var rates []float64
		for text := range strings.SplitSeq(figures, "/") {
			rate, ok := parseDollars(text)
			if !ok {
				return wanted
			}
			rates = append(rates, rate)
		}
		if name = strings.TrimSpace(name); name == "" || len(rates) < 2 || len(rates) > 3 {
			return wanted
		}
		prices[name] = Price{rates[0], rates[1], append(rates, rates[0])[2]}
	}
	s.Spend.Prices = prices
	return nil
}
