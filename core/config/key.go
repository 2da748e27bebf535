package config

import (
	"cmp"
	"net/netip"
	"net/url"
	"strings"
)

// KeyFor returns the API key to send to an endpoint. A key from the environment
// goes anywhere. A saved key goes only to the server it was saved with, or to
// this machine if it was saved with none; otherwise it is withheld.
func (s *Settings) KeyFor(baseURL string) (key string, withheld bool) {
	if s.key == "" || s.entries[keyAPIKey].Source != FromFile {
		return s.key, false
	}
	host, target := origin(baseURL)
	if _, owner := origin(s.keyURL); owner == target || (s.keyURL == "" && host == loopback) {
		return s.key, false
	}
	return "", true
}

// Key returns the API key wherever it belongs, so that it can be masked.
func (s *Settings) Key() string { return s.key }

const loopback = "localhost"

func origin(baseURL string) (host, whole string) {
	u, err := url.Parse(baseURL)
	if err != nil {
		return "", ""
	}
	host = u.Hostname()
	if addr, err := netip.ParseAddr(host); err == nil && addr.IsLoopback() {
		host = loopback
	}
	port := cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	return host, u.Scheme + "://" + host + ":" + port
}

// Redact drops the parts of an address that can hold a password or a key.
func Redact(address string) string {
	var clean string
	if address == "" || parseURL(&clean, address) != nil {
		return ""
	}
	u, _ := url.Parse(clean)
	u.User, u.RawQuery = nil, ""
	return u.String()
}

// Token returns the bearer token of noob http from the settings file.
func (c *Config) Token() string {
	file, err := c.readFile()
	if err != nil {
		return ""
	}
	saved, _ := ParseEnv(file.Text)
	return strings.TrimSpace(saved[TokenKey])
}
