package config

// TurnSettings govern the gate on an agent's turn.
type TurnSettings struct {
	Turn Turn `json:"turn,omitempty" jsonschema:"Limits on the gate inside Claude Code, Codex and the like."`
}

// Turn holds the limits of one turn.
type Turn struct {
	MaxBlocks *int      `json:"max_blocks,omitempty" rule:"nonnegative" jsonschema:"How often the agent is sent back before the turn ends unproven. Default: 6. With 0, the gate only reports."`
	Timeout   *Duration `json:"timeout,omitempty" jsonschema:"How long all the checks at one stop may take. Default: \"9m\". The hosts wait an hour at most, and 0 uses nearly all of that."`
}
