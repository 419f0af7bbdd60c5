package python

import (
	"slices"
	"strings"

	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/formats"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
	"loopproof/internal/sys/slash"
)

var (
	// harmlessToTox matches the options that neither keep a command from running nor run another.
	harmlessToTox = match.Regexp(`^(?:-[mepqvr]|-qq|--(?:parallel|quiet|verbose|recreate|skip-pkg-install|sitepackages))$`)
	// factors matches the start of a line that only some environments run.
	factors      = match.Regexp(`^[\w!{},.-]+: +`)
	substitution = match.Regexp(`\{([^{}:]*)(?::([^{}]*))?\}`)
)

// followTox traces the commands in tox.ini. Settings in any other form are left unread.
func followTox(tr *ecosystem.Trace, c shell.Call) ecosystem.Following {
	own := c.Args[max(slices.Index(c.Args, "tox"), 0):]
	file := tr.Tree.Nearest(c.Dir, "tox.ini")
	text := strings.NewReplacer("\\\r\n", " ", "\\\n", " ").Replace(tr.Tree.Text(file))
	verbs := own.BeforeDashes().Operands("-e -p")
	if own.Values("-c", "--conf") != nil || len(verbs) > 0 && !match.Words("r run p run-parallel").Has(verbs[0]) {
		return ecosystem.NotATask
	}
	settings := toxSettings(text, own)
	if len(settings) == 0 || !tr.Once("tox", file, strings.Join(own, " ")) {
		return ecosystem.NotATask
	}
	posargs := own[len(own.BeforeDashes()):]
	for _, env := range settings {
		certain := c.Certain && own.OnlyOptions(harmlessToTox) && !own.Has("-m") && env["changedir"] == nil && env["change_dir"] == nil && env["platform"] == nil
		for line := range strings.Lines(env.Text("commands")) {
			line, optional := strings.CutPrefix(strings.TrimSpace(line), "-")
			command := strings.TrimPrefix(line, factors.Compiled().FindString(line))
			tr.Shell(substitute(command, posargs), shell.Call{Dir: slash.Dir(file), Certain: certain && command == line && !optional, Optional: c.Optional || optional})
		}
	}
	return ecosystem.PartlyFollowed
}

// toxSettings lists the sections whose commands a call runs, or none if one environment has no commands that we can see.
func toxSettings(text string, c shell.Command) (sections []formats.Table) {
	section := func(name string) formats.Table { return formats.INIValues(formats.INISection(text, name)) }
	names := strings.Join(c.Values("-e"), ",")
	if names == "" {
		names = section("tox").Text("envlist") + section("tox").Text("env_list")
	}
	seen := match.Set{}
	for _, env := range strings.Split(strings.Join(strings.Fields(strings.ReplaceAll(names, ",", " ")), ","), ",") {
		name := "testenv:" + env
		if section(name)["commands"] == nil {
			name = "testenv"
		}
		if section(name)["commands"] == nil {
			return nil
		}
		if !seen[name] {
			seen[name], sections = true, append(sections, section(name))
		}
	}
	return sections
}

// substitute fills in the placeholders that we know, and leaves the rest as an unknown variable.
func substitute(command string, posargs []string) string {
	for substitution.Matches(command) {
		m := substitution.Groups(command)
		value := "$TOX_VALUE"
		switch m[1] {
		case "posargs":
			if value = m[2]; len(posargs) > 1 {
				value = strings.NewReplacer("{", "", "}", "").Replace(strings.Join(posargs[1:], " "))
			}
		case "envpython", "env_python":
			value = "python"
		case "toxinidir", "tox_root":
			value = "."
		case "/":
			value = "/"
		}
		command = strings.Replace(command, m[0], value, 1)
	}
	return command
}

// startsIsolatedTox reports whether a call starts a tox that ignores the environment, and so cannot hand the hooks on.
func startsIsolatedTox(l *ecosystem.Launch, c shell.Call) bool {
	if toolName(c.Args) != "tox" {
		return false
	}
	path, _ := l.Env.LookPath(c.Dir, c.Args[0])
	return isolatedScript(path) || isolated.Matches(strings.Join(c.Args, " "))
}
