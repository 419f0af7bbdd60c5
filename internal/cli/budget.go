package cli

func (a *app) budgetCommands() []command { return nil }
