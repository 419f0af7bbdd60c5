package cli

func (a *app) browserCommands() []command { return nil }
