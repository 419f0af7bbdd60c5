package config

import "loopproof/internal/sys/jsonc"

// ChallengeSettings name the challenger. With neither a command nor an agent, it is the run's agent.
type ChallengeSettings struct {
	Agent   string `json:"agent,omitempty" rule:"builder" jsonschema:"The agent that challenges. Default: the run's."`
	Model   string `json:"model,omitempty" rule:"line" jsonschema:"The model that it is asked to use. Default: the builder's, if they are the same agent."`
	Command string `json:"command,omitempty" rule:"command" jsonschema:"A shell command in place of an agent. It gets the prompt on stdin, and adds tests to the folder that it starts in."`
}

// Validate implements jsonc.Validator.
func (c *ChallengeSettings) Validate(n jsonc.Node) error {
	if c.Command != "" && (c.Agent != "" || c.Model != "") {
		return n.Invalid(`has a "command", so it cannot have an "agent" or a "model"`, "give either the command, or the agent and its model")
	}
	return nil
}
