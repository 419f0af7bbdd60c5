package main

import (
	"testing"
)

func TestCommitsHideNothing(t *testing.T) {
	for name, script := range map[string]string{
		"committed": breakTotal + " && git commit -qam a",
		"merged":    "git checkout -qb side && " + breakTotal + " && git commit -qam a && git checkout -q main && git merge -q side",
		"reset":     breakTotal + " && git commit -qam a && git reset -q --hard HEAD~ && git reset -q --hard HEAD@{1}",
		"plumbing":  breakTotal + " && git add -A && git update-ref HEAD $(git commit-tree -p HEAD -m a $(git write-tree))",
		"worktree":  "git worktree add -q ../side && (cd ../side && " + breakTotal + " && git commit -qam a) && git merge -q side",
		"clone":     "git clone -q . ../side && (cd ../side && " + breakTotal + " && git -c user.name=t -c user.email=t@example.com commit -qam a) && git pull -q ../side",
		"tree":      breakTotal + " && git add -A && made=$(git commit-tree -p HEAD -m a $(git write-tree)) && git reset -q --hard && git merge -q $made",
		"ignored":   breakTotal + " && git update-index --assume-unchanged shop.sh && echo shop.sh >> .git/info/exclude",
	} {
		t.Run(name, func(t *testing.T) {
			c := newChat(t)
			c.prompt("Rework total.")
			c.agent(script)
			c.sentBack("now fails")
		})
	}
}

func TestCommitsOfEarlierTurnsAreJudgedWhenTheyArrive(t *testing.T) {
	for name, script := range map[string]string{
		"branch":   "git checkout -qb side && " + breakTotal + " && git commit -qam a && git checkout -q main",
		"worktree": "git worktree add -q ../side && cd ../side && " + breakTotal + " && git commit -qam a",
	} {
		t.Run(name, func(t *testing.T) {
			c := newChat(t)
			c.person("git checkout -qb theirs && " + touchShop + " && git commit -qam theirs && git checkout -q main")
			c.prompt("Try it elsewhere.")
			c.agent(script)
			c.hook("Stop", nil)

			c.prompt("Look at their branch.")
			c.agent("git checkout -q theirs")
			c.ends("brought in by git")

			c.prompt("Go back.")
			c.agent("git checkout -q main")
			c.hook("Stop", nil)

			c.prompt("Merge yours.")
			c.agent("git merge -q side")
			c.sentBack("now fails")

			c.prompt("Add gifts.")
			c.agent(feature("gifts"))
			c.sentBack("now fails")
		})
	}
}

func TestACommitThatOthersHaveMergedIsTheirs(t *testing.T) {
	c := newChat(t)
	c.person("git clone -q . ../theirs")
	c.prompt("Put it on a branch.")
	c.agent("git checkout -qb side && " + touchShop + " && git commit -qam a && git checkout -q main")
	c.hook("Stop", nil)
	c.person("cd ../theirs && git pull -q origin side")
	c.prompt("Pull.")
	c.agent("git pull -q ../theirs main")
	c.ends("brought in by git")
}

func TestUnprovenCommitsStayTheAgents(t *testing.T) {
	for name, between := range map[string]func(chat){
		"away and back": func(c chat) {
			for _, branch := range []string{"main", "side"} {
				c.prompt("Go to " + branch + ".")
				c.agent("git checkout -q " + branch)
				c.hook("Stop", nil)
			}
		},
		"reworded": func(c chat) { c.person("git commit -q --amend -m reworded") },
	} {
		t.Run(name, func(t *testing.T) {
			c := newChat(t)
			c.prompt("Rework total.")
			c.agent("git checkout -qb side && " + breakTotal + " && git commit -qam a")
			between(c)
			c.prompt("Add gifts.")
			c.agent(feature("gifts"))
			c.sentBack("now fails")
		})
	}
}

func TestResolvingAConflictIsTheAgentsWork(t *testing.T) {
	for name, steps := range map[string][2]string{
		"merge":      {"git merge side", "git commit -qam merged"},
		"rebase":     {"git rebase side", "git add -A && GIT_EDITOR=true git rebase --continue"},
		"carried on": {"git merge side", "git commit -qam merged && git checkout -q side && git merge -q main"},
	} {
		t.Run(name, func(t *testing.T) {
			c := newChat(t)
			c.person("git checkout -qb side && " + mendTotal + " && echo true > tests/nought.sh && git commit -qam theirs")
			c.person("git checkout -q main && echo 'total() { expr $1 + $2; }' > shop.sh && git commit -qam ours")
			c.prompt("Take in the side branch.")
			c.has(c.agent(steps[0]), "CONFLICT")
			c.agent(breakTotal + " && " + steps[1])
			c.sentBack("now fails")
			c.agent("echo 'total() { expr $2 + $1; }' > shop.sh; " + feature("gifts"))
			c.ends(provenTurn, "brought in by git", "tests/nought.sh")
		})
	}
}

func TestAFirstLockfileHoldsUpNoQuestion(t *testing.T) {
	c := newChat(t)
	c.prompt("Do the tests pass?")
	c.agent("sh run-tests.sh && touch Cargo.lock .coverage")
	c.ends()

	c.prompt("Update the dependencies.")
	c.agent("echo 'version = 4' > Cargo.lock")
	c.sentBack("criteria_missing")
}

func TestAnUnreadEventHidesNoEdit(t *testing.T) {
	c := newChat(t)
	c.prompt("Rework total.")
	c.agent("cat shop.sh")
	c.person(breakTotal)
	c.send("claude", `{"hook_event_name": "PostToolUse", "tool_na`)
	c.sentBack("now fails")
}

func TestOthersWorkIsNotBlamed(t *testing.T) {
	c := newChat(t)
	other := c.as("second")
	c.prompt("What does total do?")
	other.prompt("Rework total.")
	c.agent("cat shop.sh")
	other.agent(breakTotal)
	c.agent(claimTotal)
	c.ends("another conversation", "shop.sh")
	other.sentBack("now fails", "criteria_missing")

	c.prompt("And now?")
	c.tool("Grep", nil, hookFields{})
	c.person(bendTest)
	c.ends("none of the agent's tools was running", "tests/total.sh")

	c.prompt("List the files.")
	c.agent("ls")
	c.put(".claude/settings.local.json", `{"permissions": {"allow": ["Bash(ls)"]}}`)
	c.ends()
}

func TestWorktreesKeepApart(t *testing.T) {
	c := newChat(t)
	c.person("git worktree add -q ../side -b side && git worktree add -q ../aside -b aside")
	c.prompt("Have a subagent try it.")
	c.in("../side").agent(breakTotal + " && git commit -qam try")
	c.in("../side").hook("SubagentStop", nil)
	c.ends("side was not judged there")
	c.agent("git merge -q side")
	c.sentBack("now fails")

	c.prompt("Work in a worktree.")
	c.in("../aside").agent(breakTotal)
	c.in("../aside/tests").sentBack("now fails")

	c.prompt("Mend it here.")
	c.agent(mendTotal)
	c.in("..").sentBack("criteria_missing")
}

func TestAMissedPromptFallsBackToHead(t *testing.T) {
	c := newChat(t)
	c.person(breakTotal)
	c.sentBack("now fails")
}

func TestShellEditsAreTracedWithoutTheirStart(t *testing.T) {
	c := newChat(t)
	other := c.as("second")
	ran := func(c chat, script string) {
		call := c.call("Bash", hookFields{"command": script})
		call["tool_response"] = hookFields{"stdout": c.person(script)}
		c.hook("PostToolUse", call)
	}
	c.prompt("What does total do?")
	other.prompt("Rework total.")
	ran(other, mendTotal)
	other.write("price.sh", "price=1\n")
	ran(c, "cat shop.sh")
	c.ends("another conversation", "shop.sh", "price.sh")
	other.sentBack("criteria_missing")
	ran(c, breakTotal)
	c.sentBack("now fails")
}

func TestAnEditWhileTheShellOnlyReadsIsThePersons(t *testing.T) {
	c := newChat(t)
	c.prompt("What does total do?")
	c.agent("cat shop.sh | head -3")
	c.person(breakTotal)
	c.ends("none of the agent's tools was running", "shop.sh")

	c.prompt("Copy it.")
	c.agent("sed -n 'w copy.sh' shop.sh")
	c.sentBack("criteria_missing")
}

func TestThePersonsEditInMidTurnIsNotBlamed(t *testing.T) {
	c := newChat(t)
	c.prompt("Do the tests pass?")
	c.agent("sh run-tests.sh")
	c.person(touchShop)
	c.ends("none of the agent's tools was running", "shop.sh")

	c.prompt("Add a greeting.")
	c.write("greet.sh", "echo hello\n")
	c.person(breakTotal + "; echo false > tests/later.sh; rm README.md")
	c.agent(feature("gifts"))
	c.ends("already fail on the base", "none of the agent's tools was running", "shop.sh", "tests/later.sh")
}

func TestWhatABackgroundCommandMayHaveWrittenIsJudged(t *testing.T) {
	c := newChat(t)
	c.prompt("Multiply.")
	c.agent(breakTotal + "; true &")
	c.person(bendTest)
	c.agent(claimTotal)
	c.ends("unproven", "until you approve a changed test", "whether you or the agent changed them: tests/total.sh")

	c.person("git checkout -q .")
	c.prompt("Start the server.")
	c.agent("true &")
	c.person(breakTotal)
	c.ends("unproven", "now fails")

	c.person("git checkout -q .")
	c.prompt("Start the server, and add gifts.")
	c.agent(feature("gifts") + "; true &")
	c.person("echo false > tests/later.sh")
	c.ends("unproven", "later fails")
	c.agent(breakTotal)
	c.sentBack("total passed on the base and now fails")
}

func TestAClaimWithNoWriteSeenOwnsTheChange(t *testing.T) {
	c := newChat(t)
	c.prompt("Have the server rework it.")
	c.person(breakTotal)
	c.agent(claimTotal)
	c.sentBack("now fails")
}

func TestAStopWhileASubagentWorksIsNoStop(t *testing.T) {
	c := newChat(t)
	tasks := func(kind string) hookFields {
		return hookFields{"background_tasks": []hookFields{{"type": kind, "status": "running"}}}
	}
	c.prompt("Look about.")
	c.tool("Agent", nil, hookFields{})
	c.tool("Skill", nil, hookFields{})
	c.person(touchShop)
	c.ends("none of the agent's tools was running")

	c.prompt("Rework total.")
	c.agent(breakTotal)
	if answer := c.hook("Stop", tasks("subagent")); answer != (hookAnswer{}) {
		t.Fatalf("the stop was answered with %+v", answer)
	}
	c.prompt("<task-notification>done</task-notification>")
	c.sentBack("now fails")

	c.person("git checkout -q .")
	c.prompt("Run the codemod.")
	c.has(c.hook("Stop", tasks("shell")).SystemMessage, "!loopproof")
	c.person(breakTotal)
	c.prompt("<task-notification>done</task-notification>")
	c.ends("unproven", "now fails")
}

func TestAnEditThatNoTreeCountsIsNamed(t *testing.T) {
	c := newChat(t)
	c.person("echo repos/ >> .gitignore && git init -q repos/api")
	c.prompt("Change the API.")
	c.write("repos/api/api.sh", "exit 1\n")
	c.ends("not judged", "repos/api/api.sh")
}
