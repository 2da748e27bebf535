package flow

import (
	"slices"
	"sync"
)

// slots admits runs in the order in which they were started.
type slots struct {
	mu      sync.Mutex
	free    int
	waiting []chan struct{}
}

// enter returns a ticket that is closed when its holder has a slot. Every ticket is given to leave.
func (s *slots) enter() chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	ticket := make(chan struct{})
	if s.free > 0 {
		s.free--
		close(ticket)
	} else {
		s.waiting = append(s.waiting, ticket)
	}
	return ticket
}

func (s *slots) leave(ticket chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	select {
	case <-ticket:
	default:
		s.waiting = slices.DeleteFunc(s.waiting, func(other chan struct{}) bool { return other == ticket })
		return
	}
	if len(s.waiting) == 0 {
		s.free++
		return
	}
	close(s.waiting[0])
	s.waiting = s.waiting[1:]
}
