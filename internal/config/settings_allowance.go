package config

// AllowanceSettings limit the model calls of a scope.
type AllowanceSettings struct{}
