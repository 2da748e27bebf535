package doctor

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"noob/core/config"
	"noob/core/model"
	"noob/core/textfile"
	"noob/proto"
)

// Below this many tokens a few files fill the window.
const smallWindow = 16384

var widen = map[string]string{
	model.KindLlamaCpp: "start llama-server with a larger --ctx-size and --parallel 1",
	model.KindOllama:   "raise NOOB_CTX, and leave NOOB_API_STYLE at auto",
	model.KindLMStudio: "load the model with a larger context length",
	model.KindVLLM:     "raise --max-model-len",
	model.KindSGLang:   "raise --context-length",
}

func (v *Visit) checkServer(ctx context.Context) (to model.Endpoint, reached bool) {
	to, err := v.Finder.Find(ctx, v.settings)
	if err != nil {
		v.say(Fail, "endpoint", "%v", err)
		return to, false
	}
	server, err := v.Finder.Client.Survey(ctx, to)
	profile := v.Finder.Client.Profile(to)
	address := config.Redact(profile.BaseURL)
	var failure *model.Error
	switch errors.As(err, &failure); {
	case failure != nil && failure.BadKey:
		v.say(OK, "endpoint", "%s answers", address)
		v.say(Fail, "key", "%v", err)
		return to, false
	case failure != nil && failure.NoRoute():
		v.say(Warn, "endpoint", "%s lists no models; check the address, or try it with noob doctor --check-llm", address)
	case failure != nil:
		v.say(Fail, "endpoint", "%v", err)
		return to, false
	case server.Loading:
		v.say(Warn, "endpoint", "%s is still loading its model; run this again when it has finished", address)
		return to, false
	default:
		v.say(OK, "endpoint", "%s answers (%s, %s format)", address, cmp.Or(server.Kind, "OpenAI-compatible"), profile.Style)
	}
	v.checkKey(to)
	info := server.Find(profile.Model)
	v.checkModel(to, server, info)
	v.checkWindow(profile, to.Window, info.Trained)
	if profile.Slots > 0 {
		v.say(OK, "slots", "%d", profile.Slots)
	} else {
		v.say(OK, "slots", "not reported, so one is assumed")
	}
	v.checkTools(ctx, to, info)
	return to, true
}

func (v *Visit) checkKey(to model.Endpoint) {
	switch {
	case to.KeyWithheld:
		v.say(Warn, "key", "the saved key belongs to another endpoint and is not sent; set NOOB_API_KEY_URL if it is meant for this one")
	case to.Key != "":
		v.say(OK, "key", "sent, and not refused")
	default:
		v.say(OK, "key", "none is set")
	}
}

func (v *Visit) checkModel(to model.Endpoint, server model.Server, info model.Info) {
	switch {
	case info.ID != "" && info.Vision != nil && *info.Vision:
		v.say(OK, "model", "%s, which sees images", info.ID)
	case info.ID != "":
		v.say(OK, "model", "%s", info.ID)
	case server.Models == nil && server.Kind != "":
		v.say(Fail, "model", "%s has none; download one with it, or run noob model start", server.Kind)
	case server.Models == nil:
		v.say(OK, "model", "%s", cmp.Or(to.Model, "the server's default"))
	case to.Model == "" && len(server.Models) == 1:
		v.say(OK, "model", "%s", server.Models[0].ID)
	case to.Model == "":
		v.say(Warn, "model", "none is chosen of %d; pick one with /model NAME or noob config set model NAME", len(server.Models))
	case server.Kind == "": // proxies take names that they do not list
		v.say(Warn, "model", "the server does not list %q; see noob model list", to.Model)
	default:
		v.say(Fail, "model", "the server has no model %q; see noob model list", to.Model)
	}
}

func (v *Visit) checkWindow(p model.Profile, chosen, trained int) {
	remedy := cmp.Or(widen[p.Kind], "raise it in the server and in NOOB_CTX")
	if v.settings.UsesLocalModel() {
		remedy = "raise NOOB_CTX and run noob model start, or choose a model that was trained for more"
	} else if p.Window == trained {
		remedy = "choose a model that was trained for more"
	}
	switch {
	case p.Assumed:
		v.say(Warn, "window", "not reported, so %d tokens are assumed; set NOOB_CTX to the real size", p.Window)
	case chosen > p.Window:
		v.say(Warn, "window", "%d tokens, which is less than NOOB_CTX; unset that, or %s", p.Window, remedy)
	case p.Window < smallWindow:
		v.say(Warn, "window", "%d tokens, which a few files will fill; %s", p.Window, remedy)
	default:
		v.say(OK, "window", "%d tokens", p.Window)
	}
}

const (
	callPatience = 10 * time.Minute
	betterTools  = "use a model trained for tools with its own chat template (llama-server: --jinja; vLLM and SGLang: --tool-call-parser)"
)

func (v *Visit) checkTools(ctx context.Context, to model.Endpoint, info model.Info) {
	const subject = "tool calling"
	if !v.CallModel {
		if info.Tools != nil && !*info.Tools {
			v.say(Warn, subject, "the server says that this model has no tool support, so calls are written as text; for fewer slips, %s", betterTools)
		} else {
			v.say(OK, subject, "nothing speaks against it; --check-llm makes a real call")
		}
		return
	}
	ctx, cancel := context.WithTimeout(ctx, callPatience)
	defer cancel()
	transcript := model.NewTranscript(v.prefix)
	transcript.Append(model.Item{Role: model.User, Text: "List this folder with the ls tool."})
	var reworded string
	reply, err := v.Finder.Client.Complete(ctx, to, transcript, func(event proto.Event) {
		if mend, ok := event.(*proto.Mend); ok {
			reworded = mend.Detail
		}
	})
	var failure *model.Error
	switch calls := reply.Item.Calls; {
	case errors.As(err, &failure) && failure.BadKey:
		v.say(Fail, "key", "%v", err)
	case ctx.Err() != nil:
		v.say(Fail, subject, "there was no whole reply within %v; see the server's log, or try a smaller model", callPatience)
	case err != nil:
		v.say(Fail, subject, "%v", err)
	case calls == nil || reply.CutOff:
		v.say(Fail, subject, "the model made no call, and said %q; %s", textfile.OneLine(reply.Item.Text, 80), betterTools)
	case !model.IsObject(calls[0].Args) || !strings.Contains(string(v.prefix.Tools), `"name":"`+calls[0].Name+`"`):
		v.say(Fail, subject, "the model's call of %.60q cannot be used; %s", calls[0].Name, betterTools)
	case reply.Mends != nil:
		v.say(Warn, subject, "it works with mending: noob %s; for fewer slips, %s", reply.Mends[0].Detail, betterTools)
	case reworded != "":
		v.say(Warn, subject, "it works, but %s; for fewer slips, %s", reworded, betterTools)
	default:
		v.say(OK, subject, "the model called %s", calls[0].Name)
	}
}
