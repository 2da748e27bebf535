package model

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// A surveyor fills in a Server from the routes that each engine has of its own.
type surveyor struct {
	client *Client
	ctx    context.Context
	to     Endpoint
	Server
}

func (s *surveyor) ask(route string, question, answer any) bool {
	route, query, _ := strings.Cut(route, "?")
	address := join(root(s.BaseURL), route)
	if query != "" {
		address, _, _ = strings.Cut(address, "?")
		address += "?" + query
	}
	return s.client.query(s.ctx, s.to, address, question, answer) == nil
}

// isCloud spots the models that Ollama forwards to its own service.
func isCloud(model string) bool {
	return strings.HasSuffix(model, "-cloud") || strings.HasSuffix(model, ":cloud")
}

// rank puts first what works as an agent, and among those what is in memory already.
func (s *surveyor) rank() {
	cost := func(m Info) (n int) {
		if isCloud(m.ID) {
			n += 4
		}
		if m.Tools != nil && !*m.Tools {
			n += 2
		}
		if !m.Loaded {
			n++
		}
		return n
	}
	slices.SortStableFunc(s.Models, func(a, b Info) int { return cost(a) - cost(b) })
}

func (s *surveyor) llamaCpp(router bool) {
	for i := range s.Models {
		m, route := &s.Models[i], "props"
		if m.Loaded = m.Loaded || !router; !m.Loaded {
			continue
		} else if router {
			route += "?autoload=false&model=" + url.QueryEscape(m.ID) // or the question would load it
		}
		var props struct {
			Settings struct {
				Window int `json:"n_ctx"`
			} `json:"default_generation_settings"`
			Slots      int  `json:"total_slots"`
			Asleep     bool `json:"is_sleeping"`
			Modalities struct{ Vision *bool }
			Template   string `json:"chat_template"`
			Caps       struct {
				Tools *bool `json:"supports_tool_calls"`
				// This is false also for any template that prints the tools as JSON.
				Lists bool `json:"supports_tools"`
			} `json:"chat_template_caps"`
		}
		if s.ask(route, nil, &props) {
			m.Window, m.Slots, m.Vision, m.Tools = cmp.Or(props.Settings.Window, m.Window), props.Slots, props.Modalities.Vision, props.Caps.Tools
			m.keepsThinking, m.listsTools, s.Asleep = strings.Contains(props.Template, "preserve_thinking"), props.Caps.Lists, props.Asleep
		}
	}
}

func (s *surveyor) sgLang() {
	var info struct {
		Window  int   `json:"max_req_input_len"`
		Slots   int   `json:"max_running_requests"`
		Vision  *bool `json:"has_image_understanding"`
		Workers []struct {
			Slots int `json:"effective_max_running_requests_per_dp"`
		} `json:"internal_states"`
	}
	for _, route := range []string{"server_info", "model_info"} {
		if !s.ask(route, nil, &info) {
			s.ask("get_"+route, nil, &info) // its name in older versions
		}
	}
	slots := 0
	for _, worker := range info.Workers {
		slots += worker.Slots
	}
	for i := range s.Models {
		m := &s.Models[i]
		m.Window, m.Slots, m.Vision = Smallest(m.Window, info.Window), cmp.Or(slots, info.Slots), info.Vision
	}
}

type runningModel struct {
	Name   string
	Window int `json:"context_length"`
}

// ollamaRunning lists the models in memory. Any other server gives nil.
func (s *surveyor) ollamaRunning() []runningModel {
	var running struct{ Models []runningModel }
	s.ask("api/ps", nil, &running)
	return running.Models
}

func (s *surveyor) ollama() (found bool) {
	running := s.ollamaRunning()
	if running == nil {
		return false
	}
	s.Kind = KindOllama
	var questions sync.WaitGroup
	for i := range s.Models {
		m := &s.Models[i]
		for _, r := range running {
			if r.Name == m.ID {
				m.Loaded, m.Window = true, r.Window
			}
		}
		questions.Go(func() { s.ollamaModel(m) })
	}
	questions.Wait()
	s.dropUnusable()
	return true
}

func (s *surveyor) ollamaModel(m *Info) {
	var shown struct {
		Capabilities []string
		Parameters   string
		Facts        map[string]any `json:"model_info"`
	}
	if !s.ask("api/show", object{"model": m.ID}, &shown) {
		return
	}
	if can := shown.Capabilities; can != nil {
		if m.Vision, m.Tools = new(slices.Contains(can, "vision")), new(slices.Contains(can, "tools")); !slices.Contains(can, "completion") {
			m.ID = ""
		}
	}
	architecture, _ := shown.Facts["general.architecture"].(string)
	trained, _ := shown.Facts[architecture+".context_length"].(float64)
	m.Trained = int(trained)
	// Left out of a request to /v1, these would be set to 1.0.
	m.sampling = sampling{new(0.8), new(0.9)}
	for line := range strings.Lines(shown.Parameters) {
		name, text, _ := strings.Cut(line, " ")
		value, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
		switch {
		case err != nil:
		case name == "temperature":
			m.sampling.Temperature = &value
		case name == "top_p":
			m.sampling.TopP = &value
		case name == "num_ctx":
			m.Window = cmp.Or(m.Window, int(value))
		}
	}
}

// dropUnusable removes the models that cannot chat, which have been marked by clearing their ID.
func (s *surveyor) dropUnusable() {
	if s.Models = slices.DeleteFunc(s.Models, func(m Info) bool { return m.ID == "" }); len(s.Models) == 0 {
		s.Models = nil
	}
}

func (s *surveyor) lmStudio() {
	var current struct {
		Models []struct {
			Key, Type    string
			Trained      int `json:"max_context_length"`
			Capabilities struct {
				Vision *bool
				Tools  *bool `json:"trained_for_tool_use"`
			}
			Instances []struct {
				ID     string
				Config struct {
					Window int `json:"context_length"`
					Slots  int `json:"parallel"`
				}
			} `json:"loaded_instances"`
		}
	}
	if !s.ask("api/v1/models", nil, &current) || current.Models == nil {
		s.olderLMStudio()
		return
	}
	s.Kind, s.Models = KindLMStudio, nil
	for _, m := range current.Models {
		info := Info{ID: m.Key, Trained: m.Trained, Vision: m.Capabilities.Vision, Tools: m.Capabilities.Tools}
		if strings.HasPrefix(m.Type, "embedding") {
			continue
		} else if len(m.Instances) == 0 {
			s.Models = append(s.Models, info)
		}
		for _, instance := range m.Instances {
			info.ID, info.Window, info.Slots, info.Loaded = cmp.Or(instance.ID, m.Key), instance.Config.Window, instance.Config.Slots, true
			s.Models = append(s.Models, info)
		}
	}
}

func (s *surveyor) olderLMStudio() {
	var list struct {
		Data []struct {
			ID, Type, State string
			Window          int `json:"loaded_context_length"`
			Trained         int `json:"max_context_length"`
		}
	}
	if !s.ask("api/v0/models", nil, &list) || len(list.Data) == 0 || list.Data[0].State == "" {
		return
	}
	s.Kind, s.Models = KindLMStudio, nil
	for _, m := range list.Data {
		if !strings.HasPrefix(m.Type, "embedding") {
			s.Models = append(s.Models, Info{ID: m.ID, Window: m.Window, Trained: m.Trained, Vision: new(m.Type == "vlm"), Loaded: m.State == "loaded"})
		}
	}
}
