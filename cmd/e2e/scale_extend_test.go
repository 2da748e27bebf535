package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	mt "noob/core/model/modeltest"
)

var (
	scaleTopics = strings.Fields("Postgres React Kubernetes Terraform Django Rust PDF Excel Docker GraphQL Stripe Android iOS AWS Figma Redis Kafka Nginx PyTorch Slack")
	scaleVerbs  = strings.Fields("Migrate Debug Test Profile Audit Deploy Review Document Install Monitor List Create Update Delete Search Export Import Archive Restore Share")
)

// chore returns the name and the description of one of 400 skills or tools.
func chore(i int) (name, description string) {
	topic, verb := scaleTopics[i%len(scaleTopics)], scaleVerbs[i/len(scaleTopics)]
	return strings.ToLower(topic + "-" + verb), verb + " " + topic + " the way this team does." + strings.Repeat(" It covers the usual pitfalls and how to check the result.", 4)
}

func (w *world) writeSkills(from, to int) {
	for i := from; i < to; i++ {
		name, description := chore(i)
		w.write(w.config("skills", name, "SKILL.md"), fmt.Sprintf("---\nname: %s\ndescription: %s\nlicense: MIT\n---\n%s", name, description, strings.Repeat("Do the next step.\n", 400)))
	}
}

// serveChores sets up MCP servers named work0 and so on, which share the tools. A call returns as many bytes as it asks for.
func (w *world) serveChores(servers, tools int) {
	entries := map[string]any{}
	for n := range servers {
		var list []any
		for i := n; i < tools; i += servers {
			name, description := chore(i)
			list = append(list, map[string]any{"name": name, "description": description, "inputSchema": json.RawMessage(
				`{"type":"object","properties":{"id":{"type":"string","description":"Which one"},"bytes":{"type":"integer"},"tags":{"type":"array","items":{"type":"string"}}}}`)})
		}
		server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
			var m struct {
				ID     json.RawMessage
				Method string
				Params struct {
					Name      string
					Arguments struct{ Bytes int }
				}
			}
			if json.NewDecoder(r.Body).Decode(&m) != nil || m.ID == nil {
				out.WriteHeader(http.StatusAccepted)
				return
			}
			const line = "INFO request \"GET /a\" served in 12 ms, with 200 \n"
			out.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(out).Encode(map[string]any{"jsonrpc": "2.0", "id": m.ID, "result": map[string]any{
				"initialize": map[string]any{"protocolVersion": "2025-11-25", "capabilities": map[string]any{"tools": struct{}{}}},
				"tools/list": map[string]any{"tools": list},
				"tools/call": map[string]any{"content": []any{map[string]any{"type": "text", "text": strings.Repeat(line, m.Params.Arguments.Bytes/len(line)) + "ran " + m.Params.Name}}},
			}[m.Method]})
		}))
		w.t.Cleanup(server.Close)
		entries[fmt.Sprint("work", n)] = map[string]string{"url": server.URL}
	}
	list, err := json.Marshal(map[string]any{"servers": entries})
	must(w.t, err)
	w.write(w.config("mcp.json"), string(list))
}

// timeExec runs noob exec to its end, with a model that makes these calls.
func timeExec(b *testing.B, w *world, want string, calls ...mt.Step) {
	noobBinary(b)
	var cpu float64
	for b.Loop() {
		w.server.NewConversation()
		w.server.Add(append(calls, mt.Say("done"))...)
		cmd := w.command("exec", "--no-save", "-p", "Debug Redis")
		if out := w.finish(cmd, ""); out.code != 0 {
			b.Fatal(out)
		}
		cpu += (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()
	}
	wantIn(b, w.server.Last().LastMessage().Content, want)
	b.ReportMetric(1000*cpu/float64(b.N), "cpu-ms")
}

func BenchmarkSkills(b *testing.B) {
	for _, skills := range []int{0, 20, 200} {
		b.Run(fmt.Sprint(skills), func(b *testing.B) {
			w := newWorld(b)
			w.writeSkills(0, skills)
			timeExec(b, w, "Debug Redis")
			b.ReportMetric(float64(len(w.server.Last().Messages[0].Content)), "prompt-bytes")
		})
	}
}

func BenchmarkMCPTools(b *testing.B) {
	for _, size := range []struct{ servers, tools int }{{1, 40}, {1, 400}, {10, 400}} {
		b.Run(fmt.Sprint(size.tools, "-on-", size.servers), func(b *testing.B) {
			w := newWorld(b)
			w.serveChores(size.servers, size.tools)
			var connects []mt.Call
			for n := range size.servers {
				connects = append(connects, mt.Tool("mcp_connect", "server", fmt.Sprint("work", n)))
			}
			timeExec(b, w, "ran postgres-debug", mt.UseAll(connects...), mt.UseAll(useServer("work0", "postgres-debug", nil)))
		})
	}
}

func BenchmarkMCPResult(b *testing.B) {
	for _, size := range []struct {
		mb   int
		want string
	}{{1, "ran postgres-migrate"}, {10, "ran postgres-migrate"}, {100, "more than 16 MiB"}} {
		b.Run(fmt.Sprint(size.mb, "MB"), func(b *testing.B) {
			w := newWorld(b)
			w.serveChores(1, 1)
			timeExec(b, w, size.want, mt.UseAll(useServer("work0", "postgres-migrate", map[string]any{"bytes": size.mb * 1e6})))
		})
	}
}
