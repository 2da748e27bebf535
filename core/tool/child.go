package tool

import "slices"

// Child returns the tools for a sub-agent, as this set is now: it remembers
// its own files and jobs, and can do nothing that this set cannot.
func (s *Set) Child(only []string) *Set {
	child := &Set{
		Sandbox: s.Sandbox, Mask: s.Mask, Sees: s.Sees, Unattended: s.Unattended, ReadOnly: s.ReadOnly, Extensions: s.Extensions,
		Policy: s.Policy, Settings: s.Settings, Network: s.Network, Loopback: s.Loopback, parent: s,
	}
	child.Only = slices.DeleteFunc(append([]string{}, s.Names()...), func(name string) bool {
		return name == planTool.name || (only != nil && !slices.Contains(only, name))
	})
	return child
}
