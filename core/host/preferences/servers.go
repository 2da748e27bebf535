package preferences

import (
	"context"
	"slices"
	"strings"

	"noob/core/config"
	"noob/core/doctor"
	"noob/core/endpoint"
	"noob/core/model"
	"noob/proto"
)

// Servers describes the endpoint in use, and then the other servers on this machine.
func Servers(ctx context.Context, finder *endpoint.Finder, settings *config.Settings) proto.Servers {
	var found []model.Server
	if settings.Autodetect {
		found = finder.Detect(ctx)
	}
	list := proto.Servers{Servers: []proto.Server{}}
	if to := finder.Known(settings); to.BaseURL != "" {
		server, err := finder.Client.Survey(ctx, to)
		now := finder.Profile(settings)
		row := describeServer(server, server.Find(now.Model).ID)
		if len(row.Models) == 1 && settings.Model == "" {
			row.Models[0].InUse = true
		}
		if row.URL, row.InUse = config.Redact(now.BaseURL), true; err != nil {
			row.Problem = err.Error()
		}
		list.Servers = append(list.Servers, row)
		found = slices.DeleteFunc(slices.Clone(found), func(s model.Server) bool { return sameServer(s.BaseURL, now.BaseURL) })
	}
	for _, server := range found {
		list.Servers = append(list.Servers, describeServer(server, ""))
	}
	return list
}

func sameServer(a, b string) bool {
	tidy := strings.NewReplacer("//127.0.0.1", "//localhost", "//[::1]", "//localhost", "/v1", "").Replace
	return tidy(config.Redact(a)) == tidy(config.Redact(b))
}

func describeServer(server model.Server, inUse string) proto.Server {
	row := proto.Server{URL: config.Redact(server.BaseURL), Kind: server.Kind}
	for _, m := range server.Models {
		row.Models = append(row.Models, proto.ServedModel{
			ID: m.ID, Window: m.Window, Vision: m.Vision != nil && *m.Vision, NoTools: m.Tools != nil && !*m.Tools, InUse: m.ID == inUse,
		})
	}
	if server.Loading {
		row.Problem = "it is still loading its model"
	} else if row.Models == nil {
		row.Problem = "it lists no models"
	}
	return row
}

// UseModel switches to a model that Servers listed, and to its server.
func UseModel(ctx context.Context, finder *endpoint.Finder, settings *config.Settings, cmd *proto.ModelUse) error {
	if !sameServer(cmd.URL, finder.Profile(settings).BaseURL) {
		if _, err := finder.Connect(ctx, cmd.URL, ""); err != nil {
			return err
		}
	}
	_, err := finder.Switch(ctx, cmd.Model)
	return err
}

// TestModel returns what a doctor's visit finds about the server and the model.
func TestModel(ctx context.Context, visit doctor.Visit) proto.Findings {
	result := proto.Findings{Findings: []proto.Finding{}}
	visit.Report = func(f doctor.Finding) {
		untested := f.Subject == "tool calling" && f.Verdict == doctor.OK && !visit.CallModel
		if f.Subject != "sandbox" && f.Subject != "config" && !untested {
			result.Findings = append(result.Findings, proto.Finding{Verdict: strings.ToLower(f.Verdict), Subject: f.Subject, Text: f.Text})
		}
	}
	visit.Run(ctx)
	return result
}
