package agenttest

// Rates are a model's prices in dollars for a million tokens of each kind.
type Rates struct{ Fresh, Cached, CacheWrite, Output float64 }

// Price is what the replies so far cost at those rates, in micro-dollars.
func (s *Server) Price(r Rates) (sum float64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// A bill depends only on its place in the order.
	var again Server
	for range s.replies {
		b := again.charge()
		sum += r.Fresh*float64(b.fresh) + r.Cached*float64(b.cached) + r.CacheWrite*float64(b.cacheWrite) + r.Output*float64(b.output+b.thought)
	}
	return sum
}
