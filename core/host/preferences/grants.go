package preferences

import (
	"fmt"
	"slices"

	"noob/core/trust"
	"noob/proto"
)

// Grants lists what the user has allowed, by project.
func Grants(configDir string) proto.Grants {
	list := proto.Grants{Grants: []proto.Grant{}}
	for _, r := range trust.All(configDir) {
		list.Grants = append(list.Grants, proto.Grant{Project: r.Project, Setup: r.Setup != "", Broad: r.Broad, Hosts: r.Hosts})
	}
	return list
}

// Revoke takes back one host, or all that a project is allowed.
func Revoke(configDir string, cmd *proto.TrustRevoke) (proto.Grants, error) {
	if !trust.Load(configDir, cmd.Project).Allows() {
		return proto.Grants{}, proto.Fail(proto.KindNotFound, fmt.Sprintf("nothing is allowed in %.200q", cmd.Project), "trust.list names the projects")
	}
	err := trust.Update(configDir, cmd.Project, func(r *trust.Record) {
		if r.Hosts = slices.DeleteFunc(r.Hosts, func(host string) bool { return host == cmd.Host }); cmd.Host == "" {
			r.Setup, r.Broad, r.Hosts = "", false, nil
		}
	})
	return Grants(configDir), err
}
