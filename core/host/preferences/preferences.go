// Package preferences shows and changes what the settings pages hold: the
// settings, the servers, the user's instructions and what projects are allowed.
package preferences

import (
	"cmp"
	"slices"

	"noob/core/config"
	"noob/proto"
)

// List describes every setting, in the order of the pages.
func List(cfg *config.Config) proto.Settings {
	settings, guide := cfg.Settings(), guide()
	list := proto.Settings{File: cfg.File(), Problems: settings.Problems}
	place := func(name string) int {
		return slices.IndexFunc(guide, func(s proto.Setting) bool { return s.Name == name })
	}
	for _, e := range settings.Entries() {
		s := proto.Setting{Name: e.Name, Group: proto.GroupOther, Label: e.Name}
		if at := place(e.Name); at >= 0 {
			s = guide[at]
		}
		s.Key, s.Value, s.Source, s.Default, s.Secret = e.Key, shown(settings, e.Setting), e.Source, cmp.Or(s.Default, e.Default), e.Secret
		list.Settings = append(list.Settings, s)
	}
	// As unsigned numbers, the places of settings that the guide lacks come last.
	slices.SortStableFunc(list.Settings, func(a, b proto.Setting) int { return cmp.Compare(uint(place(a.Name)), uint(place(b.Name))) })
	return list
}

// Change saves or removes a setting, and says what is now in force.
func Change(cfg *config.Config, name, value string, set bool) (string, error) {
	text, err := cfg.Change(name, value, set)
	if err != nil {
		return "", proto.Fail(proto.KindInvalidArgument, err.Error(), "")
	}
	return text, nil
}
