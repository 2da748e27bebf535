package config

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"noob/core/textfile"
)

func parseBool(into *bool, value string) error {
	switch strings.ToLower(value) {
	case "1", "on", "true", "yes":
		*into = true
	case "0", "off", "false", "no":
		*into = false
	default:
		return errors.New("on or off")
	}
	return nil
}

func parseInt(into *int, value string, least int) error {
	n, err := strconv.ParseInt(value, 10, 32)
	if err != nil || int(n) < least {
		return fmt.Errorf("a whole number of %d or more", least)
	}
	*into = int(n)
	return nil
}

func parseList(into *[]string, value, separators string) error {
	*into = nil
	for item := range strings.FieldsFuncSeq(value, func(r rune) bool { return strings.ContainsRune(separators, r) }) {
		if item = strings.TrimSpace(item); item != "" {
			*into = append(*into, item)
		}
	}
	return nil
}

func oneOf(value string, words ...string) error {
	if !slices.Contains(words, strings.ToLower(value)) {
		return errors.New(strings.Join(words, " or "))
	}
	return nil
}

// ParseURL tidies a pasted address. Its error says what an address looks like.
func ParseURL(address string) (base string, err error) {
	err = parseURL(&base, strings.Trim(address, " \t\r\n\"'"))
	return base, err
}

func parseURL(into *string, value string) error {
	bare := !strings.Contains(value, "://")
	if bare {
		value = "http://" + value
	}
	u, err := url.Parse(value)
	if err != nil || u.Hostname() == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return errors.New("an address such as http://localhost:8080/v1")
	}
	u.Host, u.Fragment = strings.ToLower(u.Host), ""
	if bare && isPublic(u) {
		u.Scheme = "https"
	}
	u.Path = strings.TrimRight(u.Path, "/")
	for _, route := range []string{"/chat/completions", "/completions", "/responses", "/models", "/api/chat"} {
		if base, ok := strings.CutSuffix(u.Path, route); ok {
			u.Path = base
			break
		}
	}
	*into = u.String()
	return nil
}

// isPublic tells a provider's name, which must get its key over TLS, from a machine nearby.
func isPublic(u *url.URL) bool {
	ending := filepath.Ext(u.Hostname())
	nearby := slices.Contains([]string{"", ".local", ".lan", ".home", ".internal", ".localhost", ".arpa"}, ending) || net.ParseIP(u.Hostname()) != nil
	return u.Port() == "443" || (u.Port() == "" && !nearby)
}

var windowSize = textfile.Pattern(`^(?:(\d{1,4}) ?[kK]|(\d{1,3}(?:[,_ ]\d{3})+))$`)

// parseWindow also reads 32,768 and 32k, which for a context means the same.
func parseWindow(into *int, value string) error {
	const least = 4096
	if parseInt(into, value, least) == nil {
		return nil
	}
	if m := windowSize().FindStringSubmatch(value); m != nil && m[1] != "" {
		thousands, _ := strconv.Atoi(m[1])
		value = strconv.Itoa(thousands << 10)
	} else if m != nil {
		value = withoutSeparators(value)
	}
	return parseInt(into, value, least)
}

func withoutSeparators(number string) string {
	return strings.NewReplacer(",", "", "_", "", " ", "").Replace(number)
}
