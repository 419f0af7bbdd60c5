package main

import "testing"

func TestATurnIsSentBackForSourceThatGitWouldLose(t *testing.T) {
	c := newChat(t)
	c.person("echo lib/ >> .gitignore && git commit -qam ignore")
	c.prompt("Move the sum into a library.")
	c.agent(`mkdir lib; mv shop.sh lib/sum.sh; echo '. ./lib/sum.sh' > shop.sh; ` + claimTotal)
	c.sentBack("source_ignored", "lib/sum.sh")
	c.agent("echo results.xml > .gitignore; mkdir tests/more; echo false > tests/more/test_sum.sh")
	c.sentBack("test_not_run", "tests/more/test_sum.sh", "!source_ignored")
}
