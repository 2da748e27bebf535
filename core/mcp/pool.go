package mcp

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"

	"noob/core/policy"
	"noob/proto"
)

// A Pool is the servers of one session, each connected when it is first used.
// It is safe for concurrent use. Its errors are a *Failure or context.Canceled.
type Pool struct {
	// Mask learns the servers' secrets, and hides them in all that the pool returns.
	Mask *policy.Mask
	// Changed, when set, is told when a server connects or disconnects.
	Changed func(State)
	// Confine runs the servers whose code the model could change. Without it they are refused.
	Confine Confine

	mu      sync.Mutex
	slots   []*slot
	policy  *policy.Policy
	closed  bool
	leaving sync.WaitGroup
}

// A slot is one server and its link of the moment.
type slot struct {
	Server
	life    context.Context // ends when the server leaves the pool
	retire  context.CancelFunc
	dialing chan struct{} // one at a time

	mu   sync.Mutex
	link *link
}

// A State is a server and its connection.
type State struct {
	Server
	Connected bool
	Tools     []string
}

// A Failure says what went wrong with a server.
type Failure struct {
	proto.Failure
	// Said is text from the server that goes with it, such as its stderr. It is not to be trusted.
	Said string
}

func (f *Failure) Error() string { return strings.TrimSpace(f.Failure.Error() + "\n" + f.Said) }

func (p *Pool) fail(kind, message, remedy, said string) error {
	return &Failure{proto.Failure{Kind: kind, Message: p.Mask.Hide(message), Remedy: remedy}, p.Mask.Hide(strings.TrimSpace(said))}
}

// Use replaces the servers. One whose entry is unchanged keeps its connection.
// The policy gives them their folder and their variables.
func (p *Pool) Use(servers []Server, policy *policy.Policy) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.closed { // a command may come late to a session that has ended
		p.replace(servers, policy)
	}
}

func (p *Pool) replace(servers []Server, policy *policy.Policy) {
	old := p.slots
	p.slots, p.policy = nil, policy
	for _, s := range servers {
		s.Teach(p.Mask)
		if at := slices.IndexFunc(old, func(o *slot) bool { return reflect.DeepEqual(o.Server, s) }); at >= 0 {
			p.slots = append(p.slots, old[at])
			old = slices.Delete(old, at, at+1)
			continue
		}
		life, retire := context.WithCancel(context.Background())
		p.slots = append(p.slots, &slot{Server: s, life: life, retire: retire, dialing: make(chan struct{}, 1)})
	}
	for _, s := range old {
		s.retire()
		p.leaving.Go(func() {
			s.dialing <- struct{}{} // for good
			if l := s.current(); l != nil {
				l.end()
			}
		})
	}
}

// Close returns once nothing that the pool started is running.
func (p *Pool) Close() {
	p.mu.Lock()
	p.closed = true
	p.replace(nil, nil)
	p.mu.Unlock()
	p.leaving.Wait()
}

// States returns every server, those that are off too.
func (p *Pool) States() []State {
	p.mu.Lock()
	defer p.mu.Unlock()
	states := make([]State, len(p.slots))
	for i, s := range p.slots {
		states[i] = s.state()
	}
	return states
}

// Catalogs returns the tools of the servers that have been connected.
func (p *Pool) Catalogs() (catalogs []Catalog) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, s := range p.slots {
		if l := s.current(); l != nil {
			catalogs = append(catalogs, Catalog{Server: s.Name, Tools: *l.tools.Load()})
		}
	}
	return catalogs
}

// Names returns the servers that are on.
func (p *Pool) Names() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.names()
}

func (p *Pool) names() (names []string) {
	for _, s := range p.slots {
		if !s.Off {
			names = append(names, s.Name)
		}
	}
	return names
}

func (p *Pool) find(name string) (*slot, *policy.Policy, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	at := indexByName(p.slots, name, func(s *slot) string { return s.Name })
	switch names := p.names(); {
	case at >= 0 && p.slots[at].Off:
		return nil, nil, p.fail(proto.KindDenied, fmt.Sprintf("the MCP server %q is switched off", p.slots[at].Name), "the user can switch it on with /mcp on", "")
	case at >= 0:
		return p.slots[at], p.policy, nil
	case names == nil:
		return nil, nil, p.fail(proto.KindNotFound, "there are no MCP servers", "the user can add one with /mcp add", "")
	default:
		return nil, nil, p.fail(proto.KindNotFound, fmt.Sprintf("there is no MCP server %.64q", name), "use one of: "+strings.Join(names, ", "), "")
	}
}

// indexByName finds a name as it is written, or else the only one that differs just in case, dashes and underscores.
func indexByName[T any](list []T, name string, nameOf func(T) string) int {
	if at := slices.IndexFunc(list, func(item T) bool { return nameOf(item) == name }); at >= 0 {
		return at
	}
	loose := strings.NewReplacer("-", "", "_", "", " ", "").Replace
	alike := func(item T) bool { return strings.EqualFold(loose(nameOf(item)), loose(name)) }
	if at := slices.IndexFunc(list, alike); at >= 0 && !slices.ContainsFunc(list[at+1:], alike) {
		return at
	}
	return -1
}

func (s *slot) current() *link {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.link
}

func (s *slot) state() State {
	state := State{Server: s.Server}
	if l := s.current(); l != nil && l.alive() {
		state.Connected = true
		for _, t := range *l.tools.Load() {
			state.Tools = append(state.Tools, t.Name)
		}
	}
	return state
}

// connect returns the server's link, and makes one if there is none alive.
func (p *Pool) connect(ctx context.Context, s *slot, policy *policy.Policy) (l *link, fresh bool, err error) {
	ctx, _, done := s.limit(ctx, s.startTimeout())
	defer done()
	select {
	case s.dialing <- struct{}{}:
		defer func() { <-s.dialing }()
	case <-ctx.Done():
		return nil, false, p.explain(s, nil, context.Cause(ctx))
	}
	if l = s.current(); l != nil {
		if l.alive() {
			return l, false, nil
		}
		l.end()
	}
	if l, err = p.dial(ctx, s.Server, policy, firstOffer); err != nil {
		return nil, false, p.explain(s, l, err)
	}
	s.mu.Lock()
	s.link = l
	s.mu.Unlock()
	p.announce(s)
	go func() {
		_ = l.session.Load().Wait()
		l.end()
		p.announce(s)
	}()
	return l, true, nil
}

func (p *Pool) announce(s *slot) {
	if p.Changed != nil && s.life.Err() == nil {
		p.Changed(s.state())
	}
}

// Try connects to a server, even one that is off, returns its tools and disconnects.
func (p *Pool) Try(ctx context.Context, s Server) ([]Tool, error) {
	p.mu.Lock()
	policy := p.policy
	p.mu.Unlock()
	if policy == nil {
		return nil, context.Canceled
	}
	trial := &Pool{Mask: p.Mask, Confine: p.Confine}
	defer trial.Close()
	s.Off = false
	if _, err := os.Stat(policy.Project); err != nil { // no project is open
		s.Dir = cmp.Or(s.Dir, policy.Home)
	}
	trial.Use([]Server{s}, policy)
	catalog, err := trial.Connect(ctx, s.Name)
	return catalog.Tools, err
}
