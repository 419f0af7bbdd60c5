package gemini

import "loopproof/internal/agent"

// readTranscript gives a lower bound of the usage: it omits subagents and the model router.
func readTranscript(home, session string) (tokens agent.Tally, models agent.NameSet) {
	if !agent.IsSessionID(session) {
		return agent.Tally{}, nil
	}
	var seen agent.RecentIDs // a message is written again whenever it changes
	for _, path := range agent.Glob(home, "tmp/*/chats/session-*-"+session[:8]+".jsonl") {
		agent.ReadLines(path, func(line []byte) {
			var record struct {
				ID, Model string
				Tokens    struct{ Total *agent.Count }
			}
			agent.Decode(line, &record)
			if record.Tokens.Total != nil && seen.Add(record.ID) {
				tokens.Add(record.Tokens.Total)
				models.Add(record.Model)
			}
		})
	}
	return tokens, models
}
