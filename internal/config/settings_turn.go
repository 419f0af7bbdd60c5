package config

// TurnSettings govern the gate on an agent's turn.
type TurnSettings struct{}
