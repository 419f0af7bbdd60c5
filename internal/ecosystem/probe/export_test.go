package probe

const (
	MaxFindings = maxFindings
	MaxSpool    = maxSpool
)

var (
	Expected  = (*Probe).expected
	StableKey = stableKey
)
