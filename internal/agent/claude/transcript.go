package claude

import "loopproof/internal/agent"

// readEfforts gives the reasoning settings that a session's answers ran at.
func readEfforts(home, session string) (efforts agent.NameSet) {
	if !agent.IsSessionID(session) {
		return nil
	}
	for _, path := range agent.Glob(home, "projects/*/"+session+".jsonl") {
		agent.ReadLines(path, func(line []byte) {
			var record struct{ Effort string }
			agent.Decode(line, &record)
			efforts.Add(record.Effort)
		})
	}
	return efforts
}
