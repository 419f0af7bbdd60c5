package view

import "fmt"

// A Message is a line for a person. It may end by offering a Command, which printers
// keep whole so that it can be copied, and may be followed by a list of Changes.
type Message struct {
	Text, Command string
	Changes       []Change
}

// Offer makes a message such as "To go back: loopproof promote --undo".
func Offer(text, command string) Message { return Message{Text: text, Command: command} }

func say(format string, args ...any) Message { return Message{Text: fmt.Sprintf(format, args...)} }

// String is the line, without its Changes.
func (m Message) String() string { return JoinPresent(": ", m.Text, m.Command) }
