// Package acp starts any agent that speaks the Agent Client Protocol, version 1, as a builder.
// It offers the agent no files and no terminal, so the agent works with its own tools.
package acp

import (
	"errors"
	"path/filepath"
	"strings"

	"loopproof/internal/agent"
	"loopproof/internal/sys/proc"
	"loopproof/internal/sys/shell"
)

const (
	name  = "acp"
	title = "Agent Client Protocol"
)

// Descriptor is the protocol. `--agent acp:COMMAND` adapts it to one agent.
var Descriptor = agent.Descriptor{Name: name, Title: title, Adapt: adapt}

func adapt(line string) *agent.Descriptor {
	program := programOf(line)
	return &agent.Descriptor{Name: name, Title: title, Program: program, Launcher: &agent.Launcher{
		Command:     func(l agent.Launch, env agent.Env) (agent.Command, error) { return command(line, l, env) },
		NewReader:   func(l agent.Launch) agent.Reader { return newSession(line, l) },
		Billing:     func(agent.Env) string { return "The agent's own login, or a key in the environment, will be billed." },
		InstallHint: "Install it, or correct the command, which must start an agent that speaks the " + title + ".",
	}}
}

// programOf is the program that a line starts, or "" if that depends on the shell or the folder.
func programOf(line string) string {
	links := shell.Chain(line)
	if len(links) != 1 || !links[0].Plain {
		return ""
	}
	word := strings.Fields(line)[0]
	if shell.Quote(word) != word || strings.Contains(word, "=") || filepath.Base(word) != word && !filepath.IsAbs(word) {
		return ""
	}
	return word
}

func command(line string, l agent.Launch, env agent.Env) (agent.Command, error) {
	if l.ReadOnly {
		return agent.Command{}, errors.New("the " + title + " cannot keep an agent from writing; choose another agent as the critic")
	}
	if _, err := l.ReadImages(); err != nil {
		return agent.Command{}, err
	}
	return agent.Command{Argv: proc.Shell(strings.TrimSpace(line + " " + shell.Join(l.Args))), Env: env}, nil
}
