package config

// TeamSettings are for the machines that work on a team's queue.
type TeamSettings struct {
	Setup string `json:"setup,omitempty" rule:"command" jsonschema:"The command that a worker runs in its fresh clone to install the project's dependencies, such as \"npm ci\"."`
}
